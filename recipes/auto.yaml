description: The default. Otsu's criterion weighed by edges, with no threshold for an empty field.
selector: {use: above-background, selector: edge-otsu}
