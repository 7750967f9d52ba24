description: Sauvola's local threshold, for pages.
foreground: dark
selector: sauvola
