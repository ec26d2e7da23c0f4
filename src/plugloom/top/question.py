"""A question before something that is hard to take back."""

from collections.abc import Mapping
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from .widgets import plain


class Question(ModalScreen[str | None]):
    """Gives the key of the chosen answer, or None. Cancel has the focus, so a stray Enter or Space does nothing."""

    AUTO_FOCUS = "#cancel"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss"),
        Binding("right", "app.focus_next"),
        Binding("left", "app.focus_previous"),
    ]

    def __init__(self, title: str, text: str, answers: Mapping[str, str], *, danger: bool = False) -> None:
        super().__init__(classes="danger" if danger else "")
        self._heading, self._text, self._answers = title, text, answers

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = plain(self._heading)
            yield Static(plain(self._text), classes="text")
            with Horizontal(classes="buttons"):
                for key, label in self._answers.items():
                    yield Button(Text(f"{label} ({key})"), name=key, compact=True)
                yield Button("Cancel" if self._answers else "Close", id="cancel", compact=True)

    def on_button_pressed(self, pressed: Button.Pressed) -> None:
        self.dismiss(pressed.button.name)

    def on_key(self, key: events.Key) -> None:
        if key.character in self._answers:
            key.stop()
            self.dismiss(key.character)
