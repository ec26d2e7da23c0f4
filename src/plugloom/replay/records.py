"""JSON lines of any size, read one at a time. What is damaged is counted and skipped."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from plugloom.model.events import Event

Json = dict[str, Any]
Timed = tuple[float, Event]
"""An event, and when it happened."""

LONGEST_LINE = 32 << 20
_LATEST = 1e11  # any later time could not be shown as a date


@dataclass
class Reading:
    """Counts over all the files that it has read."""

    size: int = 0
    """In bytes."""
    damaged: int = 0
    unreadable: int = 0
    time: float = 0
    """Of the latest record that gave one."""

    def events(self, path: Path, decode: Callable[[Json], Iterable[Event | Timed]]) -> Iterator[Timed]:
        for record in self.records(path):
            with suppress(KeyError, TypeError, ValueError, OverflowError):
                self.time = min(max(0, datetime.fromisoformat(record["timestamp"]).timestamp()), _LATEST)
            time = self.time
            try:
                for event in decode(record):
                    yield event if isinstance(event, tuple) else (time, event)
            except (LookupError, TypeError, AttributeError, ValueError, RecursionError):  # JSON of another shape
                self.damaged += 1

    def records(self, path: Path) -> Iterator[Json]:
        try:
            with path.open("rb") as file:
                for line in self._lines(file):
                    if isinstance(record := _parse(line), dict):
                        yield record
                    elif line.strip():
                        self.damaged += 1
        except OSError:
            self.unreadable += 1

    def _lines(self, file: BinaryIO) -> Iterator[bytes]:
        too_long = False
        while line := file.readline(LONGEST_LINE):
            self.size += len(line)
            cut = len(line) == LONGEST_LINE and not line.endswith(b"\n")
            if not too_long and not cut:
                yield line
            self.damaged += cut and not too_long
            too_long = cut


def _parse(line: bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        # JavaScript writes half a surrogate pair where it cuts a text, and orjson refuses that, as it does a BOM.
        with suppress(ValueError, RecursionError):
            return json.loads(line)
    return None
