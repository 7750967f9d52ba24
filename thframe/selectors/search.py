"""A criterion, handed to an optimizer."""

import attrs
import numpy as np

from thframe.core.arrays import Floats, Integers
from thframe.core.component import option
from thframe.core.criterion import ClassCosts, Criterion
from thframe.core.problem import Problem
from thframe.core.selection import Selection, Selector, Task
from thframe.criteria.clustering import Otsu


@attrs.frozen(kw_only=True)
class Search(Selector):
    """Lets the recipe's optimizer search the thresholds of a criterion.

    Each coordinate is a cut among the occupied levels. Cuts are sorted and kept apart, so every
    point is a valid partition. Reports `fitness` and `cost`, as `exact` does.
    """

    name = "search"
    uses = "search"
    many_classes = True

    criterion: Criterion = option(Otsu(), "What to optimise.")

    def select(self, task: Task) -> Selection:
        costs = ClassCosts(self.criterion, task.histogram)
        size = min(int(task.classes), costs.levels) - 1
        spare = costs.levels - 1 - size
        apart = np.arange(1, size + 1)

        def cuts(points: Floats) -> Integers:
            return np.minimum(np.sort(points).astype(np.intp), spare) + apart

        bounds = np.zeros(size), np.full(size, spare + 1.0)
        problem = Problem(*bounds, lambda at: costs.of_partitions(cuts(at)), report=costs.reported)
        solution = task.solver.minimize(problem)
        if solution.cost == np.inf:
            return Selection((), f"{self.criterion.title} is undefined for every partition tried")
        details = costs.details(solution.cost)
        return Selection(costs.thresholds(cuts(solution.point)), details=details)
