"""Notice saved files. The system's notifications say when to look; a file's own metadata says whether it changed."""

import asyncio
import logging
import math
import os
import time
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from weakref import WeakValueDictionary

from . import notices

LOOK_EVERY = 0.02
FALLBACK_POLL = 2.0

_log = logging.getLogger("plugloom")


class _Sighting:
    """The last look at a path, so that the agents which watch one file share the cost."""

    seen: object = None
    time = -math.inf


_sightings: WeakValueDictionary[str, _Sighting] = WeakValueDictionary()


class FileWatch:
    """A file, or with a `*` in its name all that match in one folder."""

    def __init__(self, path: Path, callback: Callable[[], object], among: set["FileWatch"], every: float = 0) -> None:
        self.path, self._callback, self._among, self._every = path, callback, among, every
        self._name, self._folder, self._pattern = str(path), str(path.parent), path.name * ("*" in path.name)
        self._seen, self._latest = self._fingerprint(), _sightings.setdefault(self._name, _Sighting())
        among.add(self)

    def look(self, now: float) -> bool:
        if self._latest.seen is self._seen and now - self._latest.time < self._every:
            return False
        self.check()
        return True

    def check(self) -> None:
        if self not in self._among:
            return
        latest, seen = self._latest, self._fingerprint()
        if seen != latest.seen:  # an equal one keeps its identity, which is all that `look` compares
            latest.seen = seen
        latest.time, before, self._seen = time.perf_counter(), self._seen, latest.seen
        if seen != before:
            self._callback()

    def cancel(self) -> None:
        self._among.discard(self)

    def folders(self) -> set[Path]:
        """Where a change would show: the nearest folders that exist, on both ends of a link."""
        return {
            next(filter(os.path.isdir, path.parents), path) for path in (self.path, Path(os.path.realpath(self.path)))
        }

    def _fingerprint(self) -> object:
        if not self._pattern:
            return _stamp(self._name)
        try:
            names = [name for name in os.listdir(self._folder) if fnmatchcase(name, self._pattern)]
        except OSError:
            return {}
        return {name: _stamp(os.path.join(self._folder, name)) for name in names}


class Watcher:
    """All of the host's watches."""

    def __init__(self) -> None:
        self.watches: set[FileWatch] = set()
        self._folders: set[Path] = set()
        self._moved = asyncio.Event()

    def watch(self, path: Path, callback: Callable[[], object]) -> FileWatch:
        watch = FileWatch(path.absolute(), callback, self.watches, LOOK_EVERY)
        if not watch.folders() <= self._folders:
            self._moved.set()
        return watch

    def check(self) -> None:
        for watch in list(self.watches):
            watch.check()

    async def run(self) -> None:
        while True:
            self._moved.clear()
            self._folders = self._needed()
            try:
                async for _ in notices.changes_in(self._folders, self._moved):
                    self.check()
                    if self._needed() != self._folders:
                        self._moved.set()
            except (OSError, RuntimeError) as error:  # a folder went away, or the system is out of watches
                _log.debug("watching files: %s", error)
                self.check()
                await asyncio.sleep(FALLBACK_POLL)

    def _needed(self) -> set[Path]:
        return {
            folder for watch in {watch.path: watch for watch in self.watches}.values() for folder in watch.folders()
        }


def _stamp(path: str) -> tuple[int, int, int, int] | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
