"""A CLI's stored conversations, as its adapter offers them to replay."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from plugloom.model.events import Event

from .records import OTHER_SHAPE, Json, Reader, Said, parse, time_of

Timed = tuple[float, Event]
"""An event, and when it happened."""

LONGEST_LINE = 32 << 20
_OPENING_RECORDS = 200


@dataclass(frozen=True, slots=True)
class Conversation:
    path: Path
    id: str
    cwd: Path
    changed: float
    size: int
    """In bytes, with its subagents."""


@dataclass
class Reading:
    """Reads files of any size a line at a time, and counts over all of them what it had to skip."""

    size: int = 0
    """In bytes."""
    damaged: int = 0
    unread_calls: int = 0
    unreadable_files: int = 0
    time: float = 0
    """Of the latest record that gave one."""

    def read(self, path: Path, reader: Reader) -> Iterator[tuple[float, Event | Said]]:
        for record in self.records(path):
            self.time = time = time_of(record) or self.time
            try:
                found = list(reader.read(record))
            except OTHER_SHAPE:
                self.damaged += 1
                continue
            yield from ((time, one) for one in found)
        self.unread_calls += reader.unread_calls

    def records(self, path: Path) -> Iterator[Json]:
        try:
            with path.open("rb") as file:
                for line in filter(bytes.strip, self._lines(file)):
                    try:
                        yield parse(line)
                    except OTHER_SHAPE:
                        self.damaged += 1
        except OSError:
            self.unreadable_files += 1

    def _lines(self, file: BinaryIO) -> Iterator[bytes]:
        in_long_line = False
        while line := file.readline(LONGEST_LINE):
            self.size += len(line)
            cut = len(line) == LONGEST_LINE and not line.endswith(b"\n")
            if not in_long_line and cut:
                self.damaged += 1
            elif not in_long_line:
                yield line
            in_long_line = cut


class History:
    def places(self) -> list[Path]:
        """The files and folders in which the CLI keeps its conversations."""
        raise NotImplementedError

    def conversations(self, file: Path) -> list[Conversation] | None:
        """Those that a file holds. None if this CLI has not written it."""
        raise NotImplementedError

    def events(self, conversation: Conversation, reading: Reading) -> Iterator[Timed]:
        raise NotImplementedError


def events_in(found: Iterator[tuple[float, Event | Said]]) -> Iterator[Timed]:
    return ((time, one) for time, one in found if isinstance(one, Event))


def opening_records(file: Path) -> Iterator[Json]:
    """Enough of them to tell whose file it is."""
    if file.suffix != ".db":
        yield from islice(Reading().records(file), _OPENING_RECORDS)


def whole_file(file: Path, cwd: object, *subagents: Path) -> list[Conversation] | None:
    """A file as one conversation, if what it names as its folder can be one."""
    if not (isinstance(cwd, str) and cwd.isprintable()):
        return None
    size = sum(one.stat().st_size for one in (file, *subagents))
    return [Conversation(file, file.stem, Path(cwd), file.stat().st_mtime, size)]
