"""Steps before the histogram and after the threshold."""

PREPARE_STEPS = ()
REFINE_STEPS = ()
