"""The page holds its data as JSON, and its script shows a few images at a time."""

import base64
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import attrs

from thframe import __version__
from thframe.batch.job import Record
from thframe.batch.names import REPORT
from thframe.batch.report.cards import Card, cards_of
from thframe.batch.report.unusual import add_doubts
from thframe.batch.stored import Stored
from thframe.batch.totals import BINS_PER_OCTAVE
from thframe.io.atomic import writing
from thframe.outputs.digests import content_digest
from thframe.outputs.folder import OutputFolder

#: Of all the overlays in the page. The others are linked.
PICTURE_BYTES = 24 << 20
GOLDEN = (5**0.5 - 1) / 2


def write_report(
    folder: OutputFolder, results: Mapping[str, Stored], failures: Sequence[Record], keep_old: bool
) -> None:
    cards = [*cards_of(results, failures)]
    add_doubts(cards)
    cards.sort(key=lambda card: (not card.error, -len(card.doubts)))
    pictures = _pictures(folder, cards)
    data = {
        "title": Path(os.path.realpath(folder.path)).name,
        "version": __version__,
        "binsPerOctave": BINS_PER_OCTAVE,
        "cards": [_as_data(card, pictures.get(n)) for n, card in enumerate(cards)],
    }
    with writing(folder.path / REPORT):
        (staged := folder.stage()).write_bytes(_html(data).encode())
    folder.publish({REPORT: staged}, keep_old, reports={REPORT: content_digest(staged)})


def _pictures(folder: OutputFolder, cards: list[Card]) -> dict[int, str]:
    """Return the overlays that fit: first those in doubt, and then evenly spread ones."""
    pictures, room = {}, PICTURE_BYTES
    for n in sorted(
        range(len(cards)), key=lambda n: (0, n) if cards[n].doubts else (1, n * GOLDEN % 1)
    ):
        if room > 0 and (name := cards[n].overlay):
            try:
                jpeg = (folder.path / name).read_bytes()
            except OSError:
                cards[n].overlay = None
                continue
            pictures[n] = base64.b64encode(jpeg).decode()
            room -= len(jpeg)
    return pictures


def _as_data(card: Card, picture: str | None) -> dict[str, Any]:
    link = card.overlay and f"./{quote(os.fsencode(card.overlay))}"
    data = attrs.asdict(card, recurse=False) | {"overlay": link, "picture": picture, "peers": None}
    return {key: value for key, value in data.items() if value is not None}


def _html(data: dict[str, Any]) -> str:
    page, script = (Path(__file__).with_suffix(s).read_text("utf-8") for s in (".html", ".js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")  # so no tag can end
    return page.replace("$DIGEST", digest).replace("$SCRIPT", script).replace("$DATA", text)
