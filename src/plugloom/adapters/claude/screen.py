"""What the mod draws: a band above the prompt, and panes."""

from contextlib import suppress

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.bridge.screen import Screen
from plugloom.adapters.common.decoder import Exchange
from plugloom.adapters.common.records import Json
from plugloom.model import events as ev
from plugloom.model.drawing import for_terminal, share
from plugloom.model.errors import NotFound
from plugloom.runtime import surface


class ModScreen(Screen):
    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        self.interactive = self.launch.terminal
        self.room = (0, 80)
        self._panes: set[str] = set()
        self._asked_for = ""

    def state(self) -> Json:
        if not self.interactive:
            return {"band": [], "panes": {}, "commands": {}}
        bands = [band for _, band in surface.bands(self.agent)]
        self._panes &= self.agent.arrows.keys()
        panes = {card: self.agent.arrows[card].drawing("pane") for card in self._panes}
        return {
            "notice": self._notice(),
            "room": self.room,
            "band": [line for lines in share(bands, *self.room) for line in lines],
            "panes": {card: for_terminal(pane) for card, pane in panes.items() if pane},
            "commands": self.commands(),
        }

    def open_pane(self, card: str) -> None:
        self._asked_for = card

    async def decode(self, exchange: Exchange) -> None:
        await super().decode(exchange)
        self.link.board.changed(self.agent, redraw=True)

    async def on_room(self, exchange: Exchange) -> None:
        rows, columns = exchange.payload["room"]
        self.room = (rows or 0, columns or 80)

    async def on_typing(self, exchange: Exchange) -> None:
        await self.report(ev.Noted(typing=exchange.payload["typing"]))

    async def on_pane_closed(self, exchange: Exchange) -> None:
        self._panes.discard(exchange.payload["id"])

    async def on_command(self, exchange: Exchange) -> None:
        self._asked_for = ""
        text = await surface.run_command(self.agent, exchange.payload["command"], exchange.payload.get("text", ""))
        exchange.reply = {"text": text, "open": self._pane_to_open()}

    async def on_press(self, exchange: Exchange) -> None:
        self._asked_for = ""
        with suppress(NotFound):  # the view has changed since it was drawn
            await surface.press(self.link.board, self.agent, exchange.payload["button"])
        exchange.reply = {"text": "", "open": self._pane_to_open()}

    def _notice(self) -> str:
        """A band says what Claude waits for, but a small terminal has no room for one."""
        slow = [arrow.card.title for arrow in self.agent.arrows.values() if arrow.awaited_since]
        return f"Waiting for {', '.join(slow)}" if slow and self.room[0] <= 0 else ""

    def _pane_to_open(self) -> Json | None:
        """Claude places a pane only if the press or the command that asks for it opens it."""
        if not (card := self._asked_for):
            return None
        self._panes.add(card)
        most = {"rows": 24, "columns": 72}  # left to itself, Claude gives a third of the screen
        return {"id": card, "title": self.link.board.card(card).title, "focus": True, "closeOnEscape": True, **most}
