"""The names on which an interface is built."""

import io

import numpy as np
import PIL.Image

import thframe


def test_an_option_gives_its_declaration():
    swarm = thframe.components(thframe.Optimizer)["pso"]
    population = {option.name: option for option in thframe.options_of(swarm)}["population"]
    assert population.type is int
    assert population.parse(population.default) == swarm().population
    assert population.limits.keys() == {"minimum", "maximum"}
    assert population.parse("[1e-15, 3px, null]") == [1e-15, "3px", None]
    assert population.format({"size": [1.5, None]}) == "{size: [1.5, null]}"


def test_every_channel_on_offer_can_be_chosen():
    pixels = np.random.default_rng(0).integers(1, 255, (9, 9, 3), np.uint8)
    assert thframe.Image.from_array(pixels, "ZYX").channel_choices == ()
    assert thframe.Image.from_array(pixels, "YXC").channel_choices == (0, 1, 2)
    choices = thframe.Image.from_array(pixels).channel_choices
    assert {"red", "dab", "hue"} < set(choices)
    assert all(thframe.threshold(pixels, "otsu", channel=c).thresholds for c in choices)


def test_an_entry_of_a_comparison_has_a_thumbnail():
    (entry,) = thframe.compare(thframe.sample.sample()[0], ["otsu"])
    assert PIL.Image.open(io.BytesIO(entry.thumbnail(100))).size == (100, 75)
