# Cai, Liu and Wang, "A new model of image segmentation with multi-threshold".
description: Fits two Gaussians and cuts at their valley, window by window, until the fit is good.
model: gaussian
objective: hellinger
optimizer: dcf
selector: {use: recursive, overlap: 5, split: valley}
classes: auto
