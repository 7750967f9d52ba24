# Munoz-Minjares et al. 2021, doi:10.3390/math9182287, on the images of its Table 4.
# Give yours with --images. With --workers 1 the runs do not compete for the processor.
description: The time that ThCSA and its rivals take to find a threshold.
data:
  - samples: 5
recipes: [otsu, kittler, kapur, thcsa, thcsa-fast]
metrics: [time, evaluations]
