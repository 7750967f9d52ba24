# Written by `thframe run`. Give this file to its -r to repeat the run.
# Settings: s1bcd40a1
description: Least variance within classes (Otsu 1979).
prepare: []
selector: {use: exact, criterion: otsu, most_classes: 8}
classes: 3
foreground: bright
refine: []
run:
  seed: 0
  channel: null
  roi: null
  ignore: null
  axes: null
  per: slice
  interval: 0.9
  mask_format: null
  plot: false
  contours: false
  regions: false
  inputs: [$HERE/stack.npy]
  format: 1
  versions: {numpy: 2.4.6, python: 3.11.7, thframe: 0.1.0}
