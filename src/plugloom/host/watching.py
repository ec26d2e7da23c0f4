"""Notice saved files. The system's notifications say when to look; a file's own metadata says whether it changed."""

import asyncio
import logging
import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

from watchfiles import Change, awatch

from plugloom.saving import stamp_of

SETTLE_MS = 150
"""How long a save has to finish."""
RETRY_SECONDS = 2.0

_log = logging.getLogger("plugloom")


class FileWatch:
    """A file, or with a `*` in its name all that match in one folder."""

    def __init__(self, path: Path, callback: Callable[[], object], among: set["FileWatch"]) -> None:
        self.path = path
        self._callback = callback
        self._among = among
        self._seen = self._fingerprint()
        among.add(self)

    def check(self) -> None:
        """Call back if the file has changed since the last check."""
        if self not in self._among:
            return
        before, self._seen = self._seen, self._fingerprint()
        if self._seen != before:
            self._callback()

    def cancel(self) -> None:
        self._among.discard(self)

    def _fingerprint(self) -> object:
        if "*" not in self.path.name:
            return stamp_of(self.path)
        try:
            names = [name for name in os.listdir(self.path.parent) if fnmatchcase(name, self.path.name)]
        except OSError:
            return {}
        return {name: stamp_of(self.path.parent / name) for name in names}


class Watcher:
    """All of the host's watches."""

    def __init__(self) -> None:
        self.watches: set[FileWatch] = set()
        self._folders: set[Path] = set()
        self._outdated = asyncio.Event()
        """Set when other folders need watching."""

    def watch(self, path: Path, callback: Callable[[], object]) -> FileWatch:
        watch = FileWatch(path.absolute(), callback, self.watches)
        if not _folders_of(watch.path) <= self._folders:
            self._outdated.set()
        return watch

    def check(self) -> None:
        for watch in list(self.watches):
            watch.check()

    async def run(self) -> None:
        while True:
            try:
                await self._watch_until_outdated()
            except (OSError, RuntimeError) as error:  # a folder went away, or the system is out of watches
                _log.debug("watching files: %s", error)
                await asyncio.sleep(RETRY_SECONDS)

    async def _watch_until_outdated(self) -> None:
        self._outdated.clear()
        self._folders = self._needed()
        asyncio.get_running_loop().call_soon(self.check)  # once the watches stand, for what changed before
        async for changes in awatch(
            *self._folders,
            watch_filter=_may_matter,
            recursive=False,
            debounce=2 * SETTLE_MS,
            step=SETTLE_MS,
            rust_timeout=0,
            stop_event=self._outdated,
            ignore_permission_denied=True,
        ):
            self.check()
            replaced = any((Change.deleted, str(folder)) in changes for folder in self._folders)
            if replaced or self._needed() != self._folders:
                self._outdated.set()

    def _needed(self) -> set[Path]:
        paths = {watch.path for watch in self.watches}
        return {folder for path in paths for folder in _folders_of(path)}


def _folders_of(path: Path) -> set[Path]:
    """Where a change would show: the nearest folders that exist, on both ends of a link."""
    ends = (path, Path(os.path.realpath(path)))
    return {next(filter(os.path.isdir, end.parents), end) for end in ends}


def _may_matter(_: Change, name: str) -> bool:
    """Our own databases change all the time, and may share a folder with what is watched."""
    return not name.endswith((".db", ".db-wal", ".db-shm", ".log"))
