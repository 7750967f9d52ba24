description: Bernsen's local threshold.
foreground: dark
selector: bernsen
