description: Otsu's method, drawn to valleys (Ng 2006).
selector: valley-emphasis
