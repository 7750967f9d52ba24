# Written by `thframe run`. Give this file to its -r to repeat the run.
# Settings: s2e11fe04
description: Least variance within classes (Otsu 1979).
prepare: []
selector: {use: exact, criterion: otsu, most_classes: 8}
classes: 2
foreground: bright
refine: []
run:
  seed: 0
  channel: null
  roi: null
  ignore: null
  axes: null
  per: file
  interval: null
  mask_format: null
  plot: false
  contours: true
  regions: true
  inputs: [$HERE/plate]
  format: 1
  versions: {PIL: 13.0.0, numpy: 2.4.6, python: 3.11.7, scipy: 1.17.1, thframe: 0.1.0}
