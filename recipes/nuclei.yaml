description: Fluorescent nuclei as numbered objects, with those that touch split.
foreground: bright
leave_out: [padding]
prepare:
  - measure-scale
  - {use: smooth, sigma: 0.012}
  - {use: flatten, width: 2}
  - denoise
  - {use: scale-to-peaks, outline: 0.42, reach: 0.33, speck: 0.2, empty: 7}
selector: outline
refine:
  - remove-defocused
  - {use: fill-holes, area: 0.3}
  - {use: open, radius: 0.1}
  - {use: remove-small, area: 0.11}
  - fill-bays
  - {use: dilate, radius: 0.016}
objects: {use: watershed, contrast: 0.5, depth: 0.5}
