"""Label images, Fiji's ROI sets and QuPath's detections, read back and painted."""

import json
from pathlib import Path

import dask.array as da
import nibabel
import numpy as np
import PIL.Image
import pytest
import rasterio
import roifile
import tifffile
import zarr
from outputs.lab import files, picture, rows, save, truth
from skimage.measure import label, points_in_poly

import thframe

HALF = {"selector": {"use": "fixed", "thresholds": 0.5}}
MANY = np.kron(np.ones((257, 256), np.uint8), [[1, 0], [0, 0]]).astype(np.uint8)


def noise(seed, shape=(14, 18)):
    """It has holes, islands in holes, and pixels that meet at a corner."""
    return (np.random.default_rng(seed).random(shape) < 0.3 + seed % 4 / 10).astype(np.uint8)


def painted(rings, shape):
    """Fill by the even-odd rule, as ImageJ does."""
    centres = np.argwhere(np.ones(shape))[:, ::-1] + 0.5
    return sum(points_in_poly(centres, ring) for ring in rings).reshape(shape) % 2 > 0


def strict_json(path):
    return json.loads(Path(path).read_text("ascii"), parse_constant=pytest.fail)


READERS = {
    ".tif": tifffile.imread,
    ".png": lambda path: np.asarray(PIL.Image.open(path)),
    ".npy": np.load,
    ".zarr": lambda path: zarr.open(path)[:],
    ".nii.gz": lambda path: np.asarray(nibabel.load(path).dataobj).squeeze().T,
}


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize(("height", "dtype"), [(4, np.uint16), (514, np.uint32)])
def test_a_label_image_holds_every_number(tmp_path, suffix, height, dtype):
    segmentation, path = thframe.segment(MANY[:height], HALF), tmp_path / f"a{suffix}"
    if (suffix, dtype) == (".png", np.uint32):
        with pytest.raises(thframe.OutputError, match="65,535 objects; write a TIFF"):
            segmentation.save(path, objects=True)
        return
    segmentation.save(path, objects=True)
    back = READERS[suffix](path)
    assert back.dtype == dtype and np.array_equal(back, label(MANY[:height]))


@pytest.mark.parametrize("height", [40, 514])
def test_a_label_image_in_tiles_has_its_sources_calibration(tmp_path, height):
    volume = np.stack([MANY[:height]] * 2)
    segmentation = thframe.segment(da.from_array(volume, 300), HALF, pixel_size="2x0.5x0.5um")
    segmentation.save(tmp_path / "a.tif", objects=True)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert {"slices": 2, "spacing": 2, "unit": "um"}.items() <= file.imagej_metadata.items()
        assert file.pages[0].resolution == (2, 2)
        assert np.array_equal(file.asarray(), label(volume))


def test_labels_and_objects_are_not_one_file(tmp_path):
    with pytest.raises(TypeError, match="either"):
        thframe.segment(noise(0), HALF).save(tmp_path / "a.tif", labels=True, objects=True)


def test_on_a_map_the_label_image_keeps_its_place_and_qupath_gets_pixels(cli):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    with rasterio.open("a.tif", "w", "GTiff", 512, 4, 1, dtype="uint8", **place) as file:
        file.write(MANY[None, :4])
    cli("run a.tif --label-image --qupath")
    with rasterio.open("out/a.thframe-objects.tif") as file:
        assert file.transform == place["transform"]
        assert file.read(1, masked=True).sum() == 512 * 513 / 2  # object 255 is no gap
    first = strict_json("out/a.thframe-qupath.geojson")["features"][0]
    assert {*map(tuple, first["geometry"]["coordinates"][0])} == {(0, 0), (0, 1), (1, 0), (1, 1)}


def test_a_corrected_label_image_stays_with_its_result(cli):
    save("a.png", picture(0))
    cli("run a.png --label-image")
    assert np.array_equal(tifffile.imread("out/a.thframe-objects.tif"), label(truth(0)))
    tifffile.imwrite("out/a.thframe-objects.tif", label(truth(1)))
    assert "was changed" in cli("run a.png --foreground dark", status=1).told
    cli("run a.png --label-image --mask-format png --overwrite")
    assert "a.thframe-objects.png" in files()


@pytest.mark.parametrize("seed", range(8))
def test_each_outline_covers_just_its_object(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("thframe.pipeline.outlines.RUNS_AT_ONCE", 1 + 3 * seed)
    segmentation, expected = thframe.segment(noise(seed), HALF), label(noise(seed))
    thframe.save_fiji(segmentation, tmp_path / "a.zip")
    thframe.save_qupath(segmentation, tmp_path / "a.geojson")
    rois, features = (
        roifile.roiread(tmp_path / "a.zip"),
        strict_json(tmp_path / "a.geojson")["features"],
    )
    assert len(rois) == len(features) == expected.max()
    for number, (roi, feature) in enumerate(zip(rois, features, strict=True), 1):
        own, shape = expected == number, feature["geometry"]
        assert (roi.name, roi.position) == (f"{number:04}", 0)
        assert np.array_equal(painted(roi.coordinates(multi=True), own.shape), own)
        polygons = [shape["coordinates"]] if shape["type"] == "Polygon" else shape["coordinates"]
        assert np.array_equal(painted([r for rings in polygons for r in rings], own.shape), own)
        assert feature["properties"]["measurements"]["area"] == own.sum()


def test_a_roi_far_from_the_corner_keeps_its_place(tmp_path):
    wide = np.zeros((2, 70_000), np.uint8)
    wide[0, 10:40_000] = wide[1, 69_000:] = 1
    thframe.save_fiji(thframe.segment(wide, HALF), tmp_path / "a.zip")
    spans = [roi.coordinates(multi=True)[0][:, 0] for roi in roifile.roiread(tmp_path / "a.zip")]
    assert [(xs.min(), xs.max()) for xs in spans] == [(10, 40_000), (69_000, 70_000)]


@pytest.mark.parametrize(
    ("axes", "where", "name", "position", "plane"),
    [
        ("ZYX", (2,), "0001_z3", (3, 0, 0), {"z": 2}),
        ("TYX", (1,), "0001_t2", (2, 0, 0), {"t": 1}),
        ("TZYX", (1, 2), "0001_t2_z3", (0, 3, 2), {"t": 1, "z": 2}),
        ("TCYX", (2, 0), "0001_t3", (0, 1, 3), {"t": 2}),
    ],
)
def test_outlines_know_their_plane(cli, axes, where, name, position, plane):
    pixels = np.zeros((3,) * len(where) + (6, 6), np.uint8)
    pixels[where][2:4, 2:4] = 9
    tifffile.imwrite("a.tif", pixels, imagej=True, metadata={"axes": axes})
    cli("run a.tif --fiji --qupath --channel 0")
    (roi,) = roifile.roiread("out/a.thframe-fiji.zip")
    assert (roi.name, (roi.position, roi.z_position, roi.t_position)) == (name, position)
    (feature,) = strict_json("out/a.thframe-qupath.geojson")["features"]
    assert feature["geometry"]["plane"] == plane


def test_qupath_gets_the_tables_numbers(cli):
    save("a.tif", np.stack([picture(0), picture(1)]))
    cli("run a.tif --channel DAPI --qupath --regions --pixel-size 0.5um")
    features = strict_json("out/a.thframe-qupath.geojson")["features"]
    for feature, row in zip(features, rows("out/a.thframe-regions.csv"), strict=True):
        numbers = {name: float(cell) for name, cell in row.items()}
        expected = {"objectType": "detection", "name": row["region"], "measurements": numbers}
        assert feature["properties"] == expected and {"mean_GFP", "area_um2"} <= numbers.keys()


def test_qupath_gets_no_nan(tmp_path):
    table = {"known": np.array([1.5]), "unknown": np.array([np.nan])}
    thframe.save_qupath(thframe.segment([[0, 1]], HALF), tmp_path / "a.geojson", table)
    (feature,) = strict_json(tmp_path / "a.geojson")["features"]
    assert feature["properties"]["measurements"] == {"known": 1.5}


def test_a_blank_image_gives_empty_files_and_a_repeat_the_same_bytes(cli):
    save("a/blank.png", np.zeros((8, 8), np.uint8)), save("a/b.png", picture(0))
    cli(line := "run a -o a --label-image --fiji --qupath")
    assert roifile.roiread("a/blank.thframe-fiji.zip") == []
    assert strict_json("a/blank.thframe-qupath.geojson")["features"] == []
    assert not tifffile.imread("a/blank.thframe-objects.tif").any()
    before = files(folder="a")
    assert len(cli(f"{line} --overwrite").records) == 2 and files(folder="a") == before
