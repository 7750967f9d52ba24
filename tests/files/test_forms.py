import sys
import zlib

import nibabel
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import SimpleITK
import tifffile
from files.forms import GRAY, GRAY16, RGB, TRUE

import thframe
from thframe.io.reading import read, read_mask


def cases(expected):
    for name, entry in expected.items():
        yield name, None, entry
        for channel, facts in enumerate(entry.get("channels", ())):
            yield name, channel, facts


def read_back(path):
    """Read a mask with a library that did not write it."""
    if path.endswith(".npy"):
        return np.load(path)
    mask = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))
    return mask.T if path.endswith(".gz") else mask


def check(name, facts, thresholds, counts, mask):
    assert facts["threshold"][0] <= thresholds[0] < facts["threshold"][1], name
    assert list(counts) == [facts["valid"] - facts["above"], facts["above"]], name
    if facts["shape"]:
        assert mask.shape == facts["shape"], name
        assert zlib.crc32((mask != 0).tobytes()) == facts["crc32"], name


def test_all_forms_in_python(forms):
    folder, expected = forms
    assert len(expected) == 64
    for name, channel, facts in cases(expected):
        if "error" in facts:
            with pytest.raises(thframe.InputError) as raised:
                thframe.segment(folder / name, "otsu")
            assert facts["error"] in str(raised.value).replace(name, "")
        elif facts["shape"]:
            made = thframe.segment(folder / name, "otsu", channel=channel)
            check(name, facts, made.result.thresholds, made.counts, made.mask)
        else:
            result = thframe.threshold(folder / name, "otsu")
            check(name, facts, result.thresholds, result.counts, None)


def test_all_forms_on_the_command_line(forms, run):
    folder, expected = forms
    for name, channel, facts in cases(expected):
        flags = [] if channel is None else ["--channel", channel]
        (record,) = run(folder / name, "-o", "out", *flags, status=int("error" in facts))
        if "error" in facts:
            assert facts["error"] in record["error"].replace(name, "")
        else:
            mask = read_back(record["outputs"][0]) if facts["shape"] else None
            check(name, facts, record["thresholds"], record["counts"], mask)


def test_a_file_cut_anywhere_is_an_error_or_the_same_image(forms, tmp_path):
    folder, expected = forms
    for name, entry in expected.items():
        if entry.get("shape") or "channels" in entry:
            data, whole = (folder / name).read_bytes(), read(folder / name).pixels
            for size in [*np.linspace(140, len(data), 12, dtype=int)[:-1], len(data) - 30]:
                (tmp_path / "cut").write_bytes(data[:size])
                try:
                    pixels = read(tmp_path / "cut").pixels
                except thframe.InputError:
                    continue
                np.testing.assert_array_equal(pixels, whole, f"{name} cut at {size}")


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_as_pillow_shows_it(tmp_path, orientation, suffix):
    exif, path = PIL.Image.Exif(), tmp_path / f"a.{suffix}"
    exif[274] = orientation
    PIL.Image.fromarray(RGB).save(path, exif=exif)
    with PIL.Image.open(path) as picture:
        assert np.array_equal(read(path).pixels, PIL.ImageOps.exif_transpose(picture))


def test_channels_by_name(tmp_path):
    metadata = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite(path := tmp_path / "a.ome.tif", np.stack([GRAY, ~GRAY]), metadata=metadata)
    assert np.array_equal(thframe.segment(path, "otsu", channel="gfp").mask, ~TRUE)
    with pytest.raises(thframe.InputError, match="DAPI, GFP"):
        thframe.segment(path, "otsu")


def test_appended_pages_are_a_stack_unless_they_differ(tmp_path):
    for plane in (GRAY, GRAY):
        tifffile.imwrite(path := tmp_path / "a.tif", plane, append=True)
    assert read(path).shape == (2, 64, 96)
    tifffile.imwrite(path, GRAY16[:60], append=True)
    with pytest.raises(thframe.InputError, match="different sizes"):
        read(path)


def test_a_jpeg_mask_has_no_ripples(tmp_path):
    PIL.Image.fromarray(TRUE).convert("L").save(tmp_path / "mask.jpg", quality=80)
    assert np.array_equal(read_mask(tmp_path / "mask.jpg"), TRUE)


def test_a_missing_extra_is_named(forms, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(thframe.InputError, match=r"pip install 'thframe\[dicom\]'"):
        read(forms[0] / "rescale.dcm")


def test_a_header_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 2000000 2000000 255\n")
    with pytest.raises(thframe.InputError, match="over the limit"):
        read(tmp_path / "a.pgm")


def test_imagej_masks_keep_their_calibration(forms, run):
    for name in ("hyperstack.tif", "channels.ome.tif"):
        (record,) = run(forms[0] / name, "--channel", 0, "-o", "out")
        with PIL.Image.open(record["outputs"][0]) as mask:
            assert (mask.mode, mask.n_frames, mask.getextrema()) == ("L", 5, (0, 255))
            assert (mask.tag_v2[282], mask.tag_v2[283]) == (4, 2)
            assert {"slices=5", "unit=um", "spacing=2.0"} <= set(mask.tag_v2[270].split())


def test_geotiff_masks_keep_their_tags(forms, run):
    source = forms[0] / "nodata.tif"
    (record,) = run(source, "-o", "out", "--classes", 3, "--contours", "--regions", "--plot")
    assert len(record["outputs"]) == 5
    with tifffile.TiffFile(source) as tiff:
        for path in record["outputs"][:2]:
            with PIL.Image.open(path) as mask:
                for tag in (33550, 33922, 34735):
                    assert mask.tag_v2[tag] == tiff.pages[0].tags[tag].value
    geometry = read(source).geometry
    assert geometry.epsg == 32633
    assert (geometry.to_map @ [1, 2, 1]).tolist() == [500_010, 4_649_980]


@pytest.mark.parametrize("name", ["scaled.nii.gz", "rescale.dcm"])
def test_nifti_masks_lie_where_their_source_does(forms, run, name):
    (record,) = run(forms[0] / name, "-o", "out", "--mask-format", "nii.gz")
    source, mask = (SimpleITK.ReadImage(p) for p in (forms[0] / name, record["outputs"][0]))
    # Both files say that a slice is 2 mm thick, which SimpleITK does not read from one DICOM slice.
    assert mask.GetSpacing() == pytest.approx((*source.GetSpacing()[:2], 2))
    for fact in ("GetSize", "GetOrigin", "GetDirection"):
        assert getattr(mask, fact)() == pytest.approx(getattr(source, fact)(), abs=1e-5)
    assert set(np.unique(nibabel.load(record["outputs"][0]).get_fdata())) == {0, 1}


def test_png_masks_keep_their_resolution(run):
    PIL.Image.fromarray(GRAY).save("scan.png", dpi=(254, 127))
    mask = SimpleITK.ReadImage(run("scan.png", "-o", "out")[0]["outputs"][0])
    with PIL.Image.open("out/scan.thframe-mask.png") as picture:
        assert picture.info["dpi"] == pytest.approx((254, 127))
    assert np.array_equal(SimpleITK.GetArrayFromImage(mask), TRUE * 255)
