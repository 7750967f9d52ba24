# The usual paper on multilevel thresholding. Give your photographs with --images, and put your own
# optimizer first. The budget is small, so that it runs in minutes; try --set budget=5000.
description: Fourteen optimizers at one budget, by Otsu's and Kapur's fitness, on each colour channel.
data:
  - {samples: 2, per: channel}
recipes:
  - {name: CSA, selector: search, optimizer: {use: csa, population: 20}}
  - {name: PSO, selector: search, optimizer: {use: pso, population: 20}}
  - {name: CMA-ES, selector: search, optimizer: {use: cmaes, population: 20}}
  - {name: ABC, selector: search, optimizer: {use: niapy, algorithm: ArtificialBeeColonyAlgorithm, parameters: &size {population_size: 20}}}
  - {name: BA, selector: search, optimizer: {use: niapy, algorithm: BatAlgorithm, parameters: *size}}
  - {name: DE, selector: search, optimizer: {use: niapy, algorithm: DifferentialEvolution, parameters: *size}}
  - {name: FA, selector: search, optimizer: {use: niapy, algorithm: FireflyAlgorithm, parameters: *size}}
  - {name: FPA, selector: search, optimizer: {use: niapy, algorithm: FlowerPollinationAlgorithm, parameters: *size}}
  - {name: GA, selector: search, optimizer: {use: niapy, algorithm: GeneticAlgorithm, parameters: *size}}
  - {name: GWO, selector: search, optimizer: {use: niapy, algorithm: GreyWolfOptimizer, parameters: *size}}
  - {name: HHO, selector: search, optimizer: {use: niapy, algorithm: HarrisHawksOptimization, parameters: *size}}
  - {name: HS, selector: search, optimizer: {use: niapy, algorithm: HarmonySearch, parameters: *size}}
  - {name: MFO, selector: search, optimizer: {use: niapy, algorithm: MothFlameOptimizer, parameters: *size}}
  - {name: MBO, selector: search, optimizer: {use: niapy, algorithm: MonarchButterflyOptimization, parameters: *size}}
vary:
  selector.criterion: [otsu, kapur]
  classes: [3, 4, 6]
budget: 300
equal_budget: true
seeds: 20
metrics: [fitness, gap, success, psnr, ssim, fsim]
paper: true
