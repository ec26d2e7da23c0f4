"""The whole texts of shortened results, each in a file that only the person's account can read."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

KEPT = 100


def save(text: str, folder: Path, files: list[str]) -> str:
    """Write a file and add it to `files`, the oldest of which then go. Raises OSError."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, file = tempfile.mkstemp(".txt", "plugloom-", folder)
    files.append(file)
    with open(descriptor, "w", encoding="utf-8", errors="replace") as opened:
        opened.write(text)
    delete(files, but=KEPT)
    return file


def delete(files: list[str], *, but: int = 0) -> None:
    while len(files) > but:
        with suppress(OSError):
            os.unlink(files.pop(0))
