description: ""
data:
- name: plate
  images: [$HERE/plate]
  masks: $HERE/masks
recipes:
- name: otsu
  description: Least variance within classes (Otsu 1979).
  prepare: []
  selector: {use: exact, criterion: otsu, most_classes: 8}
  classes: 2
  foreground: bright
  refine: []
- name: search
  description: ""
  prepare: []
  optimizer: {use: csa, budget: 20, iterations: null, tolerance: 1.0e-09, population: 50, step: 1.0, probability: 0.5,
    exponent: 1.5, patience: 200}
  selector: {use: search, criterion: kapur}
  classes: 2
  foreground: bright
  refine: []
seeds: 2
metrics: [jaccard, gap]
versions: {thframe: 0.1.0, python: 3.11.7, numpy: 2.4.6, scipy: 1.17.1, numba: 0.68.1}
