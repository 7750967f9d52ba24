data: [{name: plate, images: plate, masks: masks}]
recipes:
  - otsu
  - {name: search, selector: {use: search, criterion: kapur}, optimizer: csa}
budget: 20
seeds: 2
metrics: [jaccard]
