"""Costs per class, for the selectors `exact` and `search`."""

from thframe.criteria.clustering import Kittler, Li, Otsu
from thframe.criteria.entropy import Kapur, Masi, Renyi, Tsallis, Yen

CRITERIA = (Kapur, Kittler, Li, Masi, Otsu, Renyi, Tsallis, Yen)
