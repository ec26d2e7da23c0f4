"""The inbox. A row only opens its item, and an answer names that item, so a list that shifts cannot take one."""

import time
from collections.abc import Iterator
from typing import ClassVar
from urllib.parse import quote

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from plugloom.launch.client import HostError
from plugloom.model import wording
from plugloom.model.inbox import NO, SEEN, YES
from plugloom.model.text import duration, one_line

from . import texts
from .orders import Orders
from .remote import Json, Remote
from .sheet import Sheet, buttons
from .widgets import Block, Page, Rows, plain

_KEYS = {YES: "y", NO: "n", SEEN: "s"}
_SEND = "a"
_BAR = Text("│ ", "dim")
"""It keeps an agent's text from posing as ours."""


class Items(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "select", "Open")]


class InboxScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "say", "Prompt"),
        Binding("exclamation_mark", "interrupt", "Interrupt"),
        Binding("escape,i", "dismiss", "Board"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, remote: Remote, orders: Orders) -> None:
        super().__init__()
        self._remote, self._orders = remote, orders
        self._heading, self._rows = Static(id="heading"), Items()

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._rows, Footer())

    def on_mount(self) -> None:
        self._remote.changed.subscribe(self, lambda _: self._show())
        self.set_interval(1, self._show)
        self._show()

    def on_option_list_option_selected(self) -> None:
        if item := self._chosen():
            self.app.push_screen(ItemSheet(self._remote, item))

    def action_say(self) -> None:
        if item := self._chosen():
            self._orders.say(self._remote.origins()[item["agent_id"]])

    def action_interrupt(self) -> None:
        if item := self._chosen():
            self._orders.interrupt(self._remote.origins()[item["agent_id"]])

    def _chosen(self) -> Json | None:
        item: Json | None = self._remote.board["inbox"].get(self._rows.chosen or "")
        return item if item and item["agent_id"] in self._remote.board["agents"] else None

    def _show(self) -> None:
        items = sorted(self._remote.board["inbox"].values(), key=lambda item: item["since"])
        heading = Text.assemble(("Inbox", "bold"), f"  {len(items) or 'Nothing'} waiting for you")
        self._heading.set_class(not self._remote.here, "away")
        self._heading.update(heading if self._remote.here else Text("The host is away. This is out of date.", "bold"))
        self._rows.show({item["id"]: _row(item) for item in items})


class ItemSheet(Sheet):
    """One item. If it closes, it stays on the screen and says so."""

    def __init__(self, remote: Remote, item: Json) -> None:
        self._item = item
        self._picked: list[list[str]] = [[] for _ in item["questions"]]
        self._choices = {_KEYS.get(choice, str(number)): choice for number, choice in enumerate(item["choices"], 1)}
        answers = {key: choice.capitalize() for key, choice in self._choices.items()}
        hint = "Tab: a message for the model"
        if item["questions"] and not item["elsewhere"]:
            answers, hint = {_SEND: "Answer", **answers}, "Tab: your own answer, or a message for the model"
        self._message = Input(placeholder=hint, compact=True)
        self._message.display = item["kind"] in texts.DIALOGS and not item["elsewhere"]
        super().__init__(remote, f"{_who(item)} · {item['kind']}", answers, self._message)

    def on_mount(self) -> None:
        self.remote.changed.subscribe(self, lambda _: self._show_state())
        if self._picked:
            self.remark("↑ ↓ go to an option, and space chooses it.")
        self._show_state()
        self.page.show(None, self._blocks())

    def on_input_submitted(self) -> None:
        self.page.focus()

    def on_page_pressed(self, pressed: Page.Pressed) -> None:
        place, number = map(int, pressed.button.split("/"))
        question, picked = self._item["questions"][place], self._picked[place]
        label = question["options"][number]["label"]
        if label in picked:
            picked.remove(label)
        elif question["several"]:
            picked.append(label)
        else:
            picked[:] = [label]
        self.page.show(None, self._blocks())

    async def answer(self, key: str) -> None:
        message = self._message.value
        if key != _SEND:
            choices: list[str] | list[list[str]] = [self._choices[key]]
        elif all(self._picked) or message.strip():
            choices = [picked or [message] for picked in self._picked]
        else:
            raise HostError("Choose an option for each question, or type your own answer.")
        path = f"/v1/inbox/{quote(self._item['id'], safe='')}/answer"
        await self.remote.call("POST", path, {"choices": choices, "message": message})
        self.close()

    def _show_state(self) -> None:
        if self._item["id"] not in self.remote.board["inbox"]:
            self.remark("This has closed, or was answered elsewhere.")
            self.query("Button").exclude("Button:last-of-type").set(disabled=True)
        elif self._item["elsewhere"]:
            self.remark(self._item["elsewhere"])

    def _blocks(self) -> Iterator[Block]:
        item = self._item
        yield plain(wording.place_of(item), "dim")
        if summary := wording.summary_of(item):
            yield plain(summary)
        if item["reason"]:
            yield plain(item["reason"], "yellow")
        for line, style in wording.detail_of(item):
            yield _BAR, plain(line, style)
        for place, question in enumerate(item["questions"]):
            yield Text()
            yield plain(question["text"], "bold") + Text(" (one or more)" if question["several"] else "", "dim")
            for number, option in enumerate(question["options"]):
                mark = "x" if option["label"] in self._picked[place] else " "
                yield buttons({f"{place}/{number}": mark}, option["label"])
                if option["description"]:
                    yield Text("    "), plain(option["description"], "dim")


def _who(item: Json) -> str:
    return one_line(wording.asker_of(item), 56)


def _row(item: Json) -> Text:
    return Text.assemble(
        plain(_who(item), "bold"),
        (f"  {item['kind']}", "yellow" if item["kind"] in texts.DIALOGS else "cyan"),
        (f"  {duration(time.time() - item['since'])}\n", "dim"),
        plain(f"  {item['text']}"),
    )
