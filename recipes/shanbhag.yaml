description: Equal fuzzy information in both classes (Shanbhag 1994).
selector: shanbhag
