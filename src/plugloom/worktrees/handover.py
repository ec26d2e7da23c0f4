"""What the next host needs of a worktree, should this one be killed.

A call waits while it is stored, and a row takes a fifth of the time that replacing a file does.
"""

import json
import sqlite3
from pathlib import Path

from plugloom.store.database import StoreError, open_database

_MIGRATIONS = ["CREATE TABLE parts (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID"]


class Handover:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._database = open_database(file, _MIGRATIONS, verify=True)
        # The copies that it names are not flushed to the disk either.
        self._database.executescript("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 10")

    def get(self, name: str) -> object:
        """None if there is no such part."""
        row = self._execute("SELECT json FROM parts WHERE name = ?", name).fetchone()
        return row and json.loads(row[0])

    def put(self, name: str, part: object) -> None:
        self._execute("REPLACE INTO parts VALUES (?, ?)", name, json.dumps(part))

    def close(self) -> None:
        self._database.close()

    def _execute(self, statement: str, *values: str) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.Error as error:
            raise StoreError(f"{self._file} cannot be used: {error}.") from None
