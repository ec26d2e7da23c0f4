"""Keep the board's plugin cards in step with what is installed and saved."""

import asyncio
import importlib
import site
import sysconfig
from contextlib import suppress
from pathlib import Path

from plugloom import paths
from plugloom.runtime.board import Board
from plugloom.runtime.card import Card
from plugloom.store.board import BoardStore

from . import loading, watchdog


class Catalogue:
    def __init__(self, board: Board, store: BoardStore) -> None:
        self._board, self._store = board, store
        self._packages = loading.installed()
        self._loaded: dict[str, loading.Source] = {}
        self._watched: set[Path] = set()
        self._busy = asyncio.Lock()
        self._barred: dict[str, list[str]] = store.get("barred", {})
        """Plugins that took a host down, each with its version and the traceback."""

    async def start(self) -> None:
        if dump := watchdog.last_words():
            frames = watchdog.files_in(dump)
            for source in loading.sources(self._packages).values():
                if any(file.startswith(source.code) for file in frames):
                    self._barred[source.name] = [source.version, dump[-4000:]]
            self._store.put("barred", self._barred)
        with suppress(OSError):
            paths.plugins_dir().mkdir(parents=True, exist_ok=True)
        self._board.services.watch(paths.plugins_dir() / "*.py", self._files_changed)
        self._board.services.watch(Path(sysconfig.get_path("purelib"), "*.dist-info"), self._packages_changed)
        await self._load()

    async def settled(self) -> None:
        await asyncio.sleep(0)  # a load that was asked for a moment ago takes the lock first
        async with self._busy:
            pass

    async def try_again(self, name: str) -> None:
        """The person asks for a plugin that took a host down, so it gets another try."""
        if self._barred.pop(name, None):
            self._store.put("barred", self._barred)
            self._loaded.pop(name, None)
            await self._load()

    def _files_changed(self) -> None:
        self._board.start(self._load())

    def _packages_changed(self) -> None:
        site.addsitedir(sysconfig.get_path("purelib"))  # an editable install brings a .pth file
        importlib.invalidate_caches()
        self._packages = loading.installed()
        self._files_changed()

    async def _load(self) -> None:
        async with self._busy:
            found = loading.sources(self._packages)
            for name in self._loaded.keys() - found.keys():
                gone = self._loaded.pop(name)
                await self._board.drop_card(name, f"{gone.file or 'Its package'} is gone.")
            for name, source in found.items():
                taken = name in self._board.cards and self._board.cards[name].kind != "plugin"
                if self._loaded.get(name) != source and not taken:
                    self._loaded[name] = source
                    if (files := source.files) in self._watched:
                        source.forget()
                    elif files:
                        self._watched.add(files)
                        self._board.services.watch(files, self._files_changed)
                    await self._board.put_card(card := self._card(source))
                    for arrow in self._board.arrows_to(card) if card.error else ():
                        self._board.warn(arrow.agent, f"{name} did not load. {card.error}")

    def _card(self, source: loading.Source) -> Card:
        version, dump = self._barred.get(source.name, (None, ""))
        if version != source.version:
            return source.load()
        error = (
            "It hung or crashed where it could not be interrupted, so the host started again without it. "
            f"Mend it, or try again with `plugloom on {source.name}`."
        )
        return Card(source.name, source=source.code, error=error, traceback=dump)
