# Munoz-Minjares et al. 2021, doi:10.3390/math9182287, with the paper's settings.
description: Two generalized Gaussians fitted by cuckoo search, cut at their minimum.
model: ggd
objective: l2
optimizer: {use: csa, population: 200, step: 1.0, probability: 0.5, tolerance: 1e-15, patience: 2000}
selector: minimum
