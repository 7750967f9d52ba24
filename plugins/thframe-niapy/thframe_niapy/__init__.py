"""NiaPy's algorithms as a thframe optimizer. NiaPy is imported only for a recipe that uses it."""

import attrs
import numpy as np

import thframe
from thframe import option
from thframe_niapy.names import Algorithm

DEFAULT_BUDGET = 10_000


@attrs.frozen(kw_only=True)
class NiaPy(thframe.Optimizer):
    """Any of NiaPy's algorithms, by name, as in {use: niapy, algorithm: GreyWolfOptimizer}.

    The algorithm sees every coordinate scaled to run from 0 to 1, and stops at the budget.
    """

    name = "niapy"

    algorithm: Algorithm = option("DifferentialEvolution", "The name of its class in NiaPy.")
    parameters: dict[str, bool | int | float] = attrs.field(
        factory=dict, hash=False, metadata={"doc": "Its keywords, such as population_size."}
    )
    budget: int = option(DEFAULT_BUDGET, "Stop after this many evaluations.", minimum=1)

    def __attrs_post_init__(self) -> None:
        if self.parameters:
            from thframe_niapy import bridge

            bridge.create(self.algorithm, self.parameters)

    def minimize(self, problem: thframe.Problem, rng: np.random.Generator) -> None:
        from thframe_niapy import bridge

        algorithm = bridge.create(self.algorithm, self.parameters, int(rng.integers(2**63)))
        try:
            bridge.run(algorithm, problem, self.budget)
        except thframe.ThframeError:
            raise
        except Exception as error:
            raise thframe.PluginError(
                f"NiaPy's {self.algorithm} failed on a problem of {problem.dimensions} "
                f"dimension(s) with {error!r}; try other parameters or another algorithm"
            ) from error


@thframe.hookimpl
def thframe_optimizers() -> list[type[thframe.Optimizer]]:
    return [NiaPy]
