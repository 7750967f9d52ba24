"""The report's charts, as SVG. They hold no recipe's name: the page has the legend."""

import io
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.grid import dense
from thframe.core.histogram import Histogram
from thframe.experiment.ranking import Ranking
from thframe.experiment.report.curves import like_problems, mean_curves
from thframe.plot.style import INK, MUTED, PLAIN, axes_at, colour, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6f4c9b", "#8c613c", "#222222", "#999933", "#aa3377", "#888888"),
)
LEAST_EXCESS = 1e-9  # a log axis has no 0
MOST_PROBLEMS = 4
BADGE_PLACES = 7  # the curves' numbers take turns among their last points


class Chart(NamedTuple):
    """`shown` holds the positions of the variants that are drawn."""

    title: str
    caption: str
    svg: bytes
    shown: list[int]


def ink(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def quality_against_time(ranking: Ranking, seconds: Floats, top: list[int]) -> list[Chart]:
    if (lead := ranking.lead) is None:
        return []
    shown = [v for v in top if np.isfinite(lead.mean[v]) and seconds[v] > 0]
    if not shown:
        return []
    axes = _axes("seconds per run", lead.metric.name)
    axes.set_xlim(seconds[shown].min() / 4, seconds[shown].max() * 4)
    axes.margins(y=0.15)
    axes.yaxis.set_major_formatter("{x:.6g}")
    for variant in reversed(shown):
        _badge(axes, (seconds[variant], lead.mean[variant]), top.index(variant))
    side = "Higher" if lead.metric.higher_is_better else "Lower"
    caption = f"Mean score against median time. {side} and further left is better."
    return [Chart("Quality against time", caption, _svg(axes), shown)]


def convergence(ranking: Ranking, top: list[int]) -> list[Chart]:
    """Return a chart for each cost that is minimised, since only like costs can be compared."""
    return [
        _convergence(ranking, shown, top) for shown in like_problems(ranking, top)[:MOST_PROBLEMS]
    ]


def silhouette(histogram: Histogram, thresholds: list[float]) -> bytes:
    """Draw a histogram with its thresholds, for an input that has no pixels to show."""
    levels = histogram.occupied()
    bins = dense(Histogram.from_levels(levels.values.astype(float), levels.counts, levels.width))
    tops = 72 - 66 * bins.counts / bins.counts.max()
    xs = np.linspace(0, 96, len(tops))
    outline = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, tops, strict=True))
    cuts = "".join(f"M{np.interp(t, bins.values, xs):.1f} 0v72" for t in thresholds)
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 96 72">'
        f'<polygon points="0,72 {outline} 96,72" fill="#b9c2cc"/>'
        f'<path d="{cuts}" stroke="{COLOURS[1]}" stroke-width=".7"/></svg>'
    ).encode()


def _convergence(ranking: Ranking, shown: list[int], top: list[int]) -> Chart:
    curves = mean_curves(ranking.records, shown)
    axes = _axes("evaluations", curves.quantity)
    axes.set_yscale("log")
    for turn, (variant, (counts, excess)) in enumerate(curves.lines.items()):
        place, curve = top.index(variant), np.maximum(excess, LEAST_EXCESS)
        axes.plot(counts, curve, "o-", color=ink(place), markersize=4, markevery=[-1])
        if len(known := np.flatnonzero(~np.isnan(curve))):  # colours alone cannot tell many apart
            at = known[-1 - turn % min(len(known), BADGE_PLACES)]
            _badge(axes, (counts[at], curve[at]), place)
    caption = "Mean over images and seeds, for the first fit or search of each run."
    return Chart("Convergence", caption, _svg(axes), shown)


def _badge(axes: "Axes", point: tuple[float, float], place: int) -> None:
    axes.plot(*point, "o", color=ink(place), ms=13, mec="white", zorder=3)  # as text is
    axes.text(*point, str(place + 1), color="white", ha="center", va="center_baseline", size=7)


def _axes(across: str, up: str) -> "Axes":
    axes = axes_at(new_figure(5.4, 3.1), 0.8, 0.1, 4.45, 2.5)
    axes.set_xscale("log")
    axes.set_xlabel(across, color=INK, **PLAIN)
    axes.set_ylabel(up, color=INK, **PLAIN)
    axes.tick_params(which="both", colors=MUTED, labelsize=8, length=0)
    axes.spines[:].set_visible(False)
    axes.grid(color=colour((228, 231, 235)))
    return axes


def _svg(axes: "Axes") -> bytes:
    file = io.BytesIO()
    axes.figure.savefig(file, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return file.getvalue()
