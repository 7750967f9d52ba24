description: Nuclei or cells of uneven brightness on a dark field.
foreground: bright
leave_out: [padding]
prepare:
  - measure-scale
  - {use: smooth, sigma: 0.02}
  - {use: flatten, width: 2}
  - denoise
  - {use: scale-to-peaks, outline: 0.42}
selector: outline
refine:
  - remove-defocused
  - {use: remove-weak, edge: 0.4}
  - {use: remove-small, area: 0.1}
  - {use: fill-holes, area: 0.3}
  - {use: dilate, radius: 0.015}
