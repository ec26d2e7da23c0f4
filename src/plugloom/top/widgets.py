"""The two widgets that the screen is made of. Both take Rich `Text`, so nothing in them is read as markup."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.geometry import Region
from textual.message import Message
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from plugloom.model.drawing import Drawing, for_terminal
from plugloom.model.text import clean, duration

from .remote import Json

Block = Text | tuple[Text, Text] | Json
"""Text of our own, text with a margin at its left, or a plugin's drawing."""


def plain(text: object, style: str = "") -> Text:
    return Text(clean(str(text)), style)


class Rows(OptionList):
    """A list whose cursor stays on its row while rows come and go."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    @property
    def chosen(self) -> str | None:
        return self.highlighted_option.id if self.highlighted_option else None

    def show(self, rows: Mapping[str, Text]) -> None:
        keys, chosen = list(rows), self.chosen
        if keys != [option.id for option in self.options]:
            self.set_options(Option(row, key) for key, row in rows.items())
            if chosen is not None and chosen in rows:
                self.highlighted = keys.index(chosen)
            else:
                self.highlighted = 0 if rows else None
        for key, row in rows.items():
            if self.get_option(key).prompt != row:
                self.replace_option_prompt(key, row)


class Page(VerticalScroll):
    """Text and drawings. The cursor stays on its button through redraws, and never slides onto another."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,right,j", "step(1)", show=False),
        Binding("up,left,k", "step(-1)", show=False),
        Binding("enter,space", "press", "Press"),
    ]

    @dataclass
    class Pressed(Message):
        button: str

    def __init__(self, **named: Any) -> None:
        super().__init__(**named)
        self._blocks: Sequence[Block] = ()
        self._subject: object = None
        self._sheet = Static()
        self._buttons: dict[str, int] = {}
        """The line that each is on."""
        self._cursor: str | None = None
        self._ticks = False

    def compose(self) -> ComposeResult:
        yield self._sheet

    def show(self, subject: object, blocks: Iterable[Block]) -> None:
        """A new subject starts at the top."""
        if subject != self._subject:
            self._subject, self._cursor = subject, None
            self.scroll_home(animate=False)
        if (blocks := list(blocks)) != self._blocks:
            self._blocks = blocks
            self._draw()

    def on_mount(self) -> None:
        self.set_interval(1, self._tick)

    def _tick(self) -> None:
        if self._ticks and self.size:
            self._draw()

    def on_resize(self) -> None:
        self._draw()

    def on_focus(self) -> None:
        if self._cursor not in self._buttons:
            self._cursor = next(iter(self._buttons), None)
        self._draw()

    def on_blur(self) -> None:
        self._draw()

    def on_click(self, click: events.Click) -> None:
        if button := click.style.meta.get("button"):
            self._cursor = button
            self._draw()
            self.action_press()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "press" or bool(self._buttons)

    def action_press(self) -> None:
        if self._cursor in self._buttons:
            self.post_message(self.Pressed(self._cursor))

    def action_step(self, by: int) -> None:
        """To the next button, or past the last by a line."""
        buttons = list(self._buttons)
        index = buttons.index(self._cursor) + by if self._cursor in self._buttons else 0
        if 0 <= index < len(buttons):
            self._cursor = buttons[index]
            self._draw()
            self.scroll_to_region(Region(0, self._buttons[self._cursor], 1, 1), animate=False)
        else:
            self.scroll_relative(y=by, animate=False)

    def _draw(self) -> None:
        self._ticks = False
        lines = list(self._lines(self.scrollable_content_region.width or 80))
        had_buttons, self._buttons = bool(self._buttons), {}
        for number, line in enumerate(lines):
            for span in line.spans:
                if isinstance(span.style, Style) and "button" in span.style.meta:
                    self._buttons.setdefault(span.style.meta["button"], number)
        self._sheet.update(Text("\n").join(lines))
        if self.screen.focused is self and had_buttons != bool(self._buttons):
            self.refresh_bindings()

    def _lines(self, width: int) -> Iterator[Text]:
        console = self.app.console
        for block in self._blocks:
            if isinstance(block, Text):
                yield from block.wrap(console, width)
            elif isinstance(block, tuple):
                margin, text = block
                for number, line in enumerate(text.wrap(console, max(width - margin.cell_len, 1))):
                    yield Text.assemble(" " * margin.cell_len if number else margin, line)
            else:
                for row in for_terminal(Drawing(block["lines"], block["more"])):
                    parts = row.get("parts", [row])
                    # A row is cut, as in the CLI, unless that could hide a button.
                    cut = row["type"] == "row" and all(part["type"] != "button" for part in parts)
                    text = Text.assemble(*map(self._part, parts))
                    yield from text.wrap(console, width, no_wrap=cut, overflow="ellipsis" if cut else "fold")

    def _part(self, part: Json) -> Text:
        if part["type"] == "button":
            chosen = self.screen.focused is self and part["id"] == self._cursor
            style = Style(color="cyan", bold=chosen, reverse=chosen, meta={"button": part["id"]})
            return Text.assemble((f"[{clean(part['label'])}]", style))
        if part["type"] == "elapsed":
            self._ticks = True
            text = duration(abs(time.time() - part["since"]))
        else:
            text = part["text"]
        color = part.get("color", "").replace("gray", "dim")
        return plain(text, " ".join([color, *(name for name in ("bold", "dim") if part.get(name))]).strip())
