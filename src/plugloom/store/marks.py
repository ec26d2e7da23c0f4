"""Remember what was switched off while the database could not be written.

A mark is an empty file in a folder that is there already, so a full disk has room for it.
"""

import hashlib
from contextlib import suppress
from pathlib import Path


class OffMarks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with suppress(OSError):
            folder.mkdir(0o700, exist_ok=True)

    def add(self, *key: str) -> None:
        self._file(key).touch()

    def has(self, *key: str) -> bool:
        return self._file(key).exists()

    def remove(self, *key: str) -> None:
        self._file(key).unlink(missing_ok=True)

    def _file(self, key: tuple[str, ...]) -> Path:
        return self._folder / hashlib.sha256(repr(key).encode()).hexdigest()[:24]
