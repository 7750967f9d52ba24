# The usual paper on multilevel thresholding. Give your photographs with --images, and put your own
# optimizer first. NiaPy's plugin has the same file with 14 optimizers.
description: Optimizers at one budget, by Otsu's and Kapur's fitness, on each colour channel.
data:
  - {samples: 2, per: channel}
recipes:
  - {name: CSA, selector: search, optimizer: {use: csa, population: 20}}
  - {name: PSO, selector: search, optimizer: {use: pso, population: 20}}
  - {name: CMA-ES, selector: search, optimizer: {use: cmaes, population: 20}}
vary:
  selector.criterion: [otsu, kapur]
  classes: [3, 4, 6]
budget: 3000
equal_budget: true
seeds: 20
metrics: [fitness, gap, success, psnr, ssim, fsim]
paper: true
