"""Choose among recipes by their scores on a few cases, and say how well that choice will do."""

import math

import numpy as np

from thframe.core.arrays import Floats, Mask
from thframe.recipe import Recipe
from thframe.tuning.trials import Trials

#: Scores that differ by less than this fraction are tied, and the simpler recipe stays.
TIE = 0.002


def gain(new: Floats, old: Floats, doubt: float) -> float:
    """Return the mean gain over the cases, less a tie and `doubt` times its standard error.

    With a doubt of 1, a gain on a single case counts for nothing.
    """
    if not np.isfinite(new).all():
        return -math.inf
    if not np.isfinite(old).all():
        return math.inf
    error = (new - old).std(ddof=1) / math.sqrt(len(new)) if len(new) > 1 else 0.0
    return float((new - old).mean() - doubt * error - TIE * abs(old.mean()))


class Choice:
    """Recipes are offered from the simplest on. Each takes the lead only by a clear gain."""

    def __init__(self, trials: Trials, first: Recipe) -> None:
        self._trials, self._offers = trials, [(first, 0.0)]

    @property
    def best(self) -> Recipe:
        return self._chosen_by(np.ones(len(self._trials.cases), bool))

    def offer(self, recipe: Recipe, doubt: float = 0.5) -> Recipe:
        self._trials.scores(recipe)  # first, as the search may be stopped in there
        self._offers.append((recipe, doubt))
        return recipe

    def held_out_scores(self) -> Floats:
        """Return each case's score under the recipe that the other folds would have chosen."""
        folds = np.array([case.fold for case in self._trials.cases])
        chosen = [self._chosen_by((folds != fold) | (folds.max() == 0)) for fold in folds]
        scores = np.array([self._trials.scores(recipe)[n] for n, recipe in enumerate(chosen)])
        return np.where(np.isfinite(scores), scores, self._trials.scores(self.best))

    def _chosen_by(self, cases: Mask) -> Recipe:
        best, scores = self._offers[0][0], self._trials.scores
        for recipe, doubt in self._offers[1:]:
            if gain(scores(recipe)[cases], scores(best)[cases], doubt) > 0:
                best = recipe
        return best
