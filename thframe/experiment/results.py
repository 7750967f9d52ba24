"""A finished experiment, as tables."""

import itertools
import math
import os
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from thframe.core.errors import RecipeError
from thframe.core.file_format import head_of
from thframe.experiment import journal
from thframe.experiment.comparison import Comparison, compare
from thframe.experiment.latex import summary_as_latex
from thframe.experiment.loading import PathLike, Plan
from thframe.experiment.record import Record
from thframe.experiment.resolved import resolved_yaml
from thframe.io.atomic import whole_file
from thframe.io.spreadsheet import write_csv

Row = dict[str, Any]

FILES = ("runs.csv", "summary.csv", "tests.csv", "summary.tex", "resolved.yaml", "report.html")
TEST_COLUMNS = (
    *("dataset", "classes", "metric", "test", "recipe", "other"),
    *("images", "statistic", "p", "p_holm", "better"),
)


class Results:
    """The tables of an experiment, each a list of rows that `pandas.DataFrame` takes.

    Attributes:
        runs: A row for each image, recipe and seed.
        summary: A row for each data set and recipe.
        tests: A row for each Friedman test and each Wilcoxon test.
        failed: How many runs ended in an error.
        reused: How many runs were found in the output folder.
    """

    def __init__(self, plan: Plan, records: list[Record], reused: int) -> None:
        self.plan, self.records, self.reused = plan, records, reused
        self.failed = sum(record.failed for record in records)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        shape = len(self.plan.items), len(self.plan.variants), len(self.plan.seeds)
        return list(compare(self.plan, np.fromiter(self.records, object).reshape(shape)))

    @cached_property
    def runs(self) -> list[Row]:
        return list(self.iter_runs())

    @cached_property
    def summary(self) -> list[Row]:
        return [row for comparison in self.comparisons for row in self._summarise(comparison)]

    @cached_property
    def tests(self) -> list[Row]:
        rows = (row for comparison in self.comparisons for row in _tests(comparison))
        return [dict(zip(TEST_COLUMNS, row, strict=True)) for row in rows]

    def iter_runs(self) -> Iterator[Row]:
        """Yield the rows of `runs` without holding them."""
        plan, has_fits = self.plan, any(record.means for record in self.records)
        no_scores = dict.fromkeys(metric.name for metric in plan.metrics)
        unvaried = self._unvaried()
        runs = itertools.product(plan.items, plan.variants, plan.seeds)
        for (item, variant, seed), record in zip(runs, self.records, strict=True):
            fit = {"means": tuple(record.means), "scales": tuple(record.scales)} if has_fits else {}
            yield {
                "dataset": item.dataset,
                "image": item.name,
                "recipe": variant.name,
                **(unvaried | variant.varied),
                "seed": seed,
                "status": record.status,
                "thresholds": tuple(record.thresholds),
                **(no_scores | record.scores),
                **fit,
                "reason": "" if record.failed else record.message,
                "error": record.message if record.failed else "",
            }

    def failures(self) -> list[tuple[int, Row]]:
        """Return the count and the first run of each error, the commonest first."""
        counts = Counter(record.message for record in self.records if record.failed)
        first: dict[str, Row] = {}
        for row in self.iter_runs() if counts else ():
            first.setdefault(row["error"], row)
        return [(count, first[message]) for message, count in counts.most_common()]

    def save(self, output: PathLike) -> None:
        """Write the tables, the resolved experiment and the report into a folder."""
        from thframe.experiment.report import report_html

        check_folder(folder := Path(output))
        header = list(next(self.iter_runs()))
        write_csv(folder / "runs.csv", header, ([*row.values()] for row in self.iter_runs()))
        write_csv(folder / "summary.csv", [*self.summary[0]], ([*r.values()] for r in self.summary))
        write_csv(folder / "tests.csv", TEST_COLUMNS, ([*row.values()] for row in self.tests))
        _write_text(folder / "summary.tex", summary_as_latex(self.comparisons))
        _write_text(folder / "resolved.yaml", resolved_yaml(self.plan))
        _write_text(folder / "report.html", report_html(self))

    def __repr__(self) -> str:
        return f"<Results of {self.plan.name}: {self.plan.runs:,} runs, {self.failed:,} failed>"

    def _unvaried(self) -> Row:
        return dict.fromkeys(key for variant in self.plan.variants for key in variant.varied)

    def _summarise(self, comparison: Comparison) -> Iterator[Row]:
        statuses = {"failed": "error", "fallback": "fallback", "no_threshold": "no-threshold"}
        counts = {column: comparison.count(status) for column, status in statuses.items()}
        unvaried = self._unvaried()
        for index, variant in enumerate(comparison.variants):
            row: Row = {"dataset": comparison.dataset, "recipe": variant.name}
            row |= unvaried | variant.varied
            row |= {"images": len(comparison.items), "runs": comparison.records[:, index].size}
            row |= {column: values[index] for column, values in counts.items()}
            for standing in comparison.standings:
                for figure in ("mean", "std", "seed_std", "rank"):
                    value = float(getattr(standing, figure)[index])
                    row[f"{standing.metric.name}_{figure}"] = None if math.isnan(value) else value
            yield row


def check_folder(folder: Path) -> None:
    """Refuse to replace files in a folder that no experiment has written to."""
    has_runs = head_of(folder / "runs.csv").startswith(b"dataset,image,recipe,")
    if has_runs or os.path.lexists(folder / journal.NAME):
        return
    for path in filter(os.path.lexists, (folder / name for name in FILES)):
        raise RecipeError(f"{path} is not thframe's own, so it is kept; choose another folder")


def _tests(comparison: Comparison) -> Iterator[tuple[Any, ...]]:
    names = [variant.name for variant in comparison.variants]
    for standing in comparison.standings:
        where = comparison.dataset, comparison.classes, standing.metric.name
        if standing.friedman:
            yield *where, "friedman", None, None, standing.images, *standing.friedman, None, None
        for pair in standing.pairs:
            both = names[pair.first], names[pair.second]
            better = both[pair.lead < 0] if pair.lead else None
            outcome = pair.statistic, pair.p, pair.p_holm, better
            yield *where, "wilcoxon", *both, standing.images, *outcome


def _write_text(path: Path, text: str) -> None:
    with whole_file(path) as partial:
        partial.write_text(text, "utf-8", "backslashreplace")
