"""The summary as LaTeX tables."""

import math
import re
from collections.abc import Iterator

from thframe.experiment.ranking import Ranking, Standing
from thframe.experiment.report.figures import figure, is_best

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`"}  # they mean something after \\, ! or ?
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def summary_as_latex(rankings: list[Ranking]) -> str:
    lines = [line for ranking in rankings for line in _table(ranking)]
    return "\n".join([r"% Needs \usepackage{booktabs}.", *lines, ""])


def escape(text: str) -> str:
    """Return text that LaTeX prints as it stands."""
    return "".join(c if c.isprintable() else " " for c in text).translate(_ESCAPES)


def _table(ranking: Ranking) -> Iterator[str]:
    columns = [["Recipe", *(escape(variant.name) for variant in ranking.variants)]]
    columns += map(_column, ranking.standings)
    if ranking.lead:
        columns.append(["Rank", *(_number(rank, 3) for rank in ranking.lead.rank)])
    columns.append(["Failed", *map(str, ranking.count("error"))])
    header, *rows = (" & ".join(cells) + r" \\" for cells in zip(*columns, strict=True))
    yield from ("", r"\begin{table}", r"\centering")
    yield (
        rf"\caption{{{escape(ranking.title)}: mean $\pm$ standard deviation "
        f"over {len(ranking.items)} images.}}"
    )
    yield rf"\begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}"
    yield from (r"\toprule", header, r"\midrule", *rows, r"\bottomrule")
    yield from (r"\end{tabular}", r"\end{table}")


def _column(standing: Standing) -> list[str]:
    arrow = r"$\uparrow$" if standing.metric.higher_is_better else r"$\downarrow$"
    cells = [f"{escape(standing.metric.name)} {arrow}"]
    best = is_best(standing, standing.mean)
    for mean, std, bold in zip(standing.mean, standing.std, best, strict=True):
        spread = "" if math.isnan(std) else rf" $\pm$ {_number(std, 2)}"
        cells.append((rf"{{\boldmath{_number(mean, 4)}}}" if bold else _number(mean, 4)) + spread)
    return cells


def _number(value: float, digits: int) -> str:
    if math.isnan(value):
        return "--"
    text = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", figure(value, digits))
    return "${}$".format(text.replace("inf", r"\infty"))
