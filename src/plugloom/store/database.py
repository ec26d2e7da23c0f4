"""Open a database: migrate an old one, refuse a newer one, and set a damaged one aside."""

import logging
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path

from plugloom.model.errors import Refused

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

_log = logging.getLogger("plugloom")


class StoreError(Refused):
    """The database cannot be used, or cannot take a change."""


def open_database(path: Path, migrations: Sequence[str], *, verify: bool) -> sqlite3.Connection:
    """The format version is the number of `migrations` that have run. `verify` reads the whole file first."""
    try:
        try:
            return _open(path, migrations, verify)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            set_aside(path, error)
            return _open(path, migrations, verify)
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"{path} cannot be opened: {error}.") from None


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE


def set_aside(path: Path, cause: Exception) -> None:
    aside = path.with_name(f"{path.name}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6}")
    for ending in ("", "-wal", "-shm"):
        if (part := Path(f"{path}{ending}")).exists():
            part.rename(f"{aside}{ending}")
    _log.error("%s is damaged (%s). It is kept as %s, and a new one begins.", path, cause, aside.name)


def _open(path: Path, migrations: Sequence[str], verify: bool) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise StoreError(
                f"{path} is from a newer plugloom (format {version}; this one reads up to {len(migrations)}). "
                "Upgrade plugloom. The file is untouched."
            )
        if verify and (found := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(found)
        # A commit then outlives the process without waiting for the disk. Only a power cut can take the last ones.
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        for number, script in enumerate(migrations[version:], version + 1):
            database.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT")
    except BaseException:
        database.close()
        raise
    return database
