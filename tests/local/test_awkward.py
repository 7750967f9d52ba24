"""Inputs that trip other tools, over every local selector."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import thframe
from thframe.registry import registry

LOCAL = {name for name, e in registry.built_in("selector").items() if e.component.is_local}
pytestmark = pytest.mark.parametrize("name", sorted(LOCAL - {"outline"}))


def run(name, pixels, **keywords):
    recipe = {"selector": name, "optimizer": {"use": "pso", "budget": 200}}  # for those that search
    return thframe.segment(pixels, recipe, **keywords)


def test_nothing_to_split(name):
    for pixels in (np.full((9, 9), 7), np.full((9, 9), np.nan)):
        found = run(name, pixels)
        assert (found.result.status, found.mask.any()) == ("no-threshold", False)


def test_two_levels_are_two_classes(name):
    for pixels in (np.repeat([40, 41], 8).astype(np.uint8), np.arange(16) > 7):
        assert run(name, pixels).mask.tolist() == [False] * 8 + [True] * 8


def test_the_layout_does_not_matter(name):
    image = np.random.default_rng(0).integers(0, 999, (30, 40)).astype(np.uint16)
    expected, frozen = run(name, image).surface, image.copy()
    frozen.flags.writeable = False
    for same in (np.asfortranarray(image), image.repeat(2, 1)[:, ::2], frozen):
        np.testing.assert_array_equal(run(name, same).surface, expected)


@settings(max_examples=25)
@example(np.array([2**63 - 1, 0, *[-1] * 10]), "bright")
@given(
    arrays.arrays(
        st.sampled_from(["u1", "i1", "u2", "i4", "i8", "u8", "f2", "f4", "f8"]),
        st.sampled_from([(12,), (1, 9), (9, 1), (5, 6), (2, 4, 5)]),
    ),
    st.sampled_from(["bright", "dark"]),
)
def test_any_values_give_a_finite_surface_or_are_refused(name, pixels, side):
    try:
        found = run(name, pixels, foreground=side)
    except thframe.InputError as error:
        assert "rescale" in str(error)
        return
    known = np.isfinite(pixels)
    assert not found.mask[~known].any()
    if found.result.thresholds:
        assert np.isfinite(found.surface[known]).all()
        assert sum(found.counts) == sum(found.result.counts) == known.sum()
