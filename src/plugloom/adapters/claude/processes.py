"""Which of the processes that have loaded a launch's mod is the agent.

← moves a conversation into Claude's background, under a new process and session id. The process that it left stays,
and idle spare ones load the same mod folder. One of those that gets a prompt becomes an agent of its own.
"""

import asyncio
from contextlib import suppress
from pathlib import Path

from plugloom.adapters.common.base import AgentLink, Json
from plugloom.adapters.common.notes import Notes
from plugloom.launch.launcher import OUTLIVES
from plugloom.model.events import Noted

_STANDBY = {
    "version": 1,
    "state": {"waits": ["prompted"], "judged": [], "band": [], "panes": {}, "commands": {}, "system": {}},
}


class Processes:
    def __init__(self, link: AgentLink) -> None:
        self._link, self._agent = link, link.agent
        self.current = ""
        self._tokens: dict[str, str] = {}
        """Of the agents that have branched off, by session."""
        self._branched = asyncio.Event()
        if (link.launch.folder / OUTLIVES).exists():
            link.launch.notes.background = True

    @property
    def in_background(self) -> bool:
        return self._link.launch.notes.background

    async def admit(self, body: Json) -> bool:
        """Whether a process that is not the current one is the agent from now on."""
        hello = next((event for event in body["events"] if event["name"] == "hello"), None)
        began_from = [event.get("earlier") for event in body["events"] if event["name"] == "started"]
        same = self._agent.session in ("", body["session"], *began_from)  # a reload, or a host that is new
        if body["background"]:
            spare = hello is None or (not hello["turns"] and hello["info"].get("agentType") == "claude")
            moved = not spare and not self.in_background
        else:
            moved = not self.current and not self.in_background and hello is not None  # the CLI was started again
        if not (same or moved):
            return False
        if body["background"] or not self._agent.session:
            await self._link.dispatch(Noted(session=body["session"]))  # the model forgets nothing in a move
        self.current, self._link.launch.notes.background = body["from"], body["background"]
        with suppress(OSError):
            mark = self._link.launch.folder / OUTLIVES
            if self.in_background:
                mark.touch()
            else:
                mark.unlink()
        return True

    async def stand_by(self, route: str, body: Json) -> Json:
        """The answer to a process that is not the agent."""
        session = body["session"]
        if route == "poll" and body["seen"] == _STANDBY["version"] and session not in self._tokens:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._branched.wait(), body["hold"])
        elif session not in self._tokens and any(e["name"] in ("prompted", "turn_began") for e in body["events"]):
            launch = await self._link.branch_off(Path(body["cwd"]), Notes(background=True, branched=True))
            self._tokens[session] = launch.token
            self._branched.set()
            self._branched.clear()
        return {"token": self._tokens[session]} if session in self._tokens else _STANDBY
