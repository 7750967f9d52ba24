description: Keeps the first three moments (Tsai 1985).
selector: moments
