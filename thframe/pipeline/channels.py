"""The raw values in which objects are measured."""

from functools import partial
from typing import TYPE_CHECKING

from thframe.core.errors import InputError
from thframe.core.image import COLOURS, Image, computed_channel
from thframe.core.source import Source
from thframe.core.tiled import Tiled

if TYPE_CHECKING:
    from thframe.pipeline.segmentation import Segmentation


def measured_source(segmentation: "Segmentation") -> Source:
    """Return the input or, if its channels are not colours, the gray that the recipe made."""
    header = segmentation.source.header
    if header.axes[-1] != "C" or header.pixels.shape[-1] == 1:
        return segmentation.source
    return segmentation.layers.prepared.replace(geometry=header.geometry)


def with_all_channels(source: Source) -> Source:
    """Return the input with the channels that were passed over when it was opened."""
    every = source.all_channels() if source.all_channels else source
    if every.shape != source.shape:
        raise InputError("the file has changed since it was segmented; segment it again")
    return every


def channel_names(header: Image) -> list[str]:
    """Return a name for each channel, or none if the image is gray."""
    count = header.pixels.shape[-1] if header.has_channels else 1
    numbered = [f"channel{n}" for n in range(count) if count > 1]
    return list(header.channel_names or (COLOURS if header.axes[-1] == "S" else numbered))


def raw_values(segmentation: "Segmentation", channel: int | str | None = None) -> Tiled:
    """Return a channel's values, by default those of the column `mean`, with NaN if left out."""
    if channel is None:
        return measured_source(segmentation).gray().values
    every = with_all_channels(segmentation.source)
    if conversion := computed_channel(every.header, channel):
        from thframe.steps.channels import with_conversion

        return with_conversion(every, conversion).gray().values
    if channel in (names := channel_names(every.header)):
        channel = names.index(channel)
    return every.map(partial(Image.channel, which=channel)).values
