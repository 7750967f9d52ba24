description: Wolf and Jolion's local threshold, for text of any contrast.
foreground: dark
selector: wolf
