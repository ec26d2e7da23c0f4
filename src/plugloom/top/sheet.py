"""A dialog with something to read to its end, and answers below it."""

import time
from collections.abc import Mapping
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Static

from plugloom.launch.client import HostError

from .remote import Json, Remote
from .widgets import Page, plain

UNREAD_SECONDS = 0.5
"""A key or a click that comes sooner than this after it opens was not meant for it."""


class Sheet(ModalScreen[None]):
    """The page has the focus, so a stray Enter or Space gives no answer."""

    AUTO_FOCUS = "Page"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self, remote: Remote, title: str, answers: Mapping[str, str], *fields: Widget) -> None:
        super().__init__()
        self.remote, self.page = remote, Page()
        self._heading, self._answers, self._fields = title, answers, fields
        self._status = Static(id="status")
        self._opened = time.monotonic()
        self._sending = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog sheet") as dialog:
            dialog.border_title = plain(self._heading)
            yield from (self.page, *self._fields, self._status)
            with Horizontal(classes="buttons"):
                for key, label in self._answers.items():
                    yield Button(plain(f"{label} ({key})"), name=key, compact=True)
                yield Button(Text("Close (esc)"), compact=True)

    async def answer(self, key: str) -> None:
        """Act on one of the answers. A `HostError` is shown, and the sheet stays."""
        raise NotImplementedError

    def remark(self, text: str) -> None:
        self._status.update(plain(text, "yellow"))

    def close(self) -> None:
        if self.is_active:
            self.dismiss()

    def on_button_pressed(self, pressed: Button.Pressed) -> None:
        if pressed.button.name:
            self._choose(pressed.button.name)
        else:
            self.close()

    def on_key(self, key: events.Key) -> None:
        if key.character and key.character in self._answers:
            key.stop()
            self._choose(key.character)

    def _choose(self, key: str) -> None:
        if self._sending or time.monotonic() - self._opened < UNREAD_SECONDS:
            return
        if key == "y" and not self.page.is_vertical_scroll_end:  # the end may be the part that matters
            self.page.scroll_end(animate=False, immediate=True)
            self.remark("This is the end of it. Press y again to go ahead.")
            return
        self._sending = True
        self.run_worker(self._send(key))

    async def _send(self, key: str) -> None:
        try:
            await self.answer(key)
        except HostError as error:
            self.remark(str(error))
        finally:
            self._sending = False


def buttons(labels: Mapping[str, str], text: str = "") -> Json:
    """A line for a `Page`, with a button for each id, and text after them."""
    parts: list[dict[str, Any]] = []
    for name, label in labels.items():
        parts += [{"type": "button", "id": name, "label": label}, {"type": "text", "text": " "}]
    return {"lines": [{"type": "row", "parts": [*parts, {"type": "text", "text": text}]}], "more": 0}
