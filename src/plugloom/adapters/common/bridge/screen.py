"""Views in a CLI that draws lines and has a menu to press their buttons."""

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.decoder import Decoder, Exchange
from plugloom.adapters.common.records import Json
from plugloom.model.capabilities import Capability
from plugloom.model.drawing import Drawing, share
from plugloom.model.errors import NotFound
from plugloom.runtime import surface

BAND_ROWS = 6
PANE_ROWS = 14
COLUMNS = 80
"""These bridges do not report the width, so rows are shared out as for a narrow terminal."""

_CLOSE = {"type": "button", "id": "", "label": "Close"}


class Screen(Decoder):
    """What a bridge is to draw, and the events that come from what it has drawn."""

    def state(self) -> Json:
        raise NotImplementedError

    def open_pane(self, card: str) -> None:
        raise NotImplementedError

    def prompted(self) -> None:
        """The person has sent a prompt."""

    def commands(self) -> dict[str, str]:
        """The slash commands of the agent's plugins, with their descriptions."""
        return {
            name: (method.__doc__ or arrow.card.summary).strip().partition("\n")[0]
            for name, (arrow, method) in surface.commands(self.agent).items()
        }


class MenuScreen(Screen):
    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        self._pane = ""

    def state(self) -> Json:
        lines = self._lines() if self.agent.can(Capability.DRAW) else []
        buttons = [part for line in lines for part in line.get("parts", ()) if part["type"] == "button"]
        if buttons:
            lines.append(_dim("/loom presses a [button]"))
        return {"lines": lines, "buttons": buttons, "commands": self.commands() if self.launch.terminal else {}}

    def open_pane(self, card: str) -> None:
        self._pane = card
        self.link.refresh()

    def prompted(self) -> None:
        self._pane = ""

    async def on_command(self, exchange: Exchange) -> None:
        self.link.board.start(self._run(exchange.payload["command"], exchange.payload.get("text", "")))

    async def on_press(self, exchange: Exchange) -> None:
        if button := exchange.payload["button"]:
            self.link.board.start(self._press(button))
        else:
            self.open_pane("")

    async def _run(self, command: str, text: str) -> None:
        if said := await surface.run_command(self.agent, command, text):
            self.link.toast(said)

    async def _press(self, button: str) -> None:
        try:
            await surface.press(self.link.board, self.agent, button)
        except NotFound as gone:
            self.link.toast(str(gone))

    def _lines(self) -> list[Json]:
        lines: list[Json] = []
        for band in share([band for _, band in surface.bands(self.agent)], BAND_ROWS, COLUMNS):
            lines += band
        arrow = self.agent.arrows.get(self._pane)
        if arrow and (pane := arrow.drawing("pane")):
            title = {"type": "text", "text": getattr(arrow.plugin, "title", "") or self._pane, "bold": True}
            lines.append({"type": "row", "parts": [title, {"type": "text", "text": "  "}, _CLOSE]})
            lines += share([Drawing(pane.lines, pane.more)], PANE_ROWS, COLUMNS)[0]
        return lines


def _dim(text: str) -> Json:
    return {"type": "row", "parts": [{"type": "text", "text": text, "dim": True}]}
