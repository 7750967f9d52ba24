description: The section on a slide, strong and pale stain alike, without the glass or unscanned black.
foreground: bright
prepare: [staining]
selector: {use: fixed, thresholds: 0.03}
refine:
  - {use: close, radius: 0.003}
  - {use: open, radius: 2px}
  - {use: fill-holes, area: 0.0005}
  - {use: remove-small, area: 0.0002}
