"""A box for a prompt to one agent."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Static, TextArea

from plugloom.launch.client import HostError
from plugloom.model.text import clean

from .remote import Origin, Remote
from .widgets import plain


class Prompt(ModalScreen[None]):
    """It stays, with its text, if the prompt is refused. Pasted line breaks are kept."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss"), Binding("enter", "send", priority=True)]

    def __init__(self, remote: Remote, origin: Origin) -> None:
        super().__init__()
        self._remote, self._origin = remote, origin
        self._text, self._refusal = TextArea(compact=True), Static(id="status")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = plain(f"A prompt for {self._origin.name}")
            dialog.border_subtitle = "enter sends · esc cancels"
            yield from (self._text, self._refusal)

    async def action_send(self) -> None:
        try:
            said = await self._remote.call("POST", f"{self._origin.path}/say", {"text": self._text.text})
        except HostError as error:
            self._refusal.update(plain(error, "red"))
            return
        name = clean(self._origin.name)
        self.notify(f"Sent to {name}." if said["sent"] else f"{name} gets it when its turn ends.", markup=False)
        self.dismiss()
