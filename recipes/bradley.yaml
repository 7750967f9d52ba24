description: Bradley and Roth's local threshold.
foreground: dark
selector: bradley
