# Give your images or histograms with --images.
description: Cuckoo search and a particle swarm against the exact optimum of Kapur's entropy.
data:
  - samples: 8
recipes:
  - {name: exact, extends: kapur}
  - {name: search, selector: {use: search, criterion: kapur}, optimizer: csa}
vary:
  optimizer: [csa, pso]
  classes: [3, 5, 9]
budget: 10000
seeds: 10
metrics: [gap, psnr, ssim, fsim, evaluations]
