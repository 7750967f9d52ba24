"""How large a pixel is, and where a mask lies."""

from pathlib import Path
from types import SimpleNamespace

import nibabel
import numpy as np
import PIL.Image
import pytest
import rasterio
import SimpleITK
import tifffile
import zarr
from files.containers import dicom
from files.forms import GRAY, RGB, TRUE, stack
from hypothesis import given
from hypothesis import strategies as st
from rasterio.transform import Affine

import thframe

pytestmark = pytest.mark.usefixtures("here")
PLACE = Affine(10, 0, 5e5, 0, -20, 4e6)
UNKNOWN = ("", {})


def size_of(path):
    """Return the unit and the spacing, if that is a length."""
    geometry = thframe.read(path).geometry
    return geometry.unit, pytest.approx(dict(geometry.spacing) if geometry.unit else {}, rel=1e-7)


def tag(code, text):
    return {"resolution": (64, 64), "extratags": [(code, "s", 0, text.encode("cp1252"), True)]}


def imagej(per_unit, **about):
    return {"imagej": True, "resolution": (per_unit, per_unit), "metadata": about}


def square(size, unit="um"):
    return unit, {"Y": size, "X": size}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (tag(34682, "[Scan]\nPixelWidth=2e-006\nPixelHeight=3e-006"), ("um", {"Y": 3, "X": 2})),
        (tag(34680, "[Scan]\nPixelWidth=2e-009"), square(0.002)),
        (tag(34682, "[IRBeam]\nHFW=0.096"), square(1000)),
        (tag(34682, "[Scan]\nPixelWidth=2e-006\n[Image]\nResolutionX=1536"), UNKNOWN),  # resized
        (tag(34682, "[Scan]\nPixelWidth=n/a") | {"resolutionunit": 3}, UNKNOWN),
        (tag(34118, "0\r\n0\r\n0\r\n9.6e-08\r\n"), square(1.024)),
        (tag(34118, "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 2.5 µm\r\n"), square(2.5)),
        (tag(34118, "AP_PIXEL_SIZE\r\nPixel Size = 96 nm\r\n"), square(1.024)),
        (
            {
                "extratags": [(65003 + n, "s", 0, "nm") for n in (0, 1)]
                + [(65009 + n, "d", 1, 3.0 + n) for n in (0, 1)]
            },
            ("nm", {"X": 3, "Y": 4}),
        ),
        (
            {"description": "Aperio Image\n96x64|MPP = 0,499|Left = 2", "metadata": None},
            square(0.499),
        ),
        ({"description": "Aperio Image\n96x64|AppMag = 20", "metadata": None}, UNKNOWN),
        ({"resolution": (2e4, 2e4), "resolutionunit": 3}, square(5e-5, "cm")),
        ({"resolution": (40, 40), "resolutionunit": 3}, square(0.025, "cm")),
        ({"resolution": (28.346, 28.346), "resolutionunit": 3}, UNKNOWN),  # 72 dpi
        ({"resolution": (118, 118), "resolutionunit": 3}, UNKNOWN),  # 300 dpi
        ({"resolution": (1, 1), "resolutionunit": 3}, UNKNOWN),
        ({"resolution": (64, 64), "resolutionunit": 2}, UNKNOWN),
        (imagej(4, unit="microns"), square(0.25)),
        (imagej(4, unit="\\u00C5"), square(0.025, "nm")),
        (imagej(4, unit="pixel"), UNKNOWN),
        (imagej(72, unit="inch"), UNKNOWN),
        (imagej(4, unit="inch"), square(0.25, "in")),
        ({"description": "ImageJ=1.5\nunit=mm\n", "metadata": None}, square(1, "mm")),
        (
            imagej(4, unit="um", yunit="mm", zunit="nm", spacing=300),
            ("um", {"Z": 0.3, "Y": 250, "X": 0.25}),
        ),
        (
            {
                "ome": True,
                "metadata": {"PhysicalSizeX": 5, "PhysicalSizeXUnit": "nm", "PhysicalSizeZ": 2},
            },
            ("nm", {"Z": 2000, "X": 5}),
        ),
        ({"ome": True, "metadata": {"PhysicalSizeX": 1, "PhysicalSizeXUnit": "pixel"}}, UNKNOWN),
    ],
)
def test_a_tiffs_pixel_size_is_read_and_given_to_its_mask(options, expected):
    tifffile.imwrite("a.tif", GRAY, **options)
    assert size_of("a.tif") == expected
    if "Y" in expected[1] or expected == UNKNOWN:
        thframe.segment("a.tif", "otsu").save("mask.tif")
        assert size_of("mask.tif") == expected


def test_a_rotated_tiff_exchanges_its_sizes():
    options = imagej(4, unit="um") | {"resolution": (4, 2), "extratags": [(274, "H", 1, 6)]}
    tifffile.imwrite("a.tif", GRAY, **options)
    assert size_of("a.tif") == ("um", {"Y": 0.25, "X": 0.5})


def test_a_mask_that_imagej_cannot_hold_keeps_its_size():
    geometry = thframe.Geometry(spacing={"Y": 2, "X": 4}, unit="µm")
    image = thframe.Image(np.tile(GRAY, (2, 2, 1, 1)), "ZTYX", geometry=geometry)
    thframe.segment(image, "otsu").save("mask.tif")
    assert size_of("mask.tif") == ("cm", {"Y": 2e-4, "X": 4e-4})


@given(st.dictionaries(st.sampled_from("ZYX"), st.sampled_from(["nm", "Micron", "meters", "?"])))
def test_all_axes_come_in_one_unit(units):
    metres = {"nm": 1e-9, "Micron": 1e-6, "meters": 1, "um": 1e-6, "m": 1}
    geometry = thframe.Geometry.of_lengths({axis: (3, unit) for axis, unit in units.items()})
    assert bool(geometry.unit) == (units.get("X") in metres)
    if geometry.unit:
        known = {axis: 3 * metres[unit] for axis, unit in units.items() if unit in metres}
        found = {axis: size * metres[geometry.unit] for axis, size in geometry.spacing.items()}
        assert found == pytest.approx(known, rel=1e-9, abs=0)


def test_ome_zarr_axes_in_different_units():
    axes = [{"name": "z", "unit": "micrometer"}, *({"name": a, "unit": "nanometer"} for a in "yx")]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [2, 5, 6]}]}
    group = zarr.create_group(
        "a", attributes={"multiscales": [{"axes": axes, "datasets": [level]}]}
    )
    group.create_array("0", data=stack(GRAY, 2))
    assert size_of("a") == ("nm", {"Z": 2000, "Y": 5, "X": 6})


@pytest.mark.parametrize("version", ["1.0", "1.1"])
@pytest.mark.parametrize("place", [PLACE, PLACE @ Affine.rotation(30) @ Affine.shear(20)])
@pytest.mark.parametrize(
    "crs",
    [
        *("EPSG:32633", "ESRI:54009", "EPSG:2263", "EPSG:4326", "+proj=geos +h=35786023"),
        *(f"+proj=laea +lat_0=40 +{unit}" for unit in ("units=km", "units=us-ft", "to_meter=7")),
    ],
)
def test_a_map_is_measured_and_overlaid_as_gdal_does(crs, place, version):
    with rasterio.open(
        "a.tif", "w", "GTiff", 96, 64, 1, crs, place, "uint8", geotiff_version=version
    ) as f:
        f.write(GRAY, 1)
    made = thframe.segment("a.tif", "otsu")
    made.save("mask.tif")
    with rasterio.open("a.tif") as source, rasterio.open("mask.tif") as mask:
        assert (mask.crs, mask.transform) == (source.crs, source.transform)
        geometry = thframe.read("a.tif").geometry
        if source.crs.is_geographic:
            assert not geometry.unit
        else:
            area = abs(place.determinant) * source.crs.linear_units_factor[1] ** 2
            assert np.prod([*geometry.in_unit("m").spacing.values()]) == pytest.approx(area, 1e-9)


def test_codes_taken_for_metres_are():
    from thframe.formats.georeferencing import _IN_METRES

    assert {rasterio.CRS.from_epsg(code).linear_units for code in _IN_METRES} == {"metre"}


@pytest.mark.parametrize(
    ("name", "world"), [("a.png", "a.pgw"), ("a.tif", "a.tfw"), ("a.jpg", "a.wld")]
)
def test_a_world_file_places_the_mask(run, name, world):
    PIL.Image.fromarray(GRAY).save(name)
    Path(world).write_text("2.0\r\n0.1\r\n0.3\r\n-2.5\r\n1000.0\r\n5000.0\r\n")
    (record,) = run(".", "-o", "out")
    with rasterio.open(name) as source, rasterio.open(record["outputs"][0]) as mask:
        assert not source.transform.is_identity
        assert mask.transform.almost_equals(source.transform)
    Path(world).write_text("2.0\n")
    assert "not six numbers" in run(".", "-o", "out", status=1)[0]["error"]


def assert_overlays_in_itk(source):
    made = thframe.segment(source, "otsu")
    made.save("mask.nii.gz")
    reference, mask = SimpleITK.ReadImage(source), SimpleITK.ReadImage("mask.nii.gz")
    mask = mask[:, :, 0] if reference.GetDimension() == 2 else mask
    laid = SimpleITK.Resample(mask, reference, interpolator=SimpleITK.sitkNearestNeighbor)
    assert np.array_equal(SimpleITK.GetArrayFromImage(laid).squeeze(), TRUE)


@pytest.mark.parametrize(
    "options",
    [{}, {"dpi": (300, 100)}, {"resolution": 500, "resolution_unit": 3}],
)
def test_a_pictures_nifti_mask_overlays_it(options):
    PIL.Image.fromarray(RGB).save("a.tif", **options)
    assert_overlays_in_itk("a.tif")


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"PixelSpacing": [0.5, 0.25]},
        {"PixelSpacing": [0, 0], "ImagePositionPatient": [1, 2, 30]},
        {"PixelSpacing": [2, 3], "ImagePositionPatient": [9, 20, 3], "SliceThickness": 0}
        | {"ImageOrientationPatient": [0, 0.6, 0.8, -1, 0, 0]},
    ],
)
def test_a_dicoms_mask_overlays_it(attributes):
    dicom("a.dcm", GRAY, **attributes)
    assert_overlays_in_itk("a.dcm")
    y, x = attributes.get("PixelSpacing", (0, 0))
    thframe.segment("a.dcm", "otsu").save("mask.tif")
    for path in ("a.dcm", "mask.tif"):
        assert size_of(path) == (("mm", {"Y": y, "X": x}) if x else UNKNOWN)


def test_an_ultrasound_scale_measures_and_leaves_the_mask_in_place():
    import pydicom

    regions = [pydicom.Dataset(), pydicom.Dataset()]
    for region, unit in zip(regions, (3, 4), strict=True):  # centimetres, and a graph's seconds
        region.PhysicalUnitsXDirection, region.PhysicalUnitsYDirection = unit, 3
        region.PhysicalDeltaX, region.PhysicalDeltaY = 0.01 * unit, 0.02
    kind = pydicom.uid.UltrasoundImageStorage
    dicom("a.dcm", GRAY, SequenceOfUltrasoundRegions=regions, SOPClassUID=kind)
    assert size_of("a.dcm") == ("mm", {"Y": 0.2, "X": 0.3})
    assert_overlays_in_itk("a.dcm")
    assert size_of("mask.nii.gz") == UNKNOWN


def test_a_nifti_without_a_position_or_a_spacing():
    volume = nibabel.Nifti1Image(GRAY.T[..., None], None)
    volume.header.set_xyzt_units("mm")
    volume.header["pixdim"][1:4] = 2, 3, 0
    volume.to_filename("a.nii")
    assert size_of("a.nii") == ("mm", {"X": 2, "Y": 3})
    assert_overlays_in_itk("a.nii")


@pytest.mark.parametrize(("pixels", "name"), [(GRAY, "m.png"), (stack(GRAY, 5), "m.tif")])
def test_a_niftis_mask_has_rows_along_x_in_other_formats(pixels, name):
    nibabel.Nifti1Image(pixels.T, np.eye(4)).to_filename("a.nii")
    thframe.segment("a.nii", "otsu").save(name)
    source, mask = (SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(p)) for p in ("a.nii", name))
    assert np.array_equal(mask > 0, source > 128)


def test_an_lsm_has_its_voxel_size():
    info = np.zeros((), tifffile.TIFF.CZ_LSMINFO)
    info["MagicNumber"], info["StructureSize"] = 67127628, info.nbytes
    for axis, size, metres in zip("XYZ", (96, 64, 1), (2e-7, 3e-7, 1e-6), strict=True):
        info[f"Dimension{axis}"], info[f"VoxelSize{axis}"] = size, metres
    info["DimensionChannels"] = info["DimensionTime"] = 1
    with tifffile.TiffWriter("a.lsm") as file:
        file.write(GRAY, metadata=None, extratags=[(34412, "B", info.nbytes, info.tobytes())])
        file.write(RGB[::2, ::2], metadata=None, subfiletype=1)
    assert size_of("a.lsm") == ("um", {"Z": 1, "Y": 0.3, "X": 0.2})


@pytest.mark.parametrize(("metres", "expected"), [(2e-6, square(2)), (1, UNKNOWN)])
def test_an_olympus_pixel_size(metres, expected):
    from thframe.formats.electron_microscopes import microscope_geometry

    found = {33560: {"pixelsizex": metres, "pixelsizey": metres}}
    geometry = microscope_geometry(SimpleNamespace(tags=SimpleNamespace(valueof=found.get)))
    assert (geometry.unit, geometry.spacing) == expected


def test_a_mask_too_wide_for_nifti_1():
    thframe.segment(np.tile(GRAY[20:22], 400), "otsu").save("m.nii.gz")
    assert np.array_equal(nibabel.load("m.nii.gz").dataobj[..., 0].T, np.tile(TRUE[20:22], 400))


@pytest.mark.parametrize(
    ("crs", "unit"), [("EPSG:6339+5703", "m"), ('LOCAL_CS["mine",UNIT["metre",1]]', "m")]
)
def test_the_unit_of_a_compound_or_a_local_system(crs, unit):
    with rasterio.open("a.tif", "w", "GTiff", 96, 64, 1, crs, PLACE, "uint8") as file:
        file.write(GRAY, 1)
    assert size_of("a.tif") == (unit, {"Y": 20, "X": 10})


@pytest.mark.parametrize(("crs", "unit"), [("EPSG:32633", "m"), ("EPSG:4326", "")])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a.png", {}), ("a.jpg", {}), ("a.jp2", {}), ("a.tif", {"profile": "BASELINE"})],
)
def test_a_position_in_a_sidecar_or_a_box_reaches_the_mask(run, name, options, crs, unit):
    place = PLACE if unit else Affine(0.1, 0, 7, 0, -0.2, 50)
    with rasterio.open(name, "w", None, 96, 64, 1, crs, place, "uint8", **options) as file:
        file.write(GRAY, 1)
    (record,) = run(".", "-o", "out")
    with rasterio.open(record["outputs"][0]) as mask:
        assert mask.crs == crs and mask.transform.almost_equals(place)
    assert size_of(name)[0] == unit


def spacing_in_itk(path):
    return pytest.approx(SimpleITK.ReadImage(path).GetSpacing()[:2], rel=1e-5)


@pytest.mark.parametrize("suffix", ["png", "nii.gz"])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_a_pictures_mask_has_its_spacing_in_itk(name, suffix):
    image = SimpleITK.GetImageFromArray(GRAY)
    image.SetSpacing((0.254, 0.127))
    SimpleITK.WriteImage(image, name)
    thframe.segment(name, "otsu").save(f"mask.{suffix}")
    assert spacing_in_itk(f"mask.{suffix}") == (0.254, 0.127)


def test_a_size_that_the_tags_have_too_stays_in_them():
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25}
    tifffile.imwrite("a.ome.tif", GRAY, resolution=(2e4, 4e4), resolutionunit=3, metadata=sizes)
    thframe.segment("a.ome.tif", "otsu").save("mask.tif")
    assert spacing_in_itk("mask.tif") == spacing_in_itk("a.ome.tif").expected
    assert size_of("mask.tif") == ("cm", {"X": 5e-5, "Y": 2.5e-5})


def test_a_zeiss_size_in_picometres():
    stated = "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 320 pm\r\n"
    tifffile.imwrite("a.tif", GRAY, extratags=[(34118, "s", 0, stated, True)])
    assert size_of("a.tif") == ("um", {"Y": 3.2e-4, "X": 3.2e-4})
