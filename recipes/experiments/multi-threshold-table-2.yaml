# Cai, Liu and Wang, "A new model of image segmentation with multi-threshold". The paper used the
# red channel of Lena. Give your images or histograms with --images.
description: The direct and the recursive fit, each by one descent, many starts and a swarm.
data:
  - samples: 6
recipes:
  - {name: direct, extends: direct-fit, classes: 4}
  - {name: recursive, extends: multi-threshold, classes: 4}
vary:
  optimizer: [dcf, multistart, pso]
seeds: 5
metrics: [total-variance, psnr, evaluations]
