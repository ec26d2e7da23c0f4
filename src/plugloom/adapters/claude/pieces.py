"""An event that is too large for one request of the mod's comes in pieces."""

import json
from collections import deque

from plugloom.adapters.common.records import Json

MOST_PIECES = 64
"""Of about half a million characters each."""


class Pieces:
    def __init__(self) -> None:
        self._texts: deque[str] = deque(maxlen=MOST_PIECES)

    def joined(self, events: list[Json]) -> list[Json]:
        """The events that are whole. One that lacks a piece goes by without plugins, and is counted as missed."""
        whole = []
        for event in events:
            if event["name"] == "tool_piece":
                self._texts.append(event["text"])
            elif "pieces" in event:
                whole.append(self._join(event["pieces"]))
            else:
                whole.append(event)
        return whole

    def _join(self, count: int) -> Json:
        texts = list(self._texts)[-count:]
        self._texts.clear()
        if len(texts) < count:
            return {"name": "missed", "calls": 1}
        event: Json = json.loads("".join(texts))
        return event
