"""The saved MCP servers, and all that a person does with them but draw arrows."""

import asyncio
import dataclasses
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit

from pydantic import Field

from plugloom.model.errors import Refused
from plugloom.runtime.board import Board
from plugloom.runtime.card import Card

from ..cli import Cli
from ..protocol import Catalogue, Json
from ..registry import Registry, Saved
from . import secrets
from .card import ServerOffer
from .faults import wants_sign_in
from .pool import Pool
from .spec import Server

if TYPE_CHECKING:
    from .oauth import Begun

SIGN_IN_SECONDS = 600


class SavedServers(Saved):
    opted_in: bool = False
    servers: dict[str, Server] = Field({})


class Servers(Registry[SavedServers, Server]):
    kind, file_name, model = "mcp", "mcp.json", SavedServers

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.pool = Pool()
        self._signing_in: dict[str, tuple[Begun, asyncio.Future[str]]] = {}
        """By card. The future gives why it failed, or nothing."""

    def entries(self, saved: SavedServers) -> Mapping[str, Server]:
        return saved.servers

    def card(self, name: str, entry: Server) -> Card:
        offer = type(name, (ServerOffer,), {"__doc__": entry.target, "name": name, "server": entry, "pool": self.pool})
        return Card(name, offer, self.kind, str(self.file))

    async def add(self, name: str, server: Server, *, replace: bool = False) -> Server:
        self.check_name(name, replace=replace)
        earlier = self.read().servers.get(name)
        sealed = await asyncio.to_thread(secrets.seal, name, server)
        async with self.editing() as saved:
            saved.servers[name] = sealed = sealed.model_copy(update={"added": round(time.time(), 3)})
        self._forget_failure(name)
        if earlier and secrets.places(earlier) and not secrets.places(sealed):
            with suppress(Refused):
                await asyncio.to_thread(secrets.forget, name)
        return sealed

    async def edit(self, name: str, fields: Mapping[str, object]) -> Server:
        """Change some fields. Its arrows stay, as do the secrets that still say `[masked]`, and its sign-in."""
        earlier = self.get(name)
        edited = Server.checked(**{**earlier.model_dump(), **fields})
        if (edited.url, edited.client_id) != (earlier.url, earlier.client_id):
            edited = edited.model_copy(update={"oauth": False})
        return await self.add(name, await asyncio.to_thread(secrets.carry_over, name, earlier, edited), replace=True)

    async def remove(self, name: str) -> str:
        """Returns a warning if a secret is left behind."""
        server = self.get(name)
        async with self.editing() as saved:
            del saved.servers[name]
        try:
            try:
                if server.oauth:
                    await (await _oauth()).sign_out(name, await _unsealed(name, server))
            finally:
                if secrets.places(server):
                    await asyncio.to_thread(secrets.forget, name)
        except Refused:
            return f"The keyring could not be reached, so the secrets of {name} may still be there."
        return ""

    async def test(self, name: str, cwd: Path, env: Mapping[str, str]) -> Catalogue:
        """Start it once, apart from any agent."""
        server = self.get(name)
        try:
            has = await self.pool.try_out(name, server, Cli(lambda: cwd, lambda: env))
        except Refused as refusal:
            if str(refusal).startswith(wants_sign_in(name)):
                self.figures(name)["needs_sign_in"] = True
            raise
        self._forget_failure(name)
        return dataclasses.replace(has, tools=[tool for tool in has.tools if server.offers(tool["name"])])

    def figures(self, name: str) -> Json:
        """What the card's arrows have found out and counted."""
        card = self.board.cards.get(name)
        return card.shared.touch() if card and card.kind == self.kind else {}

    async def sign_in(self, name: str, redirect_uri: str, client_id: str = "") -> str:
        """The address at which the person signs in."""
        if not self.get(name).url:
            raise Refused(f"{name} is a local server. Only remote ones have a sign-in.")
        begun = await (await _oauth()).begin(name, await _unsealed(name, self.get(name)), redirect_uri, client_id)
        self._signing_in[name] = begun, asyncio.get_running_loop().create_future()
        return str(begun.url)

    async def finish_sign_in(self, callback_url: str) -> str:
        """Take the address that the browser was sent back to, and return the card's name."""
        state = parse_qs(urlsplit(callback_url).query).get("state", [""])[0]
        for name, (begun, outcome) in self._signing_in.items():
            if begun.state == state and not outcome.done():
                try:
                    await begun.finish(callback_url)
                    server = self.get(name).model_copy(update={"oauth": begun.oauth, "added": round(time.time(), 3)})
                    async with self.editing() as saved:  # a new entry, so its arrows connect again
                        saved.servers[name] = server
                except Refused as refusal:
                    _settle(outcome, str(refusal))
                    raise
                self._forget_failure(name)
                _settle(outcome, "")
                return name
        raise Refused("This address belongs to no sign-in that is under way. Sign in again.")

    async def signed_in(self, name: str) -> None:
        """Wait for the end of a sign-in."""
        if name not in self._signing_in:
            raise Refused(f"No sign-in to {name} is under way.")
        done, _ = await asyncio.wait([self._signing_in[name][1]], timeout=SIGN_IN_SECONDS)
        if failure := done.pop().result() if done else "Nobody signed in within ten minutes.":
            raise Refused(failure)

    def _forget_failure(self, name: str) -> None:
        for figure in ("failure", "needs_sign_in"):
            self.figures(name).pop(figure, None)


def _settle(outcome: asyncio.Future[str], failure: str) -> None:
    if not outcome.done():
        outcome.set_result(failure)


async def _oauth() -> Any:
    return await asyncio.to_thread(import_module, ".oauth", __package__)


async def _unsealed(name: str, server: Server) -> Server:
    bare = server.model_copy(update={"headers": {}})
    return (await asyncio.to_thread(secrets.unseal, name, bare, {}))[0]
