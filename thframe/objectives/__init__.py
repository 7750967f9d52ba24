"""Distances between a fitted curve and a histogram."""

from thframe.objectives.distances import L2, Hellinger

OBJECTIVES = (Hellinger, L2)
