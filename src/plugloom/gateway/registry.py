"""A kind of card that the person adds: saved in one JSON file, and kept on the board as that file says."""

import asyncio
import logging
import re
import unicodedata
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from plugloom import paths
from plugloom.adapters.common.gateway_names import SERVER
from plugloom.model.errors import NotFound, Refused
from plugloom.model.saved import VERSION, read_saved
from plugloom.model.text import suggest
from plugloom.runtime.board import Board
from plugloom.runtime.card import Card
from plugloom.saving import save_file

_NAME = re.compile(r"(?=.{1,64}$)a+([_-]a+)*")  # two underscores part a card from its tool
_KINDS = {"plugin": "a plugin", "mcp": "an MCP server", "skill": "a skill"}
_log = logging.getLogger("plugloom")


class Saved(BaseModel, extra="forbid"):
    version: int


S = TypeVar("S", bound=Saved)
E = TypeVar("E")


class Registry(Generic[S, E]):
    kind: Literal["mcp", "skill"]
    file_name: str
    model: type[S]

    def __init__(self, board: Board) -> None:
        self.board = board
        self.saved = self.model(version=VERSION)
        """The last version of the file that could be read."""
        self._shown: dict[str, E] = {}
        self._busy = asyncio.Lock()

    def entries(self, saved: S) -> Mapping[str, E]:
        raise NotImplementedError

    def card(self, name: str, entry: E) -> Card:
        raise NotImplementedError

    @property
    def file(self) -> Path:
        return paths.config_dir() / self.file_name

    async def start(self) -> None:
        self.board.services.watch(self.file, lambda: self.board.start(self.reload()))
        await self.reload()

    async def settled(self) -> None:
        async with self._busy:
            pass

    def read(self) -> S:
        saved = read_saved(self.file, self.model) or self.model(version=VERSION)
        for name in self.entries(saved):
            _check_spelling(name, f"{self.file}: ")
        return saved

    def get(self, name: str) -> E:
        entries = self.entries(self.read())
        if name not in entries:
            raise NotFound(f"{name!r} is not the name of {_KINDS[self.kind]}. {suggest(name, entries)}")
        return entries[name]

    def check_name(self, name: str, *, replace: bool) -> None:
        _check_spelling(name)
        if (card := self.board.cards.get(name)) and not (replace and card.kind == self.kind):
            remedy = "Choose another name, or change that one." if card.kind == self.kind else "Choose another name."
            raise Refused(f"{name} is already the name of {_KINDS[card.kind]}. {remedy}", field="name")

    @asynccontextmanager
    async def editing(self) -> AsyncIterator[S]:
        """The file's content, to change in place. Await nothing meanwhile."""
        yield (saved := self.read())
        try:
            save_file(self.file, saved.model_dump_json(indent=2, exclude_defaults=True) + "\n", private=True)
        except OSError as error:
            raise Refused(f"{self.file} cannot be written: {error.strerror}.") from None
        await self.reload()

    async def reload(self, *again: str) -> None:
        """Bring the board up to date. The cards named in `again` are made anew even if their entry is as it was."""
        async with self._busy:
            try:
                self.saved = self.read()
            except Refused as refusal:
                _log.warning("%s", refusal)
                for agent in self.board.agents.values():
                    if agent.status != "ended":
                        self.board.warn(agent, str(refusal))
            entries = self.entries(self.saved)
            for name in self._shown.keys() - entries.keys():
                del self._shown[name]
                await self.board.drop_card(name, f"It is no longer in {self.file}.")
            for name, entry in entries.items():
                taken = name in self.board.cards and self.board.cards[name].kind != self.kind
                if (self._shown.get(name) != entry or name in again) and not taken:
                    self._shown[name] = entry
                    await self.board.put_card(self.card(name, entry))


def as_name(text: str) -> str:
    """The nearest thing to `text` that can name a card. Empty if there is none."""
    text = unicodedata.normalize("NFC", text)  # macOS may spell a folder's é as e and an accent
    if _NAME.fullmatch(_shape(text)):
        return text
    words = (text[word.start() : word.end()] for word in re.finditer("a+", _shape(text)))
    return "-".join(words)[:64].rstrip("-")


def _shape(text: str) -> str:
    """The text with an `a` for each letter, mark and digit of any script."""
    return "".join("a" if unicodedata.category(character)[0] in "LMN" else character for character in text)


def _check_spelling(name: str, place: str = "") -> None:
    if not _NAME.fullmatch(_shape(name)) or name == SERVER:
        rule = f"use up to 64 letters and digits, with single - or _ between them, and not “{SERVER}”"
        raise Refused(f"{place}{name!r} cannot name a card: {rule}.", field="name")
