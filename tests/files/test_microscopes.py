"""CZI, ND2 and LIF."""

from pathlib import Path

import numpy as np
import pytest
from files.containers import write_czi, write_lif, write_nd2
from files.forms import GRAY, GRAY16, RGB, TRUE, stack

import thframe
import thframe.testing
from thframe.io.detection import reader_of
from thframe.io.reading import open_file

pytestmark = pytest.mark.usefixtures("here")
TWO = np.stack([stack(GRAY16, 4), stack(GRAY16, 4)[:, ::-1] // 50], axis=-1)  # ZYXC
SETTINGS = (
    '<Attachment><ATLConfocalSettingDefinition><Detector Channel="1" IsActive="1"/>'
    '<Detector Channel="2" IsActive="0"/><Detector Channel="3" IsActive="1"/>'
    '<MultiBand Channel="1" DyeName="Leica/DAPI"/><MultiBand Channel="2" DyeName="Cy3"/>'
    '<MultiBand Channel="3" DyeName="GFP"/></ATLConfocalSettingDefinition></Attachment>'
)


def two_channels(path):
    if path.suffix == ".czi":
        planes = [(TWO[z, ..., c], {"plane": {"Z": z, "C": c}}) for z, c in np.ndindex(4, 2)]
        scales = {"scale_x": 5e-7, "scale_y": 5e-7, "scale_z": 2e-6}
        write_czi(path, planes, channel_names={0: "DAPI", 1: "GFP"}, **scales)
    elif path.suffix == ".nd2":
        write_nd2(path, TWO, ["DAPI", "GFP"])
    else:
        write_lif(path, [("cells", "ZCYX", np.moveaxis(TWO, -1, 1))], settings=SETTINGS)


@pytest.mark.parametrize("name", ["a.czi", "a.nd2", "a.lif"])
def test_channels_and_pixel_size(run, name):
    two_channels(path := Path(name))
    image = thframe.read(path)
    assert (image.axes, image.channel_names) == ("ZYXC", ("DAPI", "GFP"))
    assert np.array_equal(image.pixels, TWO)
    thframe.testing.check(reader_of(path), path)
    (record,) = run(".", "--channel", "GFP", "-o", "out")
    mask = thframe.read(record["outputs"][0])
    assert np.array_equal(mask.pixels > 0, stack(TRUE, 4)[:, ::-1])
    for geometry in (image.geometry, mask.geometry):
        assert (geometry.unit, geometry.spacing) == ("um", {"Z": 2, "Y": 0.5, "X": 0.5})


def test_colour_is_stored_blue_first_and_a_size_may_be_unknown():
    write_czi("a.czi", [(RGB[..., ::-1], {})])
    write_nd2(Path("a.nd2"), RGB[None, ..., ::-1], ["colour"], micrometres=0)
    write_lif(Path("a.lif"), [("a", "YXC", RGB[..., ::-1])], metres=0, tags=(3, 2, 1))
    for name in ("a.czi", "a.nd2", "a.lif"):
        image = thframe.read(name)
        assert (image.axes, image.geometry.unit) == ("YXS", ""), name
        assert np.array_equal(image.pixels, RGB), name


def test_the_gaps_of_a_mosaic_do_not_count():
    write_czi("a.czi", [(GRAY, {"location": (-50, 10)}), (GRAY, {"location": (46, 74)})])
    image = thframe.read("a.czi")
    assert np.array_equal(image.valid, np.kron(np.eye(2), np.ones((64, 96))))
    assert np.array_equal(image.pixels[64:, 96:], GRAY)
    assert open_file("a.czi").window((slice(60, 70), slice(90, 100))).valid.sum() == 4 * 6 + 6 * 4


@pytest.mark.parametrize("name", ["a.czi", "a.lif"])
def test_a_batch_takes_every_image_of_a_project(run, name, caplog):
    images = [GRAY[::4, ::4], GRAY, GRAY[:40]]
    if name == "a.czi":
        write_czi(name, [(p, {"scene": n, "location": (9 * n, 0)}) for n, p in enumerate(images)])
    else:
        write_lif(Path(name), [(f"image {n}", "YX", p) for n, p in enumerate(images)])
    for record, pixels in zip(run(name, "-o", "out"), images, strict=True):
        assert np.array_equal(thframe.read(record["outputs"][0]).pixels > 0, pixels > 128)
    assert np.array_equal(thframe.read(name).pixels, GRAY)  # the first that is no overview
    assert f"this is {name}#1" in caplog.text
    experiment = thframe.load_experiment({"data": [{"images": name}], "recipes": ["otsu"]})
    assert experiment.runs == 3


def test_a_vertical_scan_has_planes_too():
    write_lif(Path("a.lif"), [("xzy", "YCZX", np.moveaxis(TWO, -1, 1))])
    image = thframe.read("a.lif")
    assert (image.axes, image.channel_names) == ("ZYXC", ("Green", "Red"))
    assert image.geometry.spacing == {"Z": 0.5, "Y": 2, "X": 0.5}


def test_an_acquisition_that_was_stopped_has_no_blank_planes():
    write_nd2(Path("a.nd2"), TWO, ["DAPI", "GFP"], planned=9)
    assert np.array_equal(thframe.read("a.nd2").pixels, TWO)


def test_an_old_nd2_is_not_taken_for_a_picture():
    import imagecodecs

    Path("a.nd2").write_bytes(imagecodecs.jpeg2k_encode(GRAY))
    with pytest.raises(thframe.InputError, match=r"a\.nd2"):
        thframe.read("a.nd2")


def test_planes_that_a_channel_skipped_do_not_count():
    places = [{"Z": 0, "C": 0}, {"Z": 1, "C": 0}, {"Z": 1, "C": 1}]
    write_czi("a.czi", [(GRAY, {"plane": place}) for place in places])
    assert thframe.segment("a.czi", "otsu", channel=0).mask.sum() == 2 * TRUE.sum()
    made = thframe.segment("a.czi", "otsu", channel=1)
    assert (sum(made.counts), made.mask[1].sum()) == (TRUE.size, TRUE.sum())


def test_widefield_channels_have_the_users_names():
    settings = (
        '<WideFieldChannelInfo UserDefName="nuclei"/><WideFieldChannelInfo UserDefName="BF"/>'
    )
    write_lif(Path("a.lif"), [("a", "YXC", TWO[0])], settings=settings)
    image = thframe.read("a.lif")
    assert (image.axes, image.channel_names) == ("YXC", ("nuclei", "BF"))
