"""Leica LIF projects."""

from pathlib import Path
from typing import Any

from thframe.core.errors import InputError
from thframe.core.geometry import Geometry
from thframe.core.raster import Raster
from thframe.core.read_errors import extra
from thframe.formats.claimed_size import inflated
from thframe.formats.lazy_array import LazyArray
from thframe.formats.mapped import MappedArray

_LETTERS = {"λ": "E", "Λ": "W"}  # the wavelengths of emission and of excitation
_DIMENSIONS = "Data/Image/ImageDescription/Dimensions/DimensionDescription"
_CHANNELS = "Data/Image/ImageDescription/Channels/ChannelDescription"


def read(path: Path) -> list[Raster]:
    with extra("liffile", "lif").LifFile(path) as file:
        images = [i for i in file.images if not i.is_flim and "X" in i.sizes and len(i.sizes) > 1]
        return [_raster(image, path) for image in images]


def _raster(image: Any, path: Path) -> Raster:
    sizes, element = image.sizes, image.xml_element
    if ("S" in sizes and "C" in sizes) or any(len(axis) > 1 for axis in sizes):
        raise InputError(f"{image.path} has channels within channels; export it as TIFF")
    axes = "".join(_LETTERS.get(axis, axis) for axis in sizes)
    spacing = {
        "XYZ"[int(d.get("DimID")) - 1]: float(d.get("Length")) / (count - 1)  # centre to centre
        for d in element.iterfind(_DIMENSIONS)
        if d.get("DimID") in ("1", "2", "3")
        and d.get("Unit") == "m"
        and (count := int(d.get("NumberOfElements"))) > 1
    }
    # The planes of a vertical scan span X and Z. Like Fiji, call their rows Y.
    if axes.replace("S", "").replace("C", "").endswith("ZX"):
        exchange = str.maketrans("YZ", "ZY")
        axes, spacing = (
            axes.translate(exchange),
            {a.translate(exchange): v for a, v in spacing.items()},
        )
    tags = [channel.get("ChannelTag") for channel in _channels(element)]
    if sorted(tags) != ["1", "2", "3"]:  # which mark red, green and blue
        axes = axes.replace("S", "C")
    return Raster(
        _array(image, path, is_reversed=axes[-1] == "S" and tags[0] == "3"),
        axes,
        Geometry(spacing=spacing, unit="m").in_unit("um"),
        _channel_names(element, image.shape[axes.index("C")]) if "C" in axes else (),
        image.path,
    )


def _array(image: Any, path: Path, is_reversed: bool) -> Any:
    block = image.memory_block
    if image.nbytes > block.size:
        raise inflated(image.shape)
    if image.nbytes < block.size:  # its rows are padded
        return image.asarray()
    with path.open("rb") as file:
        stored = MappedArray(file, block.offset, image.shape, image.dtype)
    if not is_reversed:
        return stored
    return LazyArray(
        stored.shape, stored.dtype, lambda w: stored[w[:-1]][..., ::-1][..., w[-1]], None
    )


def _channels(element: Any) -> list[Any]:
    return sorted(element.iterfind(_CHANNELS), key=lambda channel: int(channel.get("BytesInc")))


def _channel_names(element: Any, count: int) -> list[str]:
    """Return the dyes or the user's names if each channel has one, and else the display colours."""
    channels = _channels(element)
    properties = [c.findtext("ChannelProperty[Key='DyeName']/Value") for c in channels]
    widefield = [c.get("UserDefName") for c in element.iterfind("Data//WideFieldChannelInfo")]
    sequence = "Data//LDM_Block_Sequential_List/ATLConfocalSettingDefinition"
    scans = element.findall(sequence) or element.findall("Data//ATLConfocalSettingDefinition")[:1]
    confocal = [
        next((b.get("DyeName") for b in scan.iter("MultiBand") if b.get("Channel") == number), "")
        for scan in scans
        for number in (d.get("Channel") for d in scan.iter("Detector") if d.get("IsActive") == "1")
    ]
    for given in (properties, confocal, widefield[:count], [c.get("LUTName") for c in channels]):
        names = [(name or "").removeprefix("Leica/") for name in given]
        if all(names) and len(set(names)) == len(names) == count:
            return names
    return []
