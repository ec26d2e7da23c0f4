"""The turns that changed files, with both sides of each change. One transaction a call, so a kill leaves it whole."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from plugloom import Refused

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT, agent_id TEXT NOT NULL, agent TEXT NOT NULL, session TEXT NOT NULL,
    root BLOB NOT NULL, own_number INTEGER NOT NULL, number INTEGER NOT NULL, prompt TEXT NOT NULL, time REAL NOT NULL,
    head_moved INTEGER NOT NULL DEFAULT 0, UNIQUE (agent_id, own_number)
);
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, path BLOB NOT NULL,
    old TEXT, old_mode INTEGER, new TEXT, new_mode INTEGER, doubt TEXT NOT NULL, undone_by INTEGER
);
CREATE INDEX IF NOT EXISTS changes_by_turn ON changes (turn, path);
CREATE TABLE IF NOT EXISTS left_out (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, path BLOB NOT NULL, PRIMARY KEY (turn, path)
);
CREATE TABLE IF NOT EXISTS undos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    time REAL NOT NULL, finished INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS undone_files (
    undo INTEGER NOT NULL REFERENCES undos ON DELETE CASCADE, path BLOB NOT NULL,
    old TEXT, old_mode INTEGER, new TEXT, new_mode INTEGER
);
CREATE TABLE IF NOT EXISTS uncommitted (path BLOB NOT NULL, agent_id TEXT NOT NULL, PRIMARY KEY (path, agent_id));
CREATE TABLE IF NOT EXISTS contents (id TEXT PRIMARY KEY, content BLOB NOT NULL);
"""
_TO_FORMAT_2 = "ALTER TABLE turns ADD COLUMN goes_on INTEGER NOT NULL DEFAULT 0"
_IN_USE = " UNION ".join(
    f"SELECT {side} FROM {table} WHERE {side} NOTNULL"
    for table in ("changes", "undone_files")
    for side in ("old", "new")
)
_creating = threading.Lock()
"""SQLite refuses the switch to WAL, without waiting, while another connection is at the file."""


class Side(NamedTuple):
    """A file before or after a change."""

    id: str
    mode: int


class Change(NamedTuple):
    path: Path
    old: Side | None
    new: Side | None
    doubt: str = ""
    """Who else may have made it."""
    id: int = 0
    undone: bool = False


class Turn(NamedTuple):
    agent_id: str
    agent: str
    session: str
    root: Path
    number: int
    prompt: str
    time: float
    head_moved: bool = False
    id: int = 0
    goes_on: bool = False
    """It started a command in the background, which may have outlived it."""


class Undo(NamedTuple):
    id: int
    turn: int
    finished: bool
    files: list[Change]
    """What it wrote, or set out to write."""


@contextmanager
def opened(folder: Path) -> Iterator["History"]:
    file = folder / "checkpoints.db"
    try:
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as database:
            with _creating:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    database.executescript(_SCHEMA)
            if version > 2:
                raise Refused(f"{file} is from a newer plugloom. Upgrade plugloom.")
            database.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE")
            if database.execute("PRAGMA user_version").fetchone() < (2,):  # again, now that nobody else can write
                database.execute(_TO_FORMAT_2)
                database.execute("PRAGMA user_version = 2")
            yield History(database)
            database.commit()
    except sqlite3.Error as error:
        raise Refused(f"{file} cannot be used: {error}.") from None


class History:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def begin_turn(self, turn: Turn) -> int:
        """Its id. A resumed conversation's numbers go on from those of the agent that had it before."""
        query = "SELECT max(number) FROM turns WHERE session = ? AND session != '' AND agent_id != ?"
        earlier = self._db.execute(query, [turn.session, turn.agent_id]).fetchone()[0] or 0
        row = (turn.agent_id, turn.agent, turn.session, os.fsencode(turn.root), turn.number, earlier + turn.number)
        return int(
            self._db.execute(
                "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE "
                "SET head_moved = head_moved OR excluded.head_moved, agent = excluded.agent RETURNING id",
                (*row, turn.prompt, turn.time, turn.head_moved),
            ).fetchone()[0]
        )

    def note_background(self, turn: Turn) -> None:
        query = "UPDATE turns SET goes_on = 1 WHERE agent_id = ? AND own_number = ?"
        self._db.execute(query, [turn.agent_id, turn.number])

    def add(self, turn: int, change: Change) -> None:
        """After a host was killed, the last change can come twice."""
        path, sides = os.fsencode(change.path), _columns(change)
        query = "SELECT old, old_mode, new, new_mode FROM changes WHERE turn = ? AND path = ? ORDER BY id DESC LIMIT 1"
        if self._db.execute(query, [turn, path]).fetchone() != sides:
            insert = "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)"
            self._db.execute(insert, (turn, path, *sides, change.doubt))

    def add_left_out(self, turn: int, paths: Iterable[Path]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO left_out VALUES (?, ?)", [(turn, os.fsencode(p)) for p in paths])

    def keep(self, name: str, content: bytes) -> None:
        self._db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (name, zlib.compress(content, 1)))

    def has(self, name: str) -> bool:
        return self._db.execute("SELECT 1 FROM contents WHERE id = ?", [name]).fetchone() is not None

    def content(self, name: str) -> bytes | None:
        """None if it was too large to keep."""
        row = self._db.execute("SELECT content FROM contents WHERE id = ?", [name]).fetchone()
        return zlib.decompress(row[0]) if row else None

    def agent_named(self, name: str) -> str | None:
        """The id of the latest agent with this name or id."""
        query = "SELECT agent_id FROM turns WHERE ?1 IN (agent, agent_id) ORDER BY id DESC LIMIT 1"
        row = self._db.execute(query, [name]).fetchone()
        return str(row[0]) if row else None

    def turns(self, agent_id: str, session: str) -> list[Turn]:
        """An agent's, with those of the agents that had its conversation before it. Oldest first."""
        rows = self._db.execute(
            "SELECT agent_id, agent, session, root, number, prompt, time, head_moved, id, goes_on FROM turns "
            "WHERE agent_id = ?1 OR (session != '' AND session IN (SELECT ?2 UNION "
            "SELECT session FROM turns WHERE agent_id = ?1)) ORDER BY id",
            [agent_id, session],
        )
        return [Turn(*row)._replace(root=_path(row[3]), head_moved=bool(row[7]), goes_on=bool(row[9])) for row in rows]

    def changes(self, turn: int) -> list[Change]:
        query = (
            "SELECT path, old, old_mode, new, new_mode, doubt, id, undone_by FROM changes WHERE turn = ? ORDER BY id"
        )
        return [
            _change(row)._replace(doubt=row[5], id=row[6], undone=row[7] is not None)
            for row in self._db.execute(query, [turn])
        ]

    def left_out(self, turn: int) -> list[Path]:
        return [_path(path) for (path,) in self._db.execute("SELECT path FROM left_out WHERE turn = ?", [turn])]

    def begin_undo(self, turn: int, taken_back: Sequence[Change], files: Sequence[Change], now: float) -> int:
        """Store what an undo is about to write, and what it will replace."""
        undo = self._db.execute("INSERT INTO undos VALUES (NULL, ?, ?, 0)", [turn, now]).lastrowid
        rows = [(undo, os.fsencode(file.path), *_columns(file)) for file in files]
        self._db.executemany("INSERT INTO undone_files VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._db.executemany("UPDATE changes SET undone_by = ? WHERE id = ?", [(undo, one.id) for one in taken_back])
        return undo or 0

    def finish_undo(self, undo: int) -> None:
        self._db.execute("UPDATE undos SET finished = 1 WHERE id = ?", [undo])

    def forget_undo(self, undo: int) -> None:
        """It has been undone in its turn."""
        self._db.execute("UPDATE changes SET undone_by = NULL WHERE undone_by = ?", [undo])
        self._db.execute("DELETE FROM undos WHERE id = ?", [undo])

    def last_undo(self, turns: Sequence[Turn]) -> Undo | None:
        ids = {turn.id for turn in turns}
        for undo, turn, finished in self._db.execute(
            "SELECT id, turn, finished FROM undos ORDER BY id DESC"
        ).fetchall():
            if turn in ids:
                query = "SELECT path, old, old_mode, new, new_mode FROM undone_files WHERE undo = ?"
                return Undo(undo, turn, bool(finished), [_change(row) for row in self._db.execute(query, [undo])])
        return None

    def others_at_work_on(self, path: Path, agent_id: str | None, *, was_committed: bool) -> list[str]:
        """Note a change to a file, and return the other agents that have uncommitted work in it."""
        name = os.fsencode(path)
        if was_committed:
            self._db.execute("DELETE FROM uncommitted WHERE path = ?", [name])
        if agent_id:
            self._db.execute("INSERT OR IGNORE INTO uncommitted VALUES (?, ?)", [name, agent_id])
        query = "SELECT agent_id FROM uncommitted WHERE path = ? AND agent_id IS NOT ?"
        return [other for (other,) in self._db.execute(query, [name, agent_id])]

    def prune(self, before: float, most_bytes: int) -> None:
        """Drop the turns that are too old, and then the oldest while the rest are too large. The newest stays."""
        if self._db.execute("DELETE FROM turns WHERE time < ?", [before]).rowcount:
            self._drop_unused()
        oldest = "DELETE FROM turns WHERE id = (SELECT min(id) FROM turns) AND id < (SELECT max(id) FROM turns)"
        while self._size() > most_bytes and self._db.execute(oldest).rowcount:
            self._drop_unused()

    def _drop_unused(self) -> None:
        self._db.execute(f"DELETE FROM contents WHERE id NOT IN ({_IN_USE})")
        self._db.execute("DELETE FROM uncommitted WHERE agent_id NOT IN (SELECT agent_id FROM turns)")

    def _size(self) -> int:
        pages, free, size = (
            self._db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * size)


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def _columns(change: Change) -> tuple[object, ...]:
    return (*(change.old or (None, None)), *(change.new or (None, None)))


def _change(row: Sequence[object]) -> Change:
    path, old, old_mode, new, new_mode, *_ = row
    assert isinstance(path, bytes)
    return Change(_path(path), _side(old, old_mode), _side(new, new_mode))


def _side(name: object, mode: object) -> Side | None:
    return Side(str(name), mode) if isinstance(mode, int) else None
