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

MAX_FILE = 10 << 20
"""A larger file's changes are noticed, but its bytes are not kept."""
KEPT_SECONDS = 600
"""How long a copy outlives its file, for plugins to read."""
LINK = stat.S_IFLNK | 0o777

Stamp = tuple[int, int, int, int, int]


class Version(NamedTuple):
    id: str
    """As git would name the bytes, so that it can be compared with a commit's."""
    mode: int


def stamp_of(path: str) -> Stamp | None:
    """What changes whenever a file does. None if it is neither a file nor a link."""
    try:
        found = os.lstat(path)
    except (OSError, ValueError):
        return None
    if stat.S_ISLNK(found.st_mode):
        return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino, LINK
    if stat.S_ISREG(found.st_mode):
        return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino, found.st_mode
    return None


def changed_at(stamp: Stamp) -> float:
    """The latest time at which the file may have changed. File systems round it down, some to whole seconds."""
    ctime = stamp[0]
    return ctime / 1e9 + (0.02 if ctime % 10**9 else 2)


def read(path: str, stamp: Stamp, algorithm: str) -> tuple[Version, bytes | None]:
    """A file that is too large, or cannot be read, gets an id from its size and time."""
    _, mtime, size, _, mode = stamp
    with suppress(OSError):
        if size <= MAX_FILE:
            content = os.fsencode(os.readlink(path)) if mode == LINK else Path(path).read_bytes()
            digest = hashlib.new(algorithm, b"blob %d\0" % len(content) + content)
            return Version(digest.hexdigest(), mode), content
    return Version(f"unread-{size}-{mtime}", mode), None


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
