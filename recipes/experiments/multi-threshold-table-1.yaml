# Cai, Liu and Wang, "A new model of image segmentation with multi-threshold".
# Give your images or histograms with --images.
description: Three thresholds by one direct fit and by recursive fits, both from many starts.
data:
  - samples: 6
recipes:
  - {name: direct, extends: direct-fit, optimizer: multistart, classes: 4}
  - {name: recursive, extends: multi-threshold, optimizer: multistart, classes: 4}
seeds: 5
metrics: [total-variance, psnr, evaluations]
