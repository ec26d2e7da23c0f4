"""The system's word that something in a folder has changed. It ends once `stop` is set, or a folder has gone."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

SETTLE = 0.15
"""Seconds for a save to finish."""


async def from_inotify(folders: Collection[Path], stop: asyncio.Event) -> AsyncIterator[None]:
    """It costs nothing while nothing changes."""
    from inotify_simple import flags

    gone = flags.IGNORED | flags.MOVE_SELF
    wanted = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | gone
    inotify, held = _inotify(), set()
    try:
        for folder in folders:
            if os.access(folder, os.R_OK):
                held.add(inotify.add_watch(folder, wanted))
        yield  # for what changed before the watches stood
        while await _readable(inotify.fileno(), stop):
            await asyncio.sleep(SETTLE)
            events = inotify.read(timeout=0)
            if any(event.wd in held and event.mask & gone for event in events):
                return
            if any(_concerns(event.name) for event in events):
                yield
    finally:
        for watch in held:
            with suppress(OSError):
                inotify.rm_watch(watch)


async def from_watchfiles(folders: Collection[Path], stop: asyncio.Event) -> AsyncIterator[None]:
    """It works on every system, but its thread wakes every `SETTLE`."""
    from watchfiles import Change, awatch

    yield
    async for changes in awatch(
        *folders,
        watch_filter=lambda _, name: _concerns(name),
        recursive=False,
        debounce=int(SETTLE * 2000),
        step=int(SETTLE * 1000),
        rust_timeout=0,
        stop_event=stop,
        ignore_permission_denied=True,
    ):
        if any((Change.deleted, str(folder)) in changes for folder in folders):
            return
        yield


changes_in = from_inotify if sys.platform == "linux" else from_watchfiles


@cache
def _inotify() -> Any:
    """One for good: closing it would hold the host up for milliseconds."""
    from inotify_simple import INotify

    return INotify()


async def _readable(descriptor: int, stop: asyncio.Event) -> bool:
    loop, stopped = asyncio.get_running_loop(), asyncio.ensure_future(stop.wait())
    loop.add_reader(descriptor, stopped.cancel)
    try:
        await asyncio.wait([stopped])
    finally:
        loop.remove_reader(descriptor)
        stopped.cancel()
    return not stop.is_set()


def _concerns(name: str) -> bool:
    """Our own databases change all the time, and may share a folder with what is watched."""
    return not name.endswith((".db", ".db-wal", ".db-shm", ".log"))
