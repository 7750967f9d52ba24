"""Ways to pick thresholds."""

from thframe.selectors.exact import Exact
from thframe.selectors.fitted import Intersection, Midpoint, Minimum, Valley
from thframe.selectors.fuzzy import Huang, Shanbhag
from thframe.selectors.recursive import Recursive
from thframe.selectors.robust.verdict import AboveBackground
from thframe.selectors.robust.weighted import CompressedOtsu, EdgeOtsu
from thframe.selectors.sahoo import Sahoo
from thframe.selectors.search import Search
from thframe.selectors.shape import Intermodes, SmoothedMinimum, Triangle
from thframe.selectors.statistics import (
    Fixed,
    GeneralizedHistogram,
    Isodata,
    Mean,
    Moments,
    Percentile,
    ValleyEmphasis,
)

SELECTORS = (
    AboveBackground,
    CompressedOtsu,
    EdgeOtsu,
    Exact,
    Fixed,
    GeneralizedHistogram,
    Huang,
    Intermodes,
    Intersection,
    Isodata,
    Mean,
    Midpoint,
    Minimum,
    Moments,
    Percentile,
    Recursive,
    Sahoo,
    Search,
    Shanbhag,
    SmoothedMinimum,
    Triangle,
    Valley,
    ValleyEmphasis,
)
