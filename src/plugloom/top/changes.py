"""What one agent has changed, turn by turn, and the way to take it back."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer, Static

from plugloom.launch.client import HostError
from plugloom.model import wording

from . import texts
from .remote import Json, Origin, Remote
from .sheet import Sheet, buttons
from .widgets import Block, Page, Rows, plain

_ALL = "all"


class Turns(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "app.focus_next", "Scroll the diff")]


class ChangesScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("u", "plan('undo')", "Undo"),
        Binding("r", "plan('redo')", "Redo"),
        Binding("escape,c", "dismiss", "Board"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, remote: Remote, origin: Origin) -> None:
        super().__init__()
        self._remote, self._origin = remote, origin
        self._turns, self._page = Turns(), Page()
        self._progress: object = None

    @property
    def _turn(self) -> int | None:
        chosen = self._turns.chosen
        if chosen is None or chosen == _ALL:
            return None
        return int(chosen)

    def compose(self) -> ComposeResult:
        yield Static(Text.assemble(("Changes", "bold"), plain(f"  by {self._origin.name}")), id="heading")
        yield from (self._turns, self._page, Footer())

    def on_mount(self) -> None:
        self._remote.changed.subscribe(self, lambda _: self._follow())

    def on_screen_resume(self) -> None:
        self._read()

    def on_option_list_option_highlighted(self) -> None:
        self._read()

    def action_plan(self, action: str) -> None:
        request: Json = {"agent": self._origin.key}
        if action == "undo":
            request["turn"] = self._turn
        self.run_worker(self._open_plan(action, request), group="plan", exclusive=True)

    async def _open_plan(self, action: str, request: Json) -> None:
        try:
            plan = await _ask(self._remote, action, request)
        except HostError as error:
            self.notify(plain(error).plain, severity="error", markup=False, timeout=8)
        else:
            self.app.push_screen(PlanSheet(self._remote, action, request, plan))

    def _follow(self) -> None:
        """The stream does not carry changes, so they are read again whenever the agent has got on."""
        agent = self._remote.board["agents"].get(self._origin.key, {})
        progress = (self._remote.here, agent.get("status"), agent.get("verdict"))
        if progress != self._progress:
            self._progress = progress
            self._read()

    def _read(self) -> None:
        self.run_worker(self._fill(), group="diff", exclusive=True)

    async def _fill(self) -> None:
        turn = self._turn
        try:
            shown = whole = await _ask(self._remote, "diff", {"agent": self._origin.key})
            if turn is not None:
                shown = await _ask(self._remote, "diff", {"agent": self._origin.key, "turn": turn})
        except HostError as error:
            self._page.show(turn, [plain(error, "red")])
            return
        rows = {str(one["turn"]): _turn_row(one) for one in reversed(whole["turns"])}
        self._turns.show({_ALL: Text.assemble(("All that still stands  ", "bold"), _counts(whole["files"])), **rows})
        self._page.show(turn, [*self._remarks(shown, turn), *_files(shown["files"])])

    def _remarks(self, diff: Json, turn: int | None) -> Iterator[Block]:
        arrow = self._origin.arrows.get("checkpoints")
        if self._origin.agent and self._origin.agent["status"] != "ended":
            if arrow is None:
                yield Text("Its changes are not being kept. Switch checkpoints on, under Arrows.", "yellow")
            elif arrow["state"] != "live":
                yield plain(arrow["reason"], "yellow")
        if not diff["files"] and turn is None:
            yield Text("None of its changes still stands." if diff["turns"] else "No change is on record.", "dim")
        if turn is not None:
            yield from (plain(f"not kept: {path}", "yellow") for one in diff["turns"] for path in one["left_out"])


class PlanSheet(Sheet):
    """What an undo or a redo would write. The host writes only the plan whose token it gets back."""

    def __init__(self, remote: Remote, action: str, request: Json, plan: Json) -> None:
        super().__init__(remote, f"{action.title()} turn {plan['turn']} of {plan['agent']}?", {"y": action.title()})
        self._action, self._request, self._plan = action, request, plan
        if action == "undo":  # by its number, as another turn may end while the person reads
            self._request = request | {"turn": plan["turn"], "leave": [], "also": [], "mine": []}

    def on_mount(self) -> None:
        self.page.show(None, self._blocks())

    async def on_page_pressed(self, pressed: Page.Pressed) -> None:
        how, _, path = pressed.button.partition("/")
        try:
            await self._plan_for(self._request | {how: [*self._request[how], str(Path(self._plan["root"], path))]})
            self.remark("")
        except HostError as error:
            self.remark(str(error))

    async def answer(self, key: str) -> None:
        if self._plan["obstacles"]:
            raise HostError("Nothing is written while a file is in the way.")
        try:
            written = await _ask(self.remote, self._action, self._request | {"confirm": self._plan["token"]})
            if not written["done"]:
                raise HostError("The files have changed since this was shown, so nothing was written.")
        except HostError:
            await self._plan_for(self._request)
            raise
        self.notify("Undone." if self._action == "undo" else "Redone.")
        self.close()

    async def _plan_for(self, request: Json) -> None:
        self._plan, self._request = await _ask(self.remote, self._action, request), request
        self.page.show(None, self._blocks())

    def _blocks(self) -> Iterator[Block]:
        plan = self._plan
        yield plain(plan["prompt"], "dim")
        for obstacle in plan["obstacles"]:
            path = obstacle["path"]
            yield plain(f"{path} {obstacle['reason']}.", "yellow")
            ways = {f"leave/{path}": "Leave this file"}
            if obstacle["doubt"]:
                ways[f"also/{path}"] = "It was the agent's"
                ways[f"mine/{path}"] = "It was mine"
            if self._action == "undo":
                yield buttons(ways)
        yield from (plain(note, "yellow") for note in plan["notes"])
        if not plan["files"] and not plan["obstacles"]:
            yield Text("No file has to be written.")
        yield from _files([file | {"kind": wording.PLANNED[file["kind"]]} for file in plan["files"]])


async def _ask(remote: Remote, action: str, request: Json) -> Json:
    reply: Json = await remote.call("POST", f"/v1/cards/checkpoints/actions/{action}", request, timeout=150)
    return reply


def _turn_row(turn: Json) -> Text:
    undone = "undone  " if turn["undone"] else ""
    label = Text.assemble((f"turn {turn['turn']}  ", "bold"), texts.clock(turn["time"]), (undone, "yellow"))
    return Text.assemble(label, _counts(turn["files"]), plain(f"  {turn['prompt']}"))


def _counts(files: list[Json]) -> Text:
    added, removed = (sum(file[side] for file in files) for side in ("added", "removed"))
    return Text.assemble((f"+{added}", "green"), " ", (f"-{removed}", "red"))


def _files(files: list[Json]) -> Iterator[Block]:
    for file in files:
        name = " → ".join(filter(None, [file["old_path"], file["path"]]))
        yield Text.assemble((f"{file['kind']} ", "dim"), plain(name, "bold"), "  ", _counts([file]))
        if file["note"]:
            yield plain(file["note"], "dim")
        if file["doubt"]:
            yield plain(f"It may have been changed by {file['doubt']}.", "yellow")
        yield from (plain(line, wording.style_of_diff(line)) for line in file["patch"].split("\n"))
