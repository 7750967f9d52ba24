"""What the page says of each image, or of each of its channels."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import attrs

from thframe.batch.job import Record
from thframe.batch.stored import Channel, Stored, by_channel, in_order
from thframe.batch.totals import Figures
from thframe.outputs.folder import MARK


@attrs.define
class Card:
    """Of a time-lapse, `count` is the sum over its frames and `fraction` their mean.

    Attributes:
        peers: The same for all images that are to be compared with each other.
        doubts: Why the image should be looked at first, if it should.
    """

    input: str
    channel: str = ""
    error: str | None = None
    columns: dict[str, str] = attrs.field(factory=dict)
    peers: tuple[str, str] = ("", "")
    count: float | None = None
    fraction: float | None = None
    threshold: float | None = None
    units: str = ""
    side: str = ""
    notes: list[str] = attrs.field(factory=list)
    doubts: list[str] = attrs.field(factory=list)
    figures: Figures = attrs.field(factory=Figures)
    overlay: str | None = None


def cards_of(results: Mapping[str, Stored], failures: Sequence[Record]) -> Iterator[Card]:
    """`failures` are those of this run that left an earlier result in place."""
    for record in failures:
        yield Card(record["input"], error=record["error"], notes=["its earlier result is kept"])
    for name, stored in in_order(results):
        for channel in by_channel(stored):
            yield _card(name, stored, channel)


def _card(name: str, stored: Stored, channel: Channel) -> Card:
    records, first = channel.records, channel.records[0]
    card = Card(first["input"], channel.name, first["error"] or None, stored["columns"])
    if card.error:
        return card
    card.peers, card.figures = (stored["settings"], channel.name), channel.figures
    card.units, card.notes = first["units"], [*filter(None, first["notes"])]
    if counts := _numbers([record.get("count") for record in records]):
        card.count = card.figures.get("count", sum(counts))
    areas = _numbers([record.get("area") for record in records])
    if "counts" not in card.figures and 1 < len(counts) == len(areas) == len(records):
        step = "frame" if "frame" in first else "slice"
        curves = Figures(counts=[*map(int, counts)], areas=areas, area_unit="px", step=step)
        card.figures = card.figures | curves
    if fractions := _numbers([record.get("foreground_fraction") for record in records]):
        card.fraction = statistics.fmean(fractions)
    if cuts := _numbers([r["thresholds"][-1] for r in records if r["thresholds"]]):
        card.threshold, card.side = statistics.median(cuts), first["foreground"]
    if odd := [record for record in records if record["status"] != "ok"]:
        among = f" (in {len(odd)} of {len(records)} planes or frames)" * (len(records) > 1)
        card.doubts.append(f"{odd[0]['status']}: {odd[0]['reason']}{among}")
    if ending := channel.ending("overlay.jpg"):
        card.overlay = f"{name}{MARK}{ending}"
    return card


def _numbers(cells: list[float | str | None]) -> list[float]:
    """Pass over what is no number. A result that was taken from a table holds text."""
    numbers = []
    for cell in cells:
        with suppress(TypeError, ValueError):
            numbers.append(float(cell))  # type: ignore[arg-type]
    return [*filter(math.isfinite, numbers)]
