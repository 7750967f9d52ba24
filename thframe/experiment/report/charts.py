"""The report's charts, as SVG. They hold no recipe's name: the page has the legend."""

import io
import warnings
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from thframe.core.arrays import Floats
from thframe.core.grid import dense
from thframe.core.histogram import Histogram
from thframe.experiment.ranking import Ranking
from thframe.experiment.runs.record import MILESTONES
from thframe.plot.style import INK, MUTED, PLAIN, axes_at, colour, new_figure
from thframe.recipe import Recipe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6f4c9b", "#8c613c", "#222222", "#999933", "#aa3377", "#888888"),
)
LEAST_EXCESS = 1e-9  # a log axis has no 0
MOST_PROBLEMS = 4


class Chart(NamedTuple):
    """`shown` holds the positions of the variants that are drawn."""

    title: str
    caption: str
    svg: bytes
    shown: list[int]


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
        place, point = top.index(variant), (seconds[variant], lead.mean[variant])
        axes.plot(*point, "o", color=COLOURS[place], ms=13, mec="white", zorder=3)  # as text is
        axes.text(*point, str(place + 1), color="white", ha="center", va="center_baseline", size=7)
    side = "Higher" if lead.metric.higher_is_better else "Lower"
    caption = f"Mean score against median time. {side} and further left is better."
    return [Chart("Quality against time", caption, _svg(axes), shown)]


def convergence(ranking: Ranking, top: list[int]) -> list[Chart]:
    """Return a chart for each cost that is minimised, since only like costs can be compared."""
    problems: dict[str, list[int]] = {}
    for variant in top:
        if any(record.curve for record in ranking.records[:, variant].flat):
            problems.setdefault(_problem(ranking.variants[variant].recipe), []).append(variant)
    largest = sorted(problems.values(), key=len, reverse=True)[:MOST_PROBLEMS]
    return [_convergence(ranking, shown, top) for shown in largest]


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


def _problem(recipe: Recipe) -> str:
    posed = recipe.to_dict()
    return repr(
        [posed.get(key) for key in ("prepare", "model", "objective", "selector", "classes")]
    )


def _convergence(ranking: Ranking, shown: list[int], top: list[int]) -> Chart:
    records = ranking.records[:, shown]
    costs = np.full((records.size, max(len(record.curve) for record in records.flat)), np.nan)
    for row, record in zip(costs, records.flat, strict=True):
        if record.curve:  # a run that has stopped keeps its last cost
            row[: len(record.curve)], row[len(record.curve) :] = record.curve, record.curve[-1]
    costs = costs.reshape(*records.shape, -1)
    costs[np.isinf(costs)] = np.nan
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # before any cost
        costs -= np.nanmin(costs, axis=(1, 2, 3), keepdims=True)
        excess = np.maximum(np.nanmean(costs, axis=(0, 2)), LEAST_EXCESS)
    axes = _axes("evaluations", "cost above the best found")
    axes.set_yscale("log")
    for column, variant in enumerate(shown):
        longest = max(records[:, column].flat, key=lambda record: record.evaluations)
        counts = np.minimum(MILESTONES[: len(longest.curve)], longest.evaluations)
        ink, curve = COLOURS[top.index(variant)], excess[column, : len(counts)]
        axes.plot(counts, curve, "o-", color=ink, markersize=4, markevery=[-1])
    caption = "Mean over images and seeds, for the first fit or search of each run."
    return Chart("Convergence", caption, _svg(axes), shown)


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
