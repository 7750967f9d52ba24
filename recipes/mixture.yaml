# Heavy tails keep a few very bright objects, or a stain, from taking a component. A true edge lies
# halfway between two levels, while the components cross at the foot of the narrower one.
description: Two Student's t fitted by maximum likelihood, cut midway between their centres.
model: student-t
objective: likelihood
optimizer: {use: dcf, tolerance: 1e-4, iterations: 50}
selector: midpoint
