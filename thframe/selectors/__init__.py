"""Ways to pick thresholds."""

from thframe.selectors.exact import Exact
from thframe.selectors.fitted import Intersection, Midpoint, Minimum, Valley
from thframe.selectors.search import Search

SELECTORS = (Exact, Intersection, Midpoint, Minimum, Search, Valley)
