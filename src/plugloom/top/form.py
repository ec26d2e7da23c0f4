"""A card's options as a form, made from its schema. The host checks and converts what is typed."""

import json
from collections.abc import Awaitable, Callable, Collection
from itertools import compress
from typing import Any, ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, OptionList, Select, Static

from plugloom.launch.client import HostError
from plugloom.model.text import clean
from plugloom.runtime.options import alternatives

from .remote import Json
from .widgets import plain


def as_typed(value: object) -> str:
    """A value as `plugloom on CARD OPTION=VALUE` takes it."""
    if isinstance(value, list) and all(_bare(item) for item in value):
        return ", ".join(value)
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class Form(ModalScreen[None]):
    """`save` gets only what was changed, and returns False if the person thinks better of it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("ctrl+s", "save"),
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]

    def __init__(self, title: str, schema: Json, options: Json, save: Callable[[Json], Awaitable[bool]]) -> None:
        super().__init__()
        self._heading, self._schema, self._save = title, schema, save
        self._fields = {name: self._field(name, options) for name in schema["properties"]}
        self._before: Json = {}

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = plain(self._heading)
            dialog.border_subtitle = "tab next · ctrl+s save · esc cancel"
            with _Fields():
                for name, field in self._fields.items():
                    with Horizontal(classes="field"):
                        yield Label(plain(f"{name} *" if name in self._schema.get("required", ()) else name))
                        yield field
            yield Static(id="about")
            with Horizontal(classes="buttons"):
                yield Button("Save", "primary", action="screen.save", compact=True)
                yield Button("Cancel", action="screen.dismiss", compact=True)

    def on_mount(self) -> None:
        self._before = self._values()

    def on_descendant_focus(self) -> None:
        for name, field in self._fields.items():
            if field.has_focus:
                self._say(self._schema["properties"][name].get("description", ""), "dim")

    @on(Input.Submitted)
    def action_save(self) -> None:
        if not any(worker.node is self and not worker.is_finished for worker in self.workers):
            self.run_worker(self._submit())

    async def _submit(self) -> None:
        try:
            if await self._save({name: new for name, new in self._values().items() if new != self._before[name]}):
                self.dismiss()
        except HostError as error:
            self.call_after_refresh(self._say, str(error), "bold red")  # after the focus is back from a question

    def _say(self, text: str, style: str) -> None:
        self.query_one("#about", Static).update(plain(text, style))

    def _values(self) -> Json:
        return {name: None if field.value is Select.NULL else field.value for name, field in self._fields.items()}

    def _field(self, name: str, options: Json) -> "Input | _Choice | _Ticks":
        field = self._schema["properties"][name]
        default = field.get("default")
        value = options.get(name, default)
        kinds = [kind for kind in alternatives(field, self._schema) if kind.get("type") != "null"]
        kind = kinds[0] if len(kinds) == 1 else {}
        if kind.get("type") == "boolean":
            return _Switch(bool(value))
        if choices := kind.get("enum"):
            chosen = value if value in choices else Select.NULL
            listed = [(plain(choice), choice) for choice in choices]
            return _Choice(listed, value=chosen, allow_blank=default is None, prompt="not set", compact=True)
        if choices := alternatives(kind.get("items") or {}, self._schema)[0].get("enum"):
            return _Ticks(choices, value or ())
        hint = as_typed(default)
        if not hint and kind.get("items") == {"type": "string"}:
            hint = "a, b, c"
        return Input(_flat(as_typed(options.get(name))), _flat(hint), compact=True)


class _Fields(VerticalScroll, can_focus=False, inherit_bindings=False):
    """Up and down go from field to field."""


class _Choice(Select[Any], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "show_overlay")]


class _Ticks(OptionList):
    """Any of several choices. Textual's own boxes tell on from off by colour alone."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "select")]

    def __init__(self, choices: list[Any], ticked: Collection[Any]) -> None:
        self._ticks = [choice in ticked for choice in choices]
        self._choices = choices
        super().__init__(*map(self._row, range(len(choices))), compact=True)

    @property
    def value(self) -> Any:
        return list(compress(self._choices, self._ticks))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """At either end, the key goes on to the form."""
        return (action, self.highlighted) not in (("cursor_up", 0), ("cursor_down", self.option_count - 1))

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        index = selected.option_index
        self._ticks[index] = not self._ticks[index]
        self.replace_option_prompt_at_index(index, self._row(index))

    def _row(self, index: int) -> Text:
        return plain(f"[{'x' if self._ticks[index] else ' '}] {self._choices[index]}")


class _Switch(_Ticks):
    def __init__(self, on: bool) -> None:
        super().__init__([""], [""] if on else [])

    @property
    def value(self) -> bool:
        return self._ticks[0]


def _bare(item: object) -> bool:
    """Whether it comes back the same from a list with commas."""
    return isinstance(item, str) and item == item.strip() and "," not in item and item[:1] not in "[{"


def _flat(text: str) -> str:
    return clean(text).replace("\n", " ")
