"""Finding transcripts, and telling which CLI wrote each."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

from . import claude, codex
from .records import Json, Reading, Timed


class Format(Protocol):
    """A module that reads one CLI's transcripts."""

    def folders(self) -> list[Path]: ...
    def cwd_of(self, record: Json) -> object: ...
    def subagent_files(self, path: Path) -> list[Path]: ...
    def events(self, path: Path, reading: Reading) -> Iterator[Timed]: ...


FORMATS: dict[str, Format] = {"claude": claude, "codex": codex}
_OPENING_RECORDS = 200


@dataclass(frozen=True, slots=True)
class Transcript:
    path: Path
    cli: str
    cwd: Path
    changed: float
    size: int
    """In bytes, with its subagents' files."""

    def events(self, reading: Reading) -> Iterator[Timed]:
        reading.time = self.changed
        return FORMATS[self.cli].events(self.path, reading)


def usual_places() -> list[Path]:
    return [folder for each in FORMATS.values() for folder in each.folders()]


def find(places: Iterable[Path], since: float = 0) -> tuple[list[Transcript], int]:
    """The transcripts changed since a time, newest first; and how many other `.jsonl` files there were."""
    found, others = [], 0
    for path in dict.fromkeys(path for place in places for path in _files(place.absolute())):
        with suppress(OSError):
            if path.is_file() and path.stat().st_mtime >= since:
                transcript = _identify(path)
                found += [transcript] if transcript else []
                others += not transcript
    return sorted(found, key=lambda transcript: -transcript.changed), others


def _files(place: Path) -> Iterator[Path]:
    if not place.is_dir():
        yield place
    for folder, inside, names in os.walk(place):
        inside[:] = [name for name in inside if f"{name}.jsonl" not in names]  # those go with their conversation
        yield from (Path(folder, name) for name in names if name.endswith(".jsonl"))


def _identify(path: Path) -> Transcript | None:
    for record in islice(Reading().records(path), _OPENING_RECORDS):
        for cli, each in FORMATS.items():
            if isinstance(cwd := each.cwd_of(record), str) and cwd.isprintable():
                size = sum(file.stat().st_size for file in [path, *each.subagent_files(path)])
                return Transcript(path, cli, Path(cwd), path.stat().st_mtime, size)
    return None
