"""Views in a CLI that can show only text: in its status line, or as a hook's message."""

from collections import deque

from plugloom.adapters.common.records import Json
from plugloom.model.drawing import Drawing, as_text, share
from plugloom.runtime import surface
from plugloom.runtime.agent import Agent

COLUMNS = 80
PRINTED_ROWS = 8


class TextViews:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.toasts: deque[str] = deque(maxlen=5)
        self._printed: list[Json] = []

    def bands(self, rows: int, now: float) -> str:
        return as_text(Drawing(self._lines(rows)), now)

    def changed_bands(self, now: float) -> str:
        """The bands, unless they have been printed as they are."""
        before, self._printed = self._printed, self._lines(PRINTED_ROWS)
        return "" if self._printed == before else as_text(Drawing(self._printed), now)

    def take_toasts(self) -> str:
        text = "\n".join(self.toasts)
        self.toasts.clear()
        return text

    def _lines(self, rows: int) -> list[Json]:
        drawings = [Drawing(_without_buttons(band.lines), band.more) for _, band in surface.bands(self.agent)]
        return [line for band in share(drawings, rows, COLUMNS) for line in band]


def _without_buttons(lines: list[Json]) -> list[Json]:
    """Nothing here can be pressed. A row that held only buttons goes too."""
    kept = []
    for line in lines:
        parts = [part for part in line.get("parts", ()) if part["type"] != "button"]
        if line["type"] != "row":
            kept.append(line)
        elif any(part.get("text", "elapsed").strip(" ·") for part in parts):
            kept.append({"type": "row", "parts": parts})
    return kept
