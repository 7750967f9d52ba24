description: Su, Lu and Tan's local threshold, for stained pages.
foreground: dark
selector: su
