"""Follow a running agent's transcript: a JSON Lines file that grows. No byte of it is read twice."""

import logging
import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

from plugloom.model.events import Event, TurnEnded
from plugloom.runtime.link import Message

from .records import OTHER_SHAPE, Reader, Said, parse, time_of

R = TypeVar("R", bound=Reader)

WINDOW = 2 << 20
"""Bytes read at most at one time. Of a longer stretch, only the end counts."""
KEPT_MESSAGES = 400
KEPT_TEXT = 20_000

_log = logging.getLogger("plugloom")


class Transcript(Generic[R]):
    def __init__(self, path: Path, reader: R) -> None:
        self.path, self.reader = path, reader
        self.offset = 0
        self._seam = b""
        self._rest: bytes | None = b""  # the start of an unfinished line, or None if that start was skipped
        self._said: deque[Said] = deque(maxlen=KEPT_MESSAGES)

    def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        """As of the latest `advance`."""
        if last <= 0:
            return []
        return [said.message for said in self._said if said.subagent == subagent][-last:]

    def advance(self) -> list[tuple[float, Event]]:
        """Read what is new, and return its events with their times. A time that the CLI does not give is 0."""
        if not self._was_rewritten():
            return list(self._events())
        self.offset, self._rest = 0, b""
        self._said.clear()
        list(self._events())  # only for the messages: the events have been reported
        if self.reader.rewinds:
            return [(time.time(), TurnEnded("interrupted"))]
        return []

    def _events(self) -> Iterator[tuple[float, Event]]:
        for line in self._lines():
            try:
                record = parse(line)
                for found in self.reader.read(record):
                    if isinstance(found, Said):
                        self._keep(found)
                    else:
                        yield time_of(record), found
            except OTHER_SHAPE as error:
                _log.debug("%s: a record was skipped: %r", self.path, error)

    def _keep(self, said: Said) -> None:
        if not (said.message.text or said.message.calls):
            return
        message = replace(said.message, text=said.message.text[:KEPT_TEXT])
        said = Said(message, said.key, said.subagent or self.reader.subagent)
        for index, earlier in enumerate(self._said):
            if said.key and earlier.key == said.key:
                self._said[index] = said
                return
        self._said.append(said)

    def _was_rewritten(self) -> bool:
        try:
            if not (self.reader.rewinds and self.offset):
                return os.stat(self.path).st_size < self.offset
            with self.path.open("rb", buffering=0) as file:
                return os.pread(file.fileno(), len(self._seam), self.offset - len(self._seam)) != self._seam
        except (OSError, ValueError):
            return False

    def _lines(self) -> Iterator[bytes]:
        try:
            size = os.stat(self.path).st_size
            if size <= self.offset:
                return
            if size - self.offset > WINDOW:
                self.offset, self._rest = size - WINDOW, None
            with self.path.open("rb", buffering=0) as file:
                file.seek(self.offset)
                new = file.read(size - self.offset)
        except (OSError, ValueError):
            return
        self.offset, self._seam = self.offset + len(new), new[-256:]
        *lines, rest = ((self._rest or b"") + new).split(b"\n")
        if self._rest is not None:
            self._rest = rest
        elif lines:  # the first lacks its start
            lines, self._rest = lines[1:], rest
        if len(rest) > WINDOW:
            self._rest = None
        yield from lines
