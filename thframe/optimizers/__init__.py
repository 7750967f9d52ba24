"""Optimizers. Each sees only a `Problem`, so it can fit mixtures and search thresholds alike."""

from thframe.optimizers.cuckoo import CuckooSearch
from thframe.optimizers.descent import Descent
from thframe.optimizers.evolution import CovarianceAdaptation
from thframe.optimizers.expectation import ExpectationMaximization
from thframe.optimizers.full_budget import FullBudget
from thframe.optimizers.multistart import MultiStart
from thframe.optimizers.swarm import ParticleSwarm

OPTIMIZERS = (
    CovarianceAdaptation,
    CuckooSearch,
    Descent,
    ExpectationMaximization,
    FullBudget,
    MultiStart,
    ParticleSwarm,
)
