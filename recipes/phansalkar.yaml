description: Phansalkar's local threshold, for dim images.
foreground: dark
selector: phansalkar
