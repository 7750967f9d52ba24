"""What a file's values stand for, and which of its images is meant."""

import nibabel
import numpy as np
import PIL.Image
import PIL.PngImagePlugin
import pytest
import tifffile
from files.containers import dicom
from files.forms import GRAY, GRAY16, RGB, TRUE, stack

import thframe
from thframe.io.reading import read_mask

pytestmark = pytest.mark.usefixtures("here")


def blue(levels):
    return np.outer([0, 0, 1], np.linspace(0, 65535, levels)).astype("u2")


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (GRAY, {"ome": True}),
        (GRAY, {"imagej": True}),
        (GRAY16, {}),
        (GRAY, {"extratags": [(33550, "d", 3, (1, 1, 0))]}),
    ],
)
def test_a_display_table_changes_no_measurement(pixels, options):
    tifffile.imwrite("a.tif", pixels, colormap=blue(256**pixels.itemsize), **options)
    image = thframe.read("a.tif")
    assert np.array_equal(image.pixels, pixels)
    assert image.black is None


def test_a_pictures_palette_is_its_colour():
    tifffile.imwrite("a.tif", GRAY, colormap=blue(256))
    assert np.array_equal(thframe.read("a.tif").pixels, np.dstack([0 * GRAY, 0 * GRAY, GRAY]))


@pytest.mark.parametrize(
    ("pixels", "options", "black"),
    [
        (TRUE, {"photometric": "miniswhite"}, 1),
        (GRAY16, {"photometric": "miniswhite"}, 65535),
        (GRAY.astype("i2"), {"photometric": "miniswhite"}, 32767),
        (GRAY, {"imagej": True, "colormap": np.tile(blue(256)[2, ::-1], (3, 1))}, 255),
    ],
)
def test_min_is_white_keeps_its_values(pixels, options, black):
    tifffile.imwrite("a.tif", pixels, **options)
    image = thframe.read("a.tif")
    assert np.array_equal(image.pixels, pixels)
    assert image.black == black


def test_black_is_in_the_modalitys_units():
    dicom("a.dcm", GRAY, "MONOCHROME1", RescaleSlope=2, RescaleIntercept=-10)
    assert thframe.read("a.dcm").black == 500


def test_a_mask_is_its_stored_values_however_they_are_shown():
    tifffile.imwrite("a.tif", TRUE, photometric="miniswhite")
    assert np.array_equal(read_mask("a.tif"), TRUE)


def test_a_lossy_webp_mask_has_no_ripples():
    PIL.Image.fromarray(TRUE).convert("L").save("a.webp", quality=80)
    assert np.array_equal(read_mask("a.webp"), TRUE)


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_a_composite_is_no_photograph(planar):
    about = {"description": "ImageJ=1.53c\nchannels=3\nmode=composite\n", "metadata": None}
    pixels = RGB if planar == "contig" else np.moveaxis(RGB, -1, 0)
    tifffile.imwrite("a.tif", pixels, photometric="rgb", planarconfig=planar, **about)
    with pytest.raises(thframe.InputError, match="choose a channel"):
        thframe.segment("a.tif", "otsu")
    assert np.array_equal(thframe.segment("a.tif", "otsu", channel="blue").mask, ~TRUE)


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_photograph_stays_one(kind):
    tifffile.imwrite("a.tif", RGB, photometric="rgb", **{kind: True})
    assert thframe.read("a.tif").axes == "YXS"


@pytest.mark.parametrize(
    ("pixels", "options", "axes"),
    [
        (stack(GRAY, 5), {}, "ZYX"),
        (stack(GRAY, 5), {"metadata": None}, "ZYX"),
        (stack(GRAY, 5), {"metadata": None, "description": "ImageJ=1.5\nimages=5\n"}, "ZYX"),
        (stack(GRAY, 5), {"metadata": {"axes": "TYX"}}, "TYX"),
        (np.stack([stack(GRAY, 5)] * 2), {}, "TZYX"),
        (GRAY[..., None], {}, "YX"),
    ],
)
def test_a_plain_stack_is_a_volume(pixels, options, axes):
    tifffile.imwrite("a.tif", pixels, **options)
    assert thframe.read("a.tif").axes == axes


def test_stage_positions_are_no_volume():
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        file.write(GRAY)
        file.write(GRAY)
    assert thframe.read("a.tif").axes == "PYX"
    thframe.segment("a.tif", "otsu").save("mask.tif")
    assert "Z" not in thframe.read("mask.tif").axes


@pytest.mark.parametrize(
    ("name", "overview"), [("a", GRAY[::4, ::4]), ("Macro", GRAY.repeat(2, 0))]
)
def test_an_overview_lends_nothing_to_the_image(name, overview):
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        for title, pixels, size, names in [(name, overview, 8, "AB"), ("b", GRAY, 0.5, "BA")]:
            about = {"axes": "CYX", "Name": title, "PhysicalSizeX": size}
            file.write(np.stack([pixels] * 2), metadata=about | {"Channel": {"Name": [*names]}})
    image = thframe.read("a.tif")
    assert (image.shape, image.channel_names) == ((64, 96), ("B", "A"))
    assert image.geometry.spacing == {"X": 0.5}


def test_one_of_several_images_is_named_by_its_number():
    for pixels in (GRAY, GRAY16[:60]):
        tifffile.imwrite("a.tif", pixels, append=True)
    with pytest.raises(thframe.InputError, match=r"#1 \(60, 96\) uint16.*a\.tif#0"):
        thframe.read("a.tif")
    assert np.array_equal(thframe.read("a.tif#1").pixels, GRAY16[:60])
    with pytest.raises(thframe.InputError, match="holds 2 image"):
        thframe.read("a.tif#2")
    tifffile.imwrite("a.tif#1", GRAY)
    assert np.array_equal(thframe.read("a.tif#1").pixels, GRAY)


def test_an_animations_still_is_no_frame():
    still, *frames = map(PIL.Image.fromarray, stack(RGB, 3))
    still.save("a.png", save_all=True, default_image=True, append_images=frames)
    assert np.array_equal(thframe.read("a.png").pixels, stack(RGB, 3)[1:])


def test_the_orientation_that_imagemagick_writes():
    exif, text = PIL.Image.Exif(), PIL.PngImagePlugin.PngInfo()
    exif[274] = 3
    text.add_text("Raw profile type exif", f"\nexif\n0\n{exif.tobytes().hex()}")
    PIL.Image.fromarray(GRAY).save("a.png", pnginfo=text)
    assert np.array_equal(thframe.read("a.png").pixels, GRAY[::-1, ::-1])


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_premultiplied_colours_are_not_darker(planar):
    alpha = np.where(TRUE, 85, 255).astype(np.uint8)[..., None]
    colours = RGB // 3 * 3
    layers = np.dstack([colours // (255 // alpha), alpha])
    layers = layers if planar == "contig" else np.moveaxis(layers, -1, 0)
    tifffile.imwrite("a.tif", layers, photometric="rgb", planarconfig=planar, extrasamples=[1])
    assert np.array_equal(thframe.read("a.tif").pixels, colours)


@pytest.mark.parametrize(("true", "axes"), [(TRUE, "YX"), (stack(TRUE, 5), "ZYX")])
def test_a_mask_is_read_in_the_order_of_its_images_axes(true, axes):
    nibabel.Nifti1Image(np.atleast_3d(true.T).astype("u1"), None).to_filename("a.nii")
    tifffile.imwrite("a.tif", true)
    for name in ("a.nii", "a.tif"):
        assert np.array_equal(read_mask(name, axes), true)
        assert np.array_equal(read_mask(name, axes[::-1]).squeeze(), true.T)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("order", "<>")
def test_nifti_is_read_as_nibabel_reads_it(kind, order):
    values = np.stack([stack(GRAY, 5)] * 2).T / 7
    volume = kind(values, np.eye(4), kind.header_class(endianness=order), dtype="i2")
    volume.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"about it"))
    volume.to_filename("a.nii.gz")
    assert np.array_equal(thframe.read("a.nii.gz").pixels, nibabel.load("a.nii.gz").get_fdata())
    thframe.segment("a.nii.gz", "otsu").save("m.nii.gz")
    assert np.array_equal(nibabel.load("m.nii.gz").get_fdata(), values > 18)


def with_images(*images):
    with tifffile.TiffWriter("a.ome.tif") as file:
        for pixels, metadata in images:
            file.write(pixels, photometric="minisblack", metadata=metadata)
    return "a.ome.tif"


@pytest.mark.parametrize("step", [2, 3])
@pytest.mark.parametrize("is_calibrated", [False, True])
def test_an_overview_at_half_the_scale_is_passed_over(step, is_calibrated):
    sizes = [{"PhysicalSizeX": size} if is_calibrated else {} for size in (step, 1)]
    path = with_images((GRAY[::step, ::step], sizes[0]), (GRAY, sizes[1]))
    assert np.array_equal(thframe.read(path).pixels, GRAY)


@pytest.mark.parametrize(
    "images",
    [
        [(GRAY[:32, :48], {"PhysicalSizeX": 1}), (GRAY, {"PhysicalSizeX": 1})],
        [(GRAY[::-2, ::2].T.reshape(32, 48), {}), (GRAY, {})],
        [(GRAY, {"PhysicalSizeX": size}) for size in (8, 1)],
        [(stack(GRAY, 2), {"axes": "CYX", "Channel": {"Name": [*n]}}) for n in ("AB", "BA")],
    ],
)
def test_images_of_other_fields_scales_or_channels_are_no_stack(images):
    with pytest.raises(thframe.InputError, match="name one"):
        thframe.read(with_images(*images))
    assert thframe.read("a.ome.tif#1").shape == GRAY.shape


def test_a_dicom_that_is_presented_inverted():
    dicom("a.dcm", GRAY, PresentationLUTShape="INVERSE")
    assert np.array_equal(thframe.segment("a.dcm", "otsu", foreground="dark").mask, TRUE)
