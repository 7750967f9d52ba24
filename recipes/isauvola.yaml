description: Sauvola's local threshold, without regions of low contrast.
foreground: dark
selector: isauvola
