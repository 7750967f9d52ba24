# The baseline of Cai, Liu and Wang, "A new model of image segmentation with multi-threshold".
description: One Gaussian for each class, fitted at once and cut at their crossings.
model: gaussian
objective: hellinger
optimizer: {use: multistart, optimizer: {use: dcf, race: 100, tolerance: 1e-5}}
selector: intersection
