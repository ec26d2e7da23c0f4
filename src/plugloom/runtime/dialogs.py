"""The dialogs that an agent's CLI is showing. Each is closed once: in the terminal, by a card, or by the person."""

import asyncio
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from plugloom.model.errors import NotFound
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


class DialogAnswer(NamedTuple):
    yes: bool
    message: str = ""


@dataclass(eq=False)
class Dialog:
    asked: PermissionAsked
    since: float
    id: str = field(default_factory=lambda: secrets.token_hex(3))
    """Random, so that an answer to a dialog of an earlier host fits none of this one's."""
    answer: DialogAnswer | None = None
    """Set if it was answered from outside the terminal."""
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    """A link that can pass an answer on waits for this, on a request of its own."""


class Dialogs:
    def __init__(self) -> None:
        self._open: dict[str, Dialog] = {}

    def __iter__(self) -> Iterator[Dialog]:
        return iter(list(self._open.values()))

    def askers(self) -> set[str | None]:
        """The subagents that wait, with None for the main agent."""
        return {dialog.asked.subagent for dialog in self}

    def open(self, asked: PermissionAsked, now: float) -> Dialog:
        dialog = Dialog(asked, now)
        self._open[dialog.id] = dialog
        return dialog

    def answer(self, dialog_id: str, answer: DialogAnswer) -> Dialog:
        """The first answer wins."""
        if dialog_id not in self._open:
            raise NotFound("That dialog has closed already.")
        dialog = self._open[dialog_id]
        dialog.answer = answer
        self._close(dialog)
        return dialog

    def close_after(self, event: Event) -> None:
        """Close those that an event shows to be over."""
        for dialog in self:
            if _shows_closed(event, dialog.asked):
                self._close(dialog)

    def _close(self, dialog: Dialog) -> None:
        del self._open[dialog.id]
        dialog.closed.set()


def _shows_closed(event: Event, asked: PermissionAsked) -> bool:
    if isinstance(event, Noted):
        return event.status in ("working", "idle") and event.subagent in (None, asked.subagent)
    if isinstance(event, Started | Ended):
        return True
    if event.subagent != asked.subagent:
        return False
    if isinstance(event, DialogClosed):
        return event.call in ("", asked.call.id)
    return isinstance(event, Prompted | Stepped | ToolCalled | ToolFinished | TurnEnded | SubagentEnded)
