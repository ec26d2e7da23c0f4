"""The link behind channel.mjs, for CLIs that load a JavaScript plugin which can reach the host's socket."""

import time
from contextlib import suppress
from typing import Any

from plugloom.adapters.base import Json
from plugloom.model.capabilities import Capability
from plugloom.model.drawing import Drawing, share
from plugloom.model.errors import NotFound
from plugloom.model.events import Prompted
from plugloom.runtime import surface, tells
from plugloom.runtime.link import Unavailable

from .bridge import BridgeLink

BAND_ROWS = 6
PANE_ROWS = 14
COLUMNS = 80
"""The bridges do not report the width, so rows are shared out as for a narrow terminal."""
MENU = "loom"
_BETWEEN_POLLS = 2


class ChannelLink(BridgeLink):
    """The bridge's event `x` goes to the method `on_x(event, waiting)`, which returns the answer."""

    _pane = ""

    async def decode(self, event: Json, waiting: bool) -> Any:
        return await getattr(self, f"on_{event['name']}")(event, waiting)

    async def prompt(self, event: Prompted, waiting: bool) -> Json:
        if event.by_person and event.subagent is None:
            self._pane = ""
        outcome = await self.dispatch(event, waiting=waiting)
        self.refresh()  # the answer must bring the system prompt that goes with this turn
        return {"text": outcome.text, "block": outcome.block}

    async def on_command(self, event: Json, waiting: bool) -> None:
        async def run() -> None:
            if said := await surface.run_command(self.agent, event["command"], event.get("text", "")):
                self.toast(said)

        self.board.start(run())

    async def on_press(self, event: Json, waiting: bool) -> None:
        async def press() -> None:
            try:
                await surface.press(self.board, self.agent, event["button"])
            except NotFound as gone:
                self.toast(str(gone))

        if event["button"]:
            self.board.start(press())
        else:
            self.open_pane("")

    def state(self) -> Json:
        lines, buttons = self._views() if self.agent.can(Capability.DRAW) else ([], [])
        commands = {name: (method.__doc__ or "").split("\n")[0] for name, (_, method) in self._commands().items()}
        return {
            "arrows": any(arrow.active for arrow in self.agent.arrows.values()),
            "wait": sorted(event.handler for event in self.board.awaited(self.agent)),
            "system": tells.system_prompt(self.agent),
            "lines": lines,
            "buttons": buttons,
            "commands": list(commands.items()),
        }

    def absence(self) -> str | None:
        if not self.heard:
            return f"The bridge in {self.adapter.title} has not called yet."
        if not self.polls and time.monotonic() - self.heard > _BETWEEN_POLLS:
            return f"The bridge in {self.adapter.title} has stopped calling."
        return None

    def toast(self, text: str) -> None:
        if self.agent.can(Capability.TOAST):
            self.push("toast", text)

    def open_pane(self, card: str) -> None:
        self._pane = card
        self.refresh()

    async def fill(self, text: str) -> bool:
        if self.agent.status != "waiting" and self.agent.can(Capability.FILL):
            with suppress(Unavailable):
                await self.request("fill", text)
                return True
        return False

    def _commands(self) -> dict[str, Any]:
        return surface.commands(self.agent) if self.launch.terminal else {}

    def _views(self) -> tuple[list[Json], list[Json]]:
        """The lines to draw, and their buttons. No key is offered: a menu presses them."""
        shown = share([band for _, band in surface.bands(self.agent)], BAND_ROWS, COLUMNS)
        lines = [line for band in shown for line in band]
        arrow = self.agent.arrows.get(self._pane)
        if arrow and (pane := arrow.drawing("pane")):
            title = {"type": "text", "text": getattr(arrow.plugin, "title", "") or self._pane, "bold": True}
            heading = {"type": "row", "parts": [title, {"type": "text", "text": "  "}, _CLOSE]}
            lines += [heading, *share([Drawing(pane.lines, pane.more)], PANE_ROWS, COLUMNS)[0]]
        buttons = [part for line in lines for part in line.get("parts", ()) if part["type"] == "button"]
        return lines + [_HINT] * bool(buttons), buttons


_CLOSE = {"type": "button", "id": "", "label": "Close"}
_HINT = {"type": "row", "parts": [{"type": "text", "text": f"/{MENU} presses a [button]", "dim": True}]}
