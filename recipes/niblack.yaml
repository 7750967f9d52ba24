description: Niblack's local threshold.
foreground: dark
selector: niblack
