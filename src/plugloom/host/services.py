"""What the host gives the runtime: real time, real files, the database and the journal."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

import orjson

from plugloom import paths
from plugloom.runtime.services import Cancellable
from plugloom.store.board import BoardStore
from plugloom.store.journal import Journal

from .watching import Watcher


class HostServices:
    def __init__(self, store: BoardStore, journal: Journal, watcher: Watcher) -> None:
        self._store = store
        self.record = journal.record
        self.watch = watcher.watch
        self.save_agent = store.save_agent
        self.save_arrow = store.save_arrow
        self.switch_off = store.switch_off
        self.drop_arrow = store.drop_arrow

    def now(self) -> float:
        return time.time()

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Cancellable:
        return asyncio.get_running_loop().call_later(seconds, callback)

    def data_dir(self, card: str) -> Path:
        return paths.private(paths.state_dir() / "data" / card)

    def load_shared(self, card: str) -> bytes:
        return orjson.dumps(self._store.get(f"shared/{card}", {}))

    def save_shared(self, card: str, shared: bytes) -> None:
        self._store.put(f"shared/{card}", orjson.Fragment(shared))
