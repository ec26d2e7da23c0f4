"""One file as it is on disk, and the copies that are kept of it."""

import hashlib
import os
import stat
import time
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from plugloom import saving
from plugloom.saving import Stamp

MAX_FILE = 10 << 20
"""A larger file's changes are noticed, but its bytes are not kept."""
KEPT_SECONDS = 600
"""How long a copy outlives its file, for plugins to read."""
LINK = stat.S_IFLNK | 0o777


class Version(NamedTuple):
    id: str
    """As git would name the bytes, so that it can be compared with a commit's."""
    mode: int


def stamp_of(path: str) -> Stamp | None:
    """What changes whenever a file does. None if it is neither a file nor a link."""
    stamp = saving.stamp_of(path, follow_links=False)
    if stamp and stat.S_ISLNK(stamp.mode):
        return stamp._replace(mode=LINK)
    if stamp and stat.S_ISREG(stamp.mode):
        return stamp
    return None


def read(path: str, stamp: Stamp, algorithm: str) -> tuple[Version, bytes | None]:
    """A file that is too large, or cannot be read, gets an id from its size and time."""
    with suppress(OSError):
        if stamp.size <= MAX_FILE:
            content = os.fsencode(os.readlink(path)) if stamp.mode == LINK else Path(path).read_bytes()
            digest = hashlib.new(algorithm, b"blob %d\0" % len(content) + content)
            return Version(digest.hexdigest(), stamp.mode), content
    return Version(f"unread-{stamp.size}-{stamp.written_ns}", stamp.mode), None


class Copies:
    """The bytes of files, by id."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._swept = time.time()

    def keep(self, name: str, content: bytes) -> None:
        if not self.renew(name):
            draft = self._folder / "draft"
            draft.write_bytes(zlib.compress(content, 1))
            draft.replace(self._folder / name)

    def renew(self, name: str) -> bool:
        """Have a copy last for a while longer. False if there is none."""
        try:
            os.utime(self._folder / name)
        except FileNotFoundError:
            return False
        return True

    def read(self, name: str) -> bytes | None:
        try:
            return zlib.decompress((self._folder / name).read_bytes())
        except (OSError, zlib.error):
            return None

    def is_due_for_a_sweep(self) -> bool:
        return time.time() - self._swept > KEPT_SECONDS

    def sweep(self, needed: Collection[str]) -> None:
        self._swept = time.time()
        for copy in self._folder.iterdir():
            if copy.name not in needed and self._swept - copy.stat().st_mtime > KEPT_SECONDS:
                copy.unlink()
