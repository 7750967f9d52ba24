"""Finished runs on disk, so that a killed experiment goes on where it stopped.

One JSON object a line: first `{"format": 1}`, then `{"key": ..., "runs": [...]}`. Lines are only
ever appended, so a kill can tear the last one and nothing else.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from thframe.core.errors import OutputError
from thframe.experiment.record import Record
from thframe.io.atomic import whole_file

FORMAT = 1
NAME = "journal.jsonl"


class Journal:
    def __init__(self, folder: Path) -> None:
        self.path = folder / NAME

    def open(self, keys: Collection[str]) -> dict[str, list[Record]]:
        """Start the file if it is missing, and return the runs stored under some keys."""
        if not self.path.exists():
            with whole_file(self.path) as partial:
                partial.write_text(json.dumps({"format": FORMAT}), "ascii")
        stored: dict[str, list[Record]] = defaultdict(list)
        try:
            with self.path.open("rb") as file:
                self._check_format(file.readline())
                for line in file:
                    try:
                        entry = json.loads(line)
                        if entry["key"] in keys:
                            stored[entry["key"]] += [Record(**run) for run in entry["runs"]]
                    except (ValueError, LookupError, TypeError):
                        continue  # torn, so its runs are done again
        except OSError as error:
            raise OutputError(f"{self.path} cannot be read: {error.strerror}") from error
        return stored

    def append(self, finished: Iterable[tuple[str, Sequence[Record]]]) -> None:
        """Store runs, but for those that failed: the next attempt may fare better."""
        entries = (
            {"key": key, "runs": [record._asdict() for record in records if not record.failed]}
            for key, records in finished
        )
        # The line break comes first, to part these from a torn line.
        text = "".join(f"\n{json.dumps(entry)}" for entry in entries if entry["runs"])
        try:
            with self.path.open("ab") as file:
                file.write(text.encode())
        except OSError as error:
            raise OutputError(f"{self.path} cannot be written: {error.strerror}") from error

    def _check_format(self, header: bytes) -> None:
        try:
            version = int(json.loads(header)["format"])
        except (ValueError, LookupError, TypeError):
            cure = "move it away, or choose another folder"
            raise OutputError(f"{self.path} is not thframe's journal; {cure}") from None
        if version > FORMAT:
            raise OutputError(
                f"{self.path} has format {version}, from a later thframe; "
                "upgrade, or choose another folder"
            )
