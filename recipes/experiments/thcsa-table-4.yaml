# Munoz-Minjares et al. 2021, doi:10.3390/math9182287. The paper used five PH2 images, with their
# masks: IMD002, IMD004, IMD015, IMD021 and IMD041. Give yours with --images and --masks.
description: Jaccard index and false negatives of ThCSA and its rivals, on dark objects.
data:
  - {samples: 5, foreground: dark}
recipes: [otsu, kittler, kapur, thcsa, thcsa-fast]
metrics: [jaccard, false-negative, fit-error]
