"""The dialogs that an agent's CLI is showing. Each is closed once: in the terminal, by a card, or by the person."""

import secrets
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from plugloom.model.dialog_text import DialogText, describe
from plugloom.model.events import (
    DialogClosed,
    Ended,
    Event,
    Noted,
    PermissionAsked,
    Prompted,
    Started,
    Stepped,
    SubagentEnded,
    ToolCalled,
    ToolFinished,
    TurnEnded,
)

KEPT_NAMES = 100


@dataclass(eq=False)
class Dialog:
    asked: PermissionAsked
    since: float
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    """Random, so that an answer to a dialog of an earlier host fits none of this one's."""
    answering: bool = False
    """An answer is on its way to the CLI."""
    put_to: set[object] = field(default_factory=set)
    """The arrows that may approve and have had their say on it."""

    @cached_property
    def text(self) -> DialogText:
        return describe(self.asked)


class Dialogs:
    def __init__(self) -> None:
        self._open: dict[str, Dialog] = {}
        self._closed: deque[str] = deque(maxlen=KEPT_NAMES)
        """The terminal may close a dialog while the cards are still at it."""

    def __iter__(self) -> Iterator[Dialog]:
        return iter(list(self._open.values()))

    def __len__(self) -> int:
        return len(self._open)

    def askers(self) -> set[str | None]:
        """The subagents that wait, with None for the main agent."""
        return {dialog.asked.subagent for dialog in self}

    def named(self, name: str) -> Dialog | None:
        """By the name that its link gave it."""
        return next((dialog for dialog in self if name and dialog.asked.dialog == name), None)

    def knows(self, name: str) -> bool:
        return name in self._closed or self.named(name) is not None

    def open(self, asked: PermissionAsked, now: float, put_to: Iterable[object]) -> None:
        if not self.knows(asked.dialog):
            dialog = Dialog(asked, asked.since or now, put_to=set(put_to))
            self._open[dialog.id] = dialog

    def close_after(self, event: Event) -> None:
        """Close those that an event shows to be over."""
        if isinstance(event, DialogClosed) and event.dialog:
            self._closed.append(event.dialog)
        for dialog in self:
            shows_closed = _closes_named if dialog.asked.dialog else _closes_unnamed
            if shows_closed(event, dialog.asked):
                del self._open[dialog.id]


def _closes_named(event: Event, asked: PermissionAsked) -> bool:
    """Its link reports the close, so other calls may come and go meanwhile."""
    if isinstance(event, DialogClosed):
        return event.dialog == asked.dialog
    if isinstance(event, ToolFinished):
        return bool(asked.call.id) and event.call.id == asked.call.id
    if isinstance(event, TurnEnded | SubagentEnded):
        return event.subagent == asked.subagent
    return isinstance(event, Ended)


def _closes_unnamed(event: Event, asked: PermissionAsked) -> bool:
    """The CLI does not say when it closes, so any sign that its asker has gone on counts."""
    if isinstance(event, Noted):
        return event.status in ("working", "idle") and event.subagent in (None, asked.subagent)
    if isinstance(event, Started | Ended):
        return True
    if event.subagent != asked.subagent:
        return False
    if isinstance(event, DialogClosed):
        return not event.dialog and event.call in ("", asked.call.id)
    return isinstance(event, Prompted | Stepped | ToolCalled | ToolFinished | TurnEnded | SubagentEnded)
