"""Which of the processes that have loaded a launch's mod is the agent.

← moves a conversation into Claude's background, under a new process and session id. Idle spare processes, and new
conversations begun from that screen, load the same mod folder.
"""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from plugloom.adapters.base import Json

if TYPE_CHECKING:
    from .link import ModLink


class Processes:
    def __init__(self, link: "ModLink") -> None:
        self._link = link
        self._current = ""
        self.in_background = False

    async def divert(self, route: str, body: Json) -> Json | None:
        import logging
        if route!="poll": logging.getLogger("plugloom").debug("RAW %s", str(body)[:1500])
        return None

    def take_over(self, body: Json) -> bool | None:
        """None if the process is the one that spoke last. Otherwise, whether it has yet to introduce itself."""
        if body["from"] == self._current:
            return None
        self._current = body["from"]
        return not any(event["name"] == "hello" for event in body.get("events", ()))
