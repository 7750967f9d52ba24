"""Ways to pick thresholds."""

from collections.abc import Iterator

from thframe.core.selection import Selector


def selectors() -> Iterator[type[Selector]]:
    """Yield the commonest first. The registry stops at the one wanted, which saves imports."""
    from thframe.selectors.exact import Exact

    yield Exact
    from thframe.selectors.robust import verdict, weighted

    yield from (verdict.AboveBackground, weighted.CompressedOtsu, weighted.EdgeOtsu)
    from thframe.selectors import fitted, fuzzy, recursive, sahoo, search, shape, statistics

    yield from (fitted.Intersection, fitted.Midpoint, fitted.Minimum, fitted.Valley)
    yield from (fuzzy.Huang, fuzzy.Shanbhag, recursive.Recursive, sahoo.Sahoo, search.Search)
    yield from (shape.Intermodes, shape.SmoothedMinimum, shape.Triangle)
    yield from (statistics.Fixed, statistics.GeneralizedHistogram, statistics.Isodata)
    yield from (statistics.Mean, statistics.Moments, statistics.Percentile)
    yield statistics.ValleyEmphasis
