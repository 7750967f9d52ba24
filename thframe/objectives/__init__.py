"""Distances between a fitted curve and a histogram."""

from thframe.objectives.distances import L2, Hellinger
from thframe.objectives.likelihood import Likelihood

OBJECTIVES = (Hellinger, L2, Likelihood)
