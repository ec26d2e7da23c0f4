"""A copy of the board that the host's stream keeps current, and the way back to the host."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2
from textual.dom import DOMNode
from textual.signal import Signal
from websockets.asyncio.client import unix_connect
from websockets.exceptions import WebSocketException

from plugloom import paths
from plugloom.launch.client import HostError, request

Json = dict[str, Any]

PATIENCE = 5.0
"""Seconds after which a silent host counts as away."""
RETRY = 0.5
_ORIGINS = {"everywhere": "From the defaults for everywhere.", "folder": "From the project's folder."}


@dataclass(frozen=True)
class Origin:
    """What arrows start from: an agent, or the new agents of a project or of everywhere."""

    key: str
    name: str
    arrows: dict[str, Json]
    agent: Json | None = None
    inherited: Collection[str] = ()
    """A project's arrows that would stay if its own default were deleted."""

    @property
    def path(self) -> str:
        return f"/v1/agents/{quote(self.key, safe='')}"

    def path_to(self, card: str) -> str:
        card = quote(card, safe="")
        return f"{self.path}/arrows/{card}" if self.agent else f"/v1/defaults/{card}?project={quote(self.key)}"


class Remote:
    def __init__(self, owner: DOMNode) -> None:
        self.changed: Signal[None] = Signal(owner, "changed")
        self.here = False
        """Whether the host answers. If not, the board is as it was last seen."""
        self.board: dict[str, Json] = defaultdict(dict)
        """The stream's sections: agents, cards, views, inbox, defaults and plans."""
        self._headers: dict[str, str] = {}

    def origins(self) -> dict[str, Origin]:
        """Running agents, then new agents, then ended agents."""
        agents = [
            Origin(key, one["name"], self._by_card(one["arrows"]), one) for key, one in self.board["agents"].items()
        ]
        running = [origin for origin in agents if origin.agent and origin.agent["status"] != "ended"]
        plans, general = self.board["plans"], self._by_card(self.board["defaults"].get(""))
        new = [Origin("", "new agents", general)]
        for project in sorted(plans):
            arrows = self._by_card(plans[project]["arrows"])
            inherited = {card for card in arrows if arrows[card]["origin"] != "own" or card in general}
            new.append(Origin(project, _title(project, list(plans)), arrows, inherited=inherited))
        return {origin.key: origin for origin in (*running, *new, *agents)}

    async def follow(self, changed: Callable[[], None]) -> None:
        """Call back after each change, for ever. It starts no host: one that was stopped stays so."""
        while True:
            with suppress(HostError, OSError, WebSocketException):
                await self._listen(changed)
            self.here = False
            changed()
            await asyncio.sleep(RETRY)

    async def call(self, method: str, path: str, body: object = None, *, timeout: float | None = 60) -> Any:
        """As `control`, but it can be cancelled, which calls a restart off."""
        if not self.here:
            raise HostError("The host is away, so nothing was changed.")
        transport = httpx2.AsyncHTTPTransport(uds=str(paths.socket_file()), verify=False)  # no TLS, so load no CAs
        try:
            async with httpx2.AsyncClient(transport=transport, headers=self._headers, timeout=timeout) as client:
                response = await client.request(method, f"http://localhost{path}", json=body)
            answer = response.json()
        except (httpx2.HTTPError, ValueError):
            raise HostError("The host gave no answer.") from None
        if response.is_error:
            raise HostError(str(answer["detail"]), response.status_code)
        return answer

    async def _listen(self, changed: Callable[[], None]) -> None:
        host = await asyncio.to_thread(request, "GET", "/v1/host", timeout=1)  # short, as quitting waits for it
        self._headers = {"Authorization": f"Bearer {host['token']}", "Plugloom-Actor": "top"}
        async with unix_connect(
            str(paths.socket_file()),
            "ws://localhost/v1/canvas/stream",
            additional_headers=self._headers,
            compression=None,
            max_size=None,
            ping_interval=PATIENCE,
            ping_timeout=PATIENCE,
            close_timeout=0.2,
        ) as stream:
            async for message in stream:
                self._take(json.loads(message))
                changed()
                await stream.send("next")

    def _by_card(self, arrows: list[Json] | None) -> dict[str, Json]:
        """A default arrow has no state of its own, and approves if its card does."""
        by_card = {}
        for arrow in arrows or ():
            approves = self.board["cards"].get(arrow["card"], {}).get("approves", False)
            reason = _ORIGINS.get(arrow.get("origin", ""), "")
            by_card[arrow["card"]] = {"state": "on", "reason": reason, "approves": approves, **arrow}
        return by_card

    def _take(self, frame: Json) -> None:
        if frame["hello"]:
            self.board.clear()
        self.here = True
        for section, entries in frame["changes"].items():
            merged = self.board[section] | entries
            self.board[section] = {key: entry for key, entry in merged.items() if entry is not None}


def _title(project: str, projects: list[str]) -> str:
    """A project goes by its folder, with as many of those above it as tell it from the others."""
    parts = Path(project).parts
    for length in range(1, len(parts)):
        name = "/".join(parts[-length:])
        if not any(other != project and other.endswith(f"/{name}") for other in projects):
            return f"new in {name}"
    return f"new in {project}"
