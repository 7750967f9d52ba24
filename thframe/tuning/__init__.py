"""Find a recipe from a few labelled images."""

from thframe.tuning.result import Tuned
from thframe.tuning.running import tune

__all__ = ["Tuned", "tune"]
