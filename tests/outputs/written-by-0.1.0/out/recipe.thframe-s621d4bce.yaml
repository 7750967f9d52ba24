# Written by `thframe run`. Give this file to its -r to repeat the run.
# Settings: s621d4bce
description: Least cross entropy (Li and Lee 1993).
prepare: []
selector: {use: exact, criterion: li, most_classes: 8}
classes: 2
foreground: bright
refine: []
run:
  seed: 0
  channel: 1
  roi: null
  ignore: null
  axes: null
  per: file
  interval: null
  mask_format: null
  plot: false
  contours: false
  regions: false
  inputs: [$HERE/cells.tif]
  format: 1
  versions: {imagecodecs: 2026.3.6, numpy: 2.4.6, python: 3.11.7, thframe: 0.1.0, tifffile: 2026.3.3}
