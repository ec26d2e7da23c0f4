"""Mask again what release 0.1.0 stored, since it missed some secrets. This runs once, in a thread."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import orjson

from plugloom.model.secrets import mask_secrets

_BATCH = 100
_PAUSE_SECONDS = 0.02
"""Between two batches, so that the agents' events get the interpreter."""


def remask_journal(path: Path, up_to: int) -> None:
    """The entries up to this id, newest first."""
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT id, reason, data FROM journal WHERE id <= ? ORDER BY id DESC LIMIT ?"
        while rows := database.execute(query, [up_to, _BATCH]).fetchall():
            masked = [(id, mask_secrets(reason), data and _masked_json(data)) for id, reason, data in rows]
            with database:
                database.executemany("UPDATE journal SET reason = ?2, data = ?3 WHERE id = ?1", set(masked) - set(rows))
            up_to = rows[-1][0] - 1
            time.sleep(_PAUSE_SECONDS)


def erase_old_copies(path: Path) -> None:
    """SQLite keeps replaced and deleted text in its free pages and its log."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def _masked_json(stored: bytes) -> bytes:
    return orjson.dumps(_masked(orjson.loads(stored)))


def _masked(value: object) -> object:
    if isinstance(value, str):
        return mask_secrets(value)
    if isinstance(value, list):
        return [_masked(inner) for inner in value]
    if isinstance(value, dict):
        return {name: _masked(inner) for name, inner in value.items()}
    return value
