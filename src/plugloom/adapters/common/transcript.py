"""Follow a CLI's own record of a conversation: a JSON Lines file that grows. No byte of it is read twice."""

import logging
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import orjson

from plugloom.adapters.base import Json
from plugloom.model.events import Event, TurnEnded
from plugloom.runtime.link import Message

WINDOW = 2 << 20
"""Bytes read at most at one time. Of a longer stretch, only the end counts."""
KEPT_MESSAGES = 400
KEPT_TEXT = 20_000

_log = logging.getLogger("plugloom")


class Transcript:
    """A subclass gives `read` for its CLI's records."""

    rewinds = False
    """The CLI takes an interrupted turn back out of the file, so each read first checks its place."""

    def __init__(self, path: Path, subagent: str | None = None) -> None:
        self.path, self.subagent = path, subagent
        self.offset = 0
        self._seam = b""
        self._rest: bytes | None = b""  # the start of an unfinished line, or None if that start was skipped
        self._said: deque[tuple[str | None, str, Message]] = deque(maxlen=KEPT_MESSAGES)

    def read(self, record: Json) -> Iterable[Event]:
        """Pass one record's messages to `keep`, and give the events that the CLI's hooks do not report."""
        raise NotImplementedError

    def keep(self, message: Message, *, key: str = "", subagent: str | None = None) -> None:
        """A message with the `key` of an earlier one takes its place. `subagent` is for files that hold several."""
        if not (message.text or message.calls):
            return
        entry = (subagent or self.subagent, key, replace(message, text=message.text[:KEPT_TEXT]))
        earlier = next((i for i, (_, known, _) in enumerate(self._said) if known == key), None) if key else None
        if earlier is None:
            self._said.append(entry)
        else:
            self._said[earlier] = entry

    def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        """As of the latest `advance`."""
        return [message for speaker, _, message in self._said if speaker == subagent][-last:] if last > 0 else []

    def advance(self) -> list[tuple[float, Event]]:
        """Read what is new, and return its events with their times. A time that the CLI does not give is 0."""
        events: list[tuple[float, Event]] = []
        if again := self._was_rewritten():
            self.offset, self._rest = 0, b""
            self._said.clear()
        for line in self._lines():
            try:
                record = orjson.loads(line)
                events += [(time_of(record), event) for event in self.read(record)]
            except (LookupError, TypeError, ValueError, AttributeError) as error:  # the format is no promise
                _log.debug("%s: a record was skipped: %r", self.path, error)
        if again:
            return [(time.time(), TurnEnded("interrupted"))] if self.rewinds else []
        return events

    def _was_rewritten(self) -> bool:
        try:
            if not (self.rewinds and self.offset):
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
        headless = self._rest is None
        self._rest = None if (headless and not lines) or len(rest) > WINDOW else rest
        yield from lines[headless:]


def text_of(content: object) -> str:
    """The text of a string, of a block with a `text`, or of a list of those."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return "" if content.get("thought") else text_of(content.get("text"))
    return content if isinstance(content, str) else ""


def time_of(record: Json) -> float:
    return datetime.fromisoformat(record["timestamp"]).timestamp() if record.get("timestamp") else 0
