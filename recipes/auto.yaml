description: The default. Finds the objects' side and their cut, or says that the field is empty.
foreground: auto
leave_out: [padding, vignette]
gray: clearest
selector: {use: above-background, selector: edge-otsu}
