# Munoz-Minjares et al. 2021, doi:10.3390/math9182287. The mixtures are those of its Table 1.
description: Thresholds of five synthetic histograms against their true crossings.
data:
  - name: simulated
    mixtures:
      - name: s01
        components: [{mean: 58, scale: 30.61, shape: 1}, {mean: 183, scale: 43.60, shape: 1.62}]
      - name: s02
        components: [{mean: 78, scale: 40.62, shape: 2}, {mean: 163, scale: 33.06, shape: 1.42}]
      - name: s03
        components: [{mean: 56, scale: 46.17, shape: 2}, {mean: 187, scale: 48.12, shape: 1.71}]
      - name: s04
        components: [{mean: 64, scale: 42.05, shape: 1}, {mean: 195, scale: 38.85, shape: 1.38}]
      - name: s05
        components: [{mean: 68, scale: 32.58, shape: 2}, {mean: 175, scale: 33.81, shape: 0.97}]
recipes:
  - otsu
  - kapur
  - kittler
  - thcsa
  - thcsa-fast
  - {name: intersection, extends: thcsa-fast, selector: intersection}
metrics: [threshold-error, fit-error, evaluations]
