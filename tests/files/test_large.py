import attrs
import dask
import dask.array as da
import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr
from hypothesis import given
from hypothesis import strategies as st

import thframe
from thframe.io.reading import open_file, read

RNG = np.random.default_rng(0)
BLOBS = np.indices((3, 90, 130)).sum(axis=0) // 25 % 2
STACK = RNG.normal(1000 + 900 * BLOBS + 200 * np.arange(3)[:, None, None], 150).astype(np.uint16)
COLOUR = np.moveaxis(STACK, 0, -1)
GRAY = {"photometric": "minisblack"}
TIFFS = {
    "tiled": (STACK, GRAY | {"tile": (32, 48), "compression": "zlib"}),
    "raw tiles": (STACK[0], {"tile": (32, 48)}),
    "strips": (STACK, GRAY | {"rowsperstrip": 7, "compression": "lzw"}),
    "one strip": (STACK[0], {"byteorder": ">"}),
    "lzw strip": (STACK[0], {"compression": "lzw", "predictor": True, "byteorder": ">"}),
    "float strip": (STACK[0] / np.float32(7), {"compression": "zlib", "predictor": True}),
    "zstd strip": (COLOUR, {"compression": "zstd", "photometric": "rgb"}),
    "packbits strip": (STACK[0], {"compression": "packbits"}),
    "planar": (STACK, {"photometric": "rgb", "planarconfig": "separate", "tile": (32, 32)}),
}


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr("thframe.core.limits.LARGE_BYTES", 100)
    monkeypatch.setattr("thframe.core.raster.PIECE_BYTES", 6000)
    monkeypatch.setattr("thframe.formats.tiff_writer.STRIP_BYTES", 1500)
    monkeypatch.setattr("thframe.formats.tiff_array.LARGE_SEGMENT_BYTES", 10_000)


def assert_same(large, whole):
    assert whole.source.in_memory
    assert not large.source.in_memory
    assert large.result.thresholds == whole.result.thresholds != ()
    assert large.result.histogram == whole.result.histogram
    assert np.array_equal(np.asarray(large.mask), whole.mask)
    assert np.array_equal(np.asarray(large.labels), whole.labels)
    assert large.counts == whole.counts


@pytest.mark.parametrize("recipe", ["auto", "otsu"])
@pytest.mark.parametrize("layout", TIFFS)
def test_tiffs_in_pieces_give_the_answer_in_memory(tmp_path, layout, recipe):
    pixels, options = TIFFS[layout]
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    keywords = {"roi": np.tri(90, 130, 70), "ignore": 1000}
    large = thframe.segment(tmp_path / "a.tif", recipe, **keywords)
    whole = thframe.segment(COLOUR if layout == "planar" else pixels, recipe, **keywords)
    assert_same(large, whole)
    large.save(tmp_path / "mask.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "mask.tif"), whole.mask * 255)


def test_any_window_of_a_tiff(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK, **TIFFS["tiled"][1])
    raster = open_file(tmp_path / "a.tif")

    @given(st.integers(0, 2), st.integers(0, 89), st.integers(0, 129), st.integers(1, 99))
    def check(z, y, x, side):
        where = z, slice(y, y + side), slice(x, x + side)
        assert np.array_equal(raster.window(where).pixels, STACK[where])

    check()


@pytest.mark.parametrize("form", ["C.npy", "F.npy", "a.zarr"])
def test_arrays_on_disk(run, form):
    if form == "a.zarr":
        zarr.create_array(form, data=STACK, chunks=(2, 40, 40))
    else:
        np.save(form, np.asarray(STACK, order=form[0]))
    whole = thframe.segment(STACK, "otsu", classes=3)
    assert_same(thframe.segment(form, "otsu", classes=3), whole)
    for _ in range(2):
        mask, labels = run(form, "-o", "out", "--classes", 3)[0]["outputs"]
    load = zarr.load if form == "a.zarr" else np.load
    assert np.array_equal(load(mask), whole.mask)
    assert np.array_equal(load(labels), whole.labels)


def test_ome_zarr_keeps_its_scale(run):
    axes = [{"name": "c", "type": "channel"}, *({"name": a, "unit": "micrometer"} for a in "yx")]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 0.5, 2]}]}
    attributes = {"multiscales": [{"axes": axes, "datasets": [level]}]}
    zarr.create_group("a.zarr", attributes=attributes).create_array("0", data=STACK)
    (path,) = run("a.zarr", "--channel", 1, "-o", "out")[0]["outputs"]
    group = zarr.open(path)
    (written,) = group.attrs["multiscales"][0]["datasets"][0]["coordinateTransformations"]
    assert written["scale"] == [0.5, 2]
    assert np.array_equal(group["0"][:], thframe.segment(STACK[1], "otsu").mask)
    assert read(path).geometry.unit == "um"


@pytest.mark.parametrize(
    ("pixels", "keywords"),
    [
        (STACK, {}),
        (COLOUR, {"roi": np.tri(90, 130, 70)}),
        (STACK, {"axes": "CYX", "channel": 1, "roi": np.tri(90, 130, 70)}),
        (np.ma.masked_less(STACK, 900), {}),
    ],
)
def test_dask_runs_on_the_users_scheduler_and_stays_lazy(pixels, keywords):
    calls = []

    def scheduler(graph, keys, **options):
        calls.append(keys)
        return dask.get(graph, keys, **options)

    with dask.config.set(scheduler=scheduler):
        large = thframe.segment(
            da.from_array(pixels, chunks=(2, 50, 50), asarray=False), **keywords
        )
        before = len(calls)
        assert isinstance(large.mask, da.Array)
        assert isinstance(large.labels, da.Array)
        assert len(calls) == before > 0
    assert_same(large, thframe.segment(pixels, **keywords))


def test_slices_of_every_kind_of_source(tmp_path):
    np.save(tmp_path / "a.npy", STACK)
    planes = [thframe.segment(plane, "otsu") for plane in STACK]
    for source in (STACK, tmp_path / "a.npy", da.from_array(STACK, chunks=40)):
        made = thframe.api.segment_slices(source, "otsu")
        assert [r.thresholds for r in made.results] == [p.result.thresholds for p in planes]
        assert np.array_equal(np.asarray(made.mask), [plane.mask for plane in planes])
        made.save(tmp_path / "mask.tif")
        assert np.array_equal(tifffile.imread(tmp_path / "mask.tif") > 0, np.asarray(made.mask))
    assert isinstance(made.mask, da.Array)


def test_a_large_roi_is_read_in_pieces(tmp_path):
    np.save(tmp_path / "a.npy", STACK)
    tifffile.imwrite(tmp_path / "roi.tif", roi := np.tri(90, 130, dtype=np.uint8))
    large = thframe.segment(tmp_path / "a.npy", "otsu", roi=tmp_path / "roi.tif")
    assert_same(large, thframe.segment(STACK, "otsu", roi=roi))


@attrs.frozen(kw_only=True)
class Flip(thframe.RefineStep):
    name = "flip"

    def apply(self, mask, image):
        return mask[::-1]


def test_a_step_that_needs_the_whole_image_says_so(tmp_path, caplog, monkeypatch):
    PIL.Image.fromarray(STACK[0]).save(tmp_path / "a.tif")
    recipe = {"extends": "otsu", "refine": [Flip]}
    made = thframe.segment(tmp_path / "a.tif", recipe)
    assert "'flip' needs the whole image in memory" in caplog.text
    assert np.array_equal(np.asarray(made.mask), thframe.segment(STACK[0], recipe).mask)
    monkeypatch.setattr("thframe.core.limits.physical_memory", lambda: 1000)
    with pytest.raises(thframe.InputError, match="'flip' needs the whole image"):
        thframe.segment(tmp_path / "a.tif", recipe)
