"""One agent's MCP server: all that its arrows offer."""

import asyncio
import json
from contextlib import suppress

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.gateway import PAIR, PLACEHOLDER, TOOLS_AT_START
from plugloom.adapters.common.gateway_names import CALL, LIST
from plugloom.model.errors import Refused
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .cli import Cli
from .listing import Listing
from .offer import Offer
from .protocol import (
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    RESOURCE_NOT_FOUND,
    Json,
    Progress,
    RpcError,
    compact,
    text_result,
)
from .session import Session

RELIST_SECONDS = 3


class Endpoint:
    def __init__(self, board: Board, agent: Agent) -> None:
        self._board, self._agent = board, agent
        self._cli = Cli(lambda: agent.cwd, lambda: agent.env)
        self._sessions = self._cli.sessions
        self._at_start: dict[str, Json] | None = None
        self._offers: list[Offer] = []
        self._listing = Listing()
        self._listed = asyncio.Event()
        """The CLI has fetched the tools since they last changed."""
        self._listed.set()

    def open(self) -> Session:
        self._sessions.append(session := Session(self._answer, self._ready, self._cli.roots_changed))
        self._at_start = self._recall_first_list()
        self.sync()
        return session

    def close(self, session: Session) -> None:
        session.close()
        self._sessions.remove(session)
        self.sync()

    def sync(self) -> None:
        """Start and stop offers as the arrows say, and tell the CLI what has changed. Cheap when nothing has."""
        offers = []
        for arrow in self._agent.arrows.values():
            if isinstance(offer := arrow.plugin, Offer):
                if offer.link is not self._agent.link:  # the CLI was restarted, perhaps with the pair this time
                    self._board.reconnect_soon(arrow)
                reachable, listed = bool(self._sessions), self._at_start or ()
                if (offer.reachable, offer.listed_at_start) != (reachable, listed):
                    offer.reachable, offer.listed_at_start = reachable, listed
                    offer.redraw()
                if arrow.active and (reachable or not offer.waits_for_cli):
                    offers.append(offer)
        earlier, self._offers = self._offers, offers
        for offer in earlier:
            if offer not in offers:
                offer.stop()
        for offer in offers:
            if offer not in earlier:
                offer.start(self._cli)
        if self._listing.sources != [offer.catalogue for offer in offers]:
            old, self._listing = self._listing, Listing(offers)
            for kind in self._listing.changes_since(old):
                self._announce(kind)

    async def settle(self, card: str) -> None:
        self.sync()
        await asyncio.gather(*(offer.ready() for offer in self._offers if offer.name == card))
        self.sync()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._listed.wait(), RELIST_SECONDS)
        await self._agent.link.settle()

    def _has(self, feature: str) -> bool:
        link = self._agent.link
        return isinstance(link, AgentLink) and bool(link.launch.notes.gateway.get(feature))

    def _announce(self, kind: str) -> None:
        if (kind == "tools" and self._has("pair")) or (kind == "resources" and not self._has("resources")):
            return
        for session in self._sessions:
            session.notify(f"notifications/{kind}/list_changed")
            if kind == "tools":
                self._listed.clear()

    async def _ready(self) -> None:
        await asyncio.gather(*(offer.ready() for offer in self._offers))

    def _recall_first_list(self) -> dict[str, Json] | None:
        link = self._agent.link
        if isinstance(link, AgentLink):
            with suppress(OSError, ValueError):
                return dict(json.loads((link.launch.folder / TOOLS_AT_START).read_bytes()))
        return None

    def _tools(self) -> list[Json]:
        """A CLI that never lists again gets the servers' tools as they are at its start, and the pair for the rest."""
        link = self._agent.link
        if not (isinstance(link, AgentLink) and self._has("pair")):
            return self._listing.listed("tools")
        if self._at_start is None:
            tools = [(name, tool) for name, tool in self._listing.tools.items() if tool.offer.waits_for_cli]
            self._at_start = {name: tool.listed for name, tool in tools if not tool.offer.needs_pair(tool.own)}
            with suppress(OSError):  # for a later host, and for the CLI's subagents
                link.launch.write(TOOLS_AT_START, json.dumps(self._at_start))
            self.sync()
        return [*PAIR, *self._at_start.values()]

    async def _answer(self, method: str, params: Json, progress: Progress) -> Json:
        self.sync()  # an arrow that went a moment ago counts as gone
        match method:
            case "tools/call":
                return await self._call(params, progress)
            case "tools/list":
                self._listed.set()
                return {"tools": self._tools()}
            case "prompts/list":
                prompts = self._listing.listed("prompts")
                return {"prompts": [PLACEHOLDER, *prompts] if self._has("placeholder") else prompts}
            case "resources/list":
                return {"resources": self._listing.listed("resources")}
            case "resources/templates/list":
                return {"resourceTemplates": self._listing.listed("templates")}
            case "prompts/get" if params.get("name") == PLACEHOLDER["name"]:
                text = f"Tell me which tools plugloom has switched on: {', '.join(self._listing.tools) or 'none'}."
                return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}
            case "prompts/get":
                offer, own = self._prompt(params)
                return await offer.request(method, own, progress)
            case "resources/read":
                return await self._read(params, progress)
            case "completion/complete":
                return await self._complete(params, progress)
            case "ping":
                return {}
        raise RpcError(METHOD_NOT_FOUND, "Method not found")

    async def _call(self, params: Json, progress: Progress) -> Json:
        name, arguments = params.get("name"), params.get("arguments") or {}
        try:
            if name == LIST and self._has("pair"):
                return await self._describe(arguments.get("server"))
            if name == CALL and self._has("pair"):
                name, arguments = arguments.get("tool"), arguments.get("arguments") or {}
            if not isinstance(name, str) or not isinstance(arguments, dict):
                raise Refused("Give the tool's name as a string, and its arguments as an object.")
            if name not in self._listing.tools:
                await self._await_card(name.partition("__")[0])
            if (tool := self._listing.tools.get(name)) is None:
                raise Refused(f"{name} is not available: the user has switched it off, or there is no such tool.")
            return await tool.offer.request("tools/call", params | {"name": tool.own, "arguments": arguments}, progress)
        except Refused as refusal:
            return text_result(str(refusal), error=True)

    async def _describe(self, card: str | None) -> Json:
        await self._await_card(card)
        tools = [
            {field: value for field, value in item.listed.items() if field not in ("_meta", "icons", "execution")}
            for item in self._listing.tools.values()
            if card in (None, "", item.offer.name)
        ]
        if tools:
            return text_result("\n".join(map(compact, tools)))
        if card:
            return text_result(f"The user has switched on no tools of {card}.")
        return text_result("The user has switched on no tools.")

    async def _await_card(self, card: str | None) -> None:
        await asyncio.gather(*(offer.ready() for offer in self._offers if not card or offer.name == card))
        self.sync()

    def _prompt(self, naming: Json) -> tuple[Offer, Json]:
        if (prompt := self._listing.prompts.get(str(naming.get("name")))) is None:
            raise RpcError(INVALID_PARAMS, f"The prompt {naming.get('name')} is not switched on.")
        return prompt.offer, naming | {"name": prompt.own}

    async def _read(self, params: Json, progress: Progress) -> Json:
        refusal = RpcError(RESOURCE_NOT_FOUND, f"No server that is switched on has {params.get('uri')}.")
        for offer, uri in self._listing.owners(str(params.get("uri"))):
            try:
                return await offer.request("resources/read", params | {"uri": uri}, progress)
            except RpcError as error:
                refusal = error
        raise refusal

    async def _complete(self, params: Json, progress: Progress) -> Json:
        ref = params.get("ref") or {}
        with suppress(RpcError):  # most servers complete nothing
            if template := self._listing.templates.get(str(ref.get("uri"))):
                offer, own = template.offer, ref | {"uri": template.own}
            else:
                offer, own = self._prompt(ref)
            return await offer.request("completion/complete", params | {"ref": own}, progress)
        return {"completion": {"values": []}}
