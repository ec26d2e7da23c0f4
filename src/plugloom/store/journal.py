"""The record of events and effects. A thread writes it in batches, so no agent waits for the disk."""

import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import orjson

from plugloom.model.entry import Entry
from plugloom.model.text import clean, excerpt

from .database import StoreError, is_damage, open_database, set_aside

BATCH_SECONDS = 0.25
"""At most this much of the tail is lost when the host is killed."""
MAX_DAYS = 30
MAX_BYTES = 100 << 20
MAX_WAITING = 50_000
MAX_TEXT = 2000
MAX_APPROVED = 1_000_000
"""An approval keeps its whole command."""

MIGRATIONS = [
    """
    CREATE TABLE journal (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, agent_id TEXT NOT NULL, agent TEXT NOT NULL,
        card TEXT NOT NULL, kind TEXT NOT NULL, reason TEXT NOT NULL, ms REAL, tokens INTEGER, data BLOB
    );
    CREATE INDEX by_agent ON journal (agent_id);
    CREATE INDEX by_card ON journal (card) WHERE card != '';
    CREATE INDEX effects_by_agent ON journal (agent_id) WHERE card != ''
    """,
    """
    CREATE INDEX by_name ON journal (agent);
    CREATE INDEX effects_by_name ON journal (agent) WHERE card != ''
    """,
]

_INSERT = "INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

_log = logging.getLogger("plugloom")


class Journal:
    def __init__(self, path: Path) -> None:
        self.sinks: list[Callable[[list[Entry]], None]] = []
        """Each gets every batch, masked, on the writer's thread."""
        self._path = path
        self._db = open_database(path, MIGRATIONS, verify=False)  # too big to read at each start
        self._waiting: deque[Entry] = deque(maxlen=MAX_WAITING)
        self._lock = threading.Lock()
        self._news = threading.Event()
        self._pruned = -float("inf")
        self._trouble = ""
        threading.Thread(target=self._write_forever, name="journal", daemon=True).start()

    def record(self, entry: Entry) -> None:
        self._waiting.append(_masked(entry))  # here, or the writer would hold the interpreter for a whole batch
        if not self._news.is_set():
            self._news.set()

    def read(
        self,
        *,
        agent_id: str | None = None,
        agent: str | None = None,
        card: str | None = None,
        kind: str | None = None,
        effects: bool = False,
        after: int | None = None,
        before: int | None = None,
        since: float | None = None,
        limit: int = 100,
    ) -> list[dict[str, Any]]:
        """Oldest first: the first `limit` entries past `after`, or without it the last. This blocks."""
        tests = {
            "agent_id =": agent_id,
            "agent =": agent,
            "card =": card,
            "kind =": kind,
            "id >": after,
            "id <": before,
            "time >=": since,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        where = " AND ".join([*(f"{test} ?" for test in given), "card != ''" if effects or card else "1"])
        query = f"SELECT * FROM journal WHERE {where} ORDER BY id {'DESC' if after is None else ''} LIMIT ?"
        self.flush()
        with self._lock:
            try:
                rows = self._db.execute(query, [*given.values(), limit]).fetchall()
            except sqlite3.Error as error:
                self._mend(error)
                raise StoreError(f"{self._path} cannot be read: {error}.") from None
        names = ("id", *Entry._fields)
        return [dict(zip(names, (*row[:-1], orjson.loads(row[-1] or "{}")), strict=True)) for row in sorted(rows)]

    def flush(self) -> None:
        with self._lock:
            batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
            if not batch:
                return
            try:
                with self._db:
                    self._db.execute("BEGIN")
                    self._db.executemany(_INSERT, map(_row, batch))
                    self._prune()
            except sqlite3.Error as error:
                self._waiting.extendleft(reversed(batch[: MAX_WAITING - len(self._waiting)]))
                self._mend(error)
                return
            for sink in self.sinks:
                sink(batch)

    def _write_forever(self) -> None:
        while self._news.wait():
            time.sleep(BATCH_SECONDS)
            self._news.clear()
            try:
                self.flush()
            except Exception:
                _log.exception("the journal could not be written")

    def _prune(self) -> None:
        if time.monotonic() - self._pruned < 10:
            return
        self._pruned = time.monotonic()

        def one(query: str, *values: object) -> Any:
            return (self._db.execute(query, values).fetchone() or [0])[0]

        keep_from = one("SELECT id FROM journal WHERE time > ? ORDER BY id LIMIT 1", time.time() - MAX_DAYS * 86400)
        used = (one("PRAGMA page_count") - one("PRAGMA freelist_count")) * one("PRAGMA page_size")
        if used > MAX_BYTES:
            first, last = one("SELECT min(id) FROM journal"), one("SELECT max(id) FROM journal")
            keep_from = max(keep_from, last - int((last - first) * 0.9 * MAX_BYTES / used))
        self._db.execute("DELETE FROM journal WHERE id < ?", [keep_from])

    def _mend(self, error: sqlite3.Error) -> None:
        if is_damage(error):
            self._db.close()
            set_aside(self._path, error)
            self._db = open_database(self._path, MIGRATIONS, verify=False)
        elif self._trouble != str(error):
            self._trouble = str(error)
            _log.error("%s cannot be used: %s", self._path, error)


def _row(entry: Entry) -> tuple[object, ...]:
    return (*entry[:-1], orjson.dumps(entry.data) if entry.data else None)


def _masked(entry: Entry) -> Entry:
    data = _safe(entry.data)
    if entry.kind == "approve" and entry.data and "on" in entry.data:
        data["on"] = excerpt(str(entry.data["on"]), MAX_APPROVED)
    return entry._replace(kind=clean(str(entry.kind))[:100], reason=_safe(str(entry.reason)), data=data)


def _safe(value: Any, depth: int = 0) -> Any:
    """A plugin may record anything. This makes it small, masked JSON."""
    if isinstance(value, str):
        return excerpt(value, MAX_TEXT)
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 1 << 63):
        return value
    if isinstance(value, Mapping) and depth < 2:
        return {clean(str(name))[:100]: _safe(inner, depth + 1) for name, inner in list(value.items())[:30]}
    if isinstance(value, list | tuple) and depth < 2:
        return [_safe(inner, depth + 1) for inner in value[:30]]
    return _safe(str(value))
