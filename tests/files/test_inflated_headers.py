"""A header that claims more than its file holds is refused, and a sound large file is read."""

import io
import json
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr
from files import inflated
from hypothesis import given
from hypothesis import strategies as st

import thframe
from thframe.io.reading import open_file

TRY_EACH = """
import json, sys, thframe
def error(path):
    try:
        thframe.threshold(path, "otsu")
    except thframe.InputError as error:
        return str(error)
errors = [*map(error, sys.argv[1:])]
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([errors, int(peak.split()[1]) >> 10]))
"""


def noise(side):
    return np.random.default_rng(0).normal(100, 20, (side, side)).clip(0, 255).astype("u1")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("side", [16, 700])
def test_every_format_is_refused_in_little_memory(tmp_path, side):
    paths = inflated.make(tmp_path, noise(side), 30_000, 30_000)
    done = subprocess.run([sys.executable, "-c", TRY_EACH, *paths], capture_output=True, check=True)
    errors, megabytes = json.loads(done.stdout)
    assert len(errors) > 40
    for path, error in zip(paths, errors, strict=True):
        assert "damaged" in str(error) or "over the limit" in str(error), path.name
    assert megabytes < 300


@given(st.integers(1, 40), st.integers(1, 40), st.integers(33, 99), st.sampled_from(["L", "RGB"]))
def test_a_few_missing_rows_are_noticed(tmp_path_factory, height, width, more, mode):
    path = tmp_path_factory.getbasetemp() / "short"
    for kind, inflate in (("PNG", inflated.png), ("JPEG", inflated.jpeg)):
        data = inflated.encoded(noise(40)[:height, :width], kind, mode)
        path.write_bytes(data)
        assert np.array_equal(thframe.read(path).pixels, PIL.Image.open(io.BytesIO(data)))
        path.write_bytes(inflate(data, height + more, width))
        with pytest.raises(thframe.InputError, match="truncated"):
            thframe.read(path)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("PNG", "1", {"optimize": True}),
        ("PNG", "L", {"optimize": True}),
        ("GIF", "L", {"interlace": False}),
        ("JPEG", "L", {"optimize": True}),
        ("JPEG", "L", {"progressive": True}),
        ("WEBP", "L", {"lossless": True, "method": 1}),
        ("JPEG2000", "L", {}),
        ("AVIF", "L", {"speed": 10}),
        ("TIFF", "1", {"compression": "group4", "strip_size": 1 << 30}),
        ("TIFF", "L", {"compression": "tiff_lzw", "strip_size": 1 << 30}),
        ("TIFF", "L", {"compression": "packbits"}),
    ],
)
def test_a_large_and_nearly_blank_picture_is_read(tmp_path, kind, mode, options):
    pixels = np.zeros((4100, 4100), np.uint8)
    pixels[64:256, 128:512] = 255
    (path := tmp_path / "a").write_bytes(inflated.encoded(pixels, kind, mode, **options))
    gray = open_file(path).without_colour().load().gray().pixels
    assert np.array_equal(gray > gray.max() / 2, pixels > 0)


@pytest.mark.parametrize("codec", ["zlib", "zstd", "lzma"])
def test_a_blank_tiff_is_read_at_its_codecs_best_ratio(tmp_path, codec):
    options = {"compression": codec, "compressionargs": {"level": 6}, "rowsperstrip": 4100}
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((4100, 4100), np.uint8), **options)
    assert not thframe.read(tmp_path / "a.tif").pixels.any()


def test_a_sparse_zarr_is_read(tmp_path):
    array = zarr.create_array(tmp_path / "a", shape=(9000, 9000), chunks=(300, 300), dtype="u1")
    array[:5, :5] = 7
    assert open_file(tmp_path / "a").window((slice(9), slice(9))).pixels.sum() == 175


@pytest.mark.parametrize("where", [np.s_[:0], np.s_[:5, :5], np.s_[700:720, 900:920]])
@pytest.mark.parametrize("version", [2, 3])
def test_a_zarr_with_hardly_a_chunk_is_read(tmp_path, where, version):
    shape = {"shape": (20_000, 20_000), "chunks": (256, 256), "zarr_format": version}
    (array := zarr.create_array(tmp_path / "a", dtype="u1", **shape))[where] = 7
    window = np.s_[:999, :999]
    assert np.array_equal(open_file(tmp_path / "a").window(window).pixels, array[window])


@pytest.mark.parametrize("ground", [np.uint8(0), np.uint8(255), np.uint16(300)])
def test_a_large_and_blank_jpeg_2000_is_read(tmp_path, ground):
    PIL.Image.fromarray(np.full((4101, 4103), ground)).save(tmp_path / "a.jp2")
    assert (thframe.read(tmp_path / "a.jp2").pixels == ground).all()


def test_a_blank_mask_is_not_written_sparse(tmp_path):
    thframe.segment(np.zeros((9, 9)), "otsu").save(tmp_path / "m.zarr")
    assert zarr.open(tmp_path / "m.zarr").nchunks_initialized == 1


def test_a_large_fax_whose_bits_are_reversed_is_read(tmp_path):
    pixels = np.tri(4100, dtype=bool)
    options = {"compression": "group4", "strip_size": 1 << 30, "tiffinfo": {266: 2}}
    PIL.Image.fromarray(pixels).save(tmp_path / "a.tif", **options)
    assert np.array_equal(thframe.read(tmp_path / "a.tif").pixels, pixels)
