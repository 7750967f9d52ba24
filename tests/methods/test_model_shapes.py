import attrs
import numpy as np
import pytest

import thframe
from thframe.models.gaussian import Gaussian


@attrs.frozen
class Unsummed(thframe.Model):
    """Forgets to add up its components."""

    name = "unsummed"

    def bounds(self, bins):
        return Gaussian().bounds(bins)

    def start(self, *moments):
        return Gaussian().start(*moments)

    def curves(self, parameters, bins):
        return np.ones((*parameters.shape[:2], bins))


@pytest.mark.parametrize("optimizer", ["dcf", "multistart", "pso"])
def test_curves_of_the_wrong_shape_are_blamed_on_the_model(optimizer):
    recipe = {"model": Unsummed(), "objective": "l2", "optimizer": optimizer, "selector": "valley"}
    with pytest.raises(thframe.PluginError, match=r"'unsummed' returned shape \(\d+, 2, 256\)"):
        thframe.threshold(np.arange(256, dtype=np.uint8), recipe)
