import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
from matplotlib.figure import Figure

import thframe
from thframe import plot
from thframe.core.geometry import Geometry
from thframe.pipeline.interval import with_interval
from thframe.sample import sample

pytestmark = pytest.mark.filterwarnings("error")

CELLS, TRUTH = (array[:120, 50:210] for array in sample())
HOT = CELLS.astype(np.uint16) * 4
HOT[5, 5] = 65535
AWKWARD = {
    "hot pixel": HOT,
    "nan": np.where(np.indices(CELLS.shape)[1] < 20, np.nan, CELLS / 7),
    "all nan": np.full((5, 5), np.nan),
    "constant": np.full((5, 5), 7),
    "one pixel": np.array([[3.5]]),
    "boolean": TRUTH,
    "colour": np.stack([CELLS, CELLS // 2, CELLS // 3], axis=-1),
    "16-bit colour": np.stack([HOT] * 3, axis=-1),
    "stack": np.stack([[CELLS] * 2] * 2),
    "line": CELLS.ravel(),
    "huge": (CELLS - 128.0) * 1.3e306,
    "tiny": CELLS * 1e-300,
    "far from zero": CELLS + np.uint64(2**63),
    "half floats": CELLS.astype(np.float16) * 200,
}


def opened(data):
    return PIL.Image.open(io.BytesIO(data))


def texts(figure):
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_images_are_drawn(name):
    segmentation = thframe.segment(AWKWARD[name], "otsu")
    assert opened(segmentation._repr_png_()).format == "PNG"
    assert max(opened(plot.thumbnail(segmentation, size=64)).size) == 64


@pytest.mark.parametrize("classes", [3, 100])
def test_many_classes_have_a_line_each(classes):
    segmentation = thframe.segment(CELLS, "otsu", classes=classes)
    _, ax = plot.summary(segmentation).axes
    assert tuple(line.get_xdata()[0] for line in ax.lines) == segmentation.result.thresholds


def test_bars_are_the_counts_and_curves_the_fit():
    result = thframe.threshold(CELLS, "thcsa-fast")
    ax = plot.histogram(result)
    bars = np.concatenate([patch.get_data().values for patch in ax.patches])
    assert np.array_equal(bars, np.bincount(CELLS.ravel())[CELLS.min() :])
    np.testing.assert_allclose(ax.lines[0].get_xydata().T, [result.fit.values, result.fit.curve])
    assert len(ax.lines) == 4


def test_the_interval_is_shaded():
    result = with_interval(thframe.threshold(CELLS, "otsu"), 0.9)
    band = plot.histogram(result).patches[-1]
    assert (band.get_x(), band.get_x() + band.get_width()) == result.interval.bounds[0]
    assert band.get_label() == "90% interval"


def test_the_reason_is_shown():
    ax = plot.histogram(thframe.threshold(np.ones(9), "otsu"))
    assert ax.get_title("left") == "No threshold: every pixel has the same value"


def test_a_hot_pixel_neither_dims_the_image_nor_squeezes_the_histogram():
    picture, ax = plot.summary(thframe.segment(HOT, "li")).axes
    assert picture.images[0].get_array()[TRUTH].mean() > 120
    assert ax.get_xlim()[1] < 1100
    assert "1 outlying pixel " in ax.get_xlabel()


@pytest.mark.parametrize("side", [100, 5000])
def test_the_outline_lies_on_the_object_in_the_given_axes(side):
    image = np.zeros((side, side), np.uint8)
    image[side // 10 : side // 5, side // 2 : -side // 10] = 9
    ax = Figure().add_subplot()
    assert plot.overlay(thframe.segment(image, "otsu"), ax) is ax
    (line,) = ax.collections[0].get_segments()
    corners = (np.array([line.min(axis=0), line.max(axis=0)]) + 0.5) / side
    np.testing.assert_allclose(corners, [[0.5, 0.1], [0.9, 0.2]], atol=1e-3)
    assert max(ax.images[0].get_array().shape) <= 1600


def test_objects_that_were_split_are_outlined_apart():
    y, x = np.mgrid[:30, :80]
    pair = np.uint8(np.hypot(y - 10, abs(x - 39.5) - 13) < 15)
    segmentation = thframe.segment(pair, {"extends": "otsu", "objects": "watershed"})
    lines = plot.overlay(segmentation).collections[0].get_segments()
    assert len(lines) == 2
    for number, line in enumerate(lines, 1):
        own = np.argwhere(segmentation.objects == number)[:, ::-1]
        np.testing.assert_allclose([line.min(0), line.max(0)], [own.min(0) - 0.5, own.max(0) + 0.5])


def test_a_stack_shows_a_plane_with_something_in_it():
    stack = np.zeros((7, *CELLS.shape), np.uint8)
    stack[5] = CELLS
    segmentation = thframe.segment(stack, "otsu")
    assert "z = 5 of 0–6" in texts(plot.overlay(segmentation))
    assert "z = 1 of 0–6" in texts(plot.overlay(segmentation, plane=1))
    with pytest.raises(thframe.InputError, match="no plane 7"):
        plot.overlay(segmentation, plane=7)


def test_the_scale_bar_has_the_length_that_it_says():
    geometry = Geometry(unit="um", spacing={"Y": 0.65, "X": 0.65})
    ax = plot.overlay(thframe.segment(thframe.Image(CELLS, "YX", geometry=geometry), "otsu"))
    assert "20 µm" in texts(ax)
    assert np.ptp(ax.lines[0].get_xdata()) * CELLS.shape[1] * 0.65 == pytest.approx(20)


def test_extra_pixels_are_red_and_missed_pixels_blue():
    image = np.zeros((64, 64), np.uint8)
    image[:32] = 9
    pixels = np.asarray(opened(plot.thumbnail(thframe.segment(image, "otsu"), image == 0, 64)))
    assert (pixels[8, 8].argmax(), pixels[56, 8].argmax()) == (0, 2)


@pytest.mark.parametrize("title", [r"$\frac$ 50%_a.png", "細胞\udcff\0.png", "long " * 500])
def test_any_title_is_plain_text(title, tmp_path):
    plot.save_summary(thframe.threshold(CELLS, "otsu"), tmp_path / "a.png", title)
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("SVG", b"<?xml")])
def test_the_suffix_picks_the_format(suffix, start, tmp_path):
    plot.save_summary(thframe.segment(CELLS, "otsu"), tmp_path / f"a.{suffix}")
    assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)


def test_mistakes_are_named(tmp_path):
    segmentation = thframe.segment(CELLS, "otsu")
    with pytest.raises(thframe.OutputError, match="must end in"):
        plot.save_summary(segmentation, tmp_path / "a.doc")
    with pytest.raises(thframe.InputError, match=r"thframe\.segment"):
        plot.overlay(segmentation.result)
    with pytest.raises(thframe.InputError, match="true mask has shape"):
        plot.thumbnail(segmentation, TRUTH.T)


def test_threads_draw_the_same_picture():
    segmentation = thframe.segment(CELLS, "otsu")
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(plot.as_png, [segmentation] * 4)) == {plot.as_png(segmentation)}


def test_thumbnails_need_no_matplotlib_and_nothing_needs_pyplot():
    script = """
import sys, thframe, thframe.plot
segmentation = thframe.segment([[1, 2], [8, 9]], "otsu")
thframe.plot.thumbnail(segmentation)
assert "matplotlib" not in sys.modules
thframe.plot.as_png(segmentation)
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
