"""What stands in for the host and for the CLI in a `Harness`."""

import heapq
import itertools
import tempfile
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from plugloom.host.watching import FileWatch
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.effects import Approve, Ask, Block, Effect, Replace, Rewrite, Tell
from plugloom.model.entry import Entry
from plugloom.model.events import Event, PermissionAsked, Prompted, ToolCalled, ToolFinished, TurnEnded
from plugloom.model.facts import Facts
from plugloom.model.inbox import Response
from plugloom.runtime.link import Answer, Link, Message, OwnHook
from plugloom.runtime.services import Pending, SavedArrow

_EFFECTS: Mapping[type[Event], Collection[type[Effect]]] = {
    Prompted: (Tell, Block),
    ToolCalled: (Rewrite, Block, Ask),
    PermissionAsked: (Approve, Block),
    ToolFinished: (Tell, Replace),
    TurnEnded: (Block,),
}


@dataclass(order=True)
class Timer:
    due: float
    number: int
    callback: Callable[[], object] | None = field(compare=False)

    def cancel(self) -> None:
        self.callback = None


class FakeServices:
    """Keeps everything in memory, on a clock that moves only when it is told to."""

    def __init__(self) -> None:
        self.time = time.time()
        self.journal: deque[Entry] = deque(maxlen=10_000)
        self.watches: set[FileWatch] = set()
        self._timers: list[Timer] = []
        self._numbers = itertools.count()
        self._shared: dict[str, bytes] = {}

    def fire_next(self, until: float) -> bool:
        """Move the clock to the next timer and fire it. False if none is due by `until`."""
        if not self._timers or self._timers[0].due > until:
            return False
        timer = heapq.heappop(self._timers)
        self.time = max(self.time, timer.due)
        if timer.callback:
            timer.callback()
        return True

    def now(self) -> float:
        return self.time

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        heapq.heappush(self._timers, timer := Timer(self.time + seconds, next(self._numbers), callback))
        return timer

    def watch(self, path: Path, callback: Callable[[], object]) -> FileWatch:
        return FileWatch(path, callback, self.watches)

    @cached_property
    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="plugloom-")

    def data_dir(self, card: str) -> Path:
        (folder := Path(self.scratch.name, card)).mkdir(exist_ok=True)
        return folder

    def record(self, entry: Entry) -> None:
        self.journal.append(entry)

    def save_agent(self, facts: Facts, pending: Sequence[Pending]) -> None: ...
    def save_arrow(self, agent_id: str, arrow: SavedArrow) -> None: ...
    def switch_off(self, agent_id: str, card: str) -> None: ...
    def drop_arrow(self, agent_id: str, card: str) -> None: ...

    def load_shared(self, card: str) -> bytes:
        return self._shared.get(card, b"{}")

    def save_shared(self, card: str, shared: bytes) -> None:
        self._shared[card] = shared


@dataclass
class FakeCli(Link):
    """A CLI that can do everything. Set its fields to say what it holds, and read them to see what it was shown."""

    supports: dict[Capability, Support] = field(default_factory=dict)
    """Where it falls short."""
    hooks: list[OwnHook] = field(default_factory=list)
    """The person's own hooks."""
    conversations: dict[str | None, list[Message]] = field(default_factory=dict)
    """By subagent; None is the main agent."""
    answers: list[str | Answer | Callable[[str], Awaitable[Answer | None]]] = field(default_factory=list)
    """For side questions, one each. With none left, there is nothing to fork."""
    asked: list[str] = field(default_factory=list)
    """The side questions so far."""
    toasts: list[str] = field(default_factory=list)
    """The toasts shown so far."""
    panes: list[str] = field(default_factory=list)
    """The cards whose panes were opened."""
    input: str = ""
    """What the input box holds."""
    size: tuple[int, int] | None = None
    """The band's rows and columns."""
    responses: list[tuple[PermissionAsked, Response]] = field(default_factory=list)
    """The answers that its open dialogs were given from outside."""

    def __post_init__(self) -> None:
        self.effects = _EFFECTS

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="plugloom-")

    def readable_folder(self) -> Path:
        return Path(self._scratch.name)

    def room(self) -> tuple[int, int] | None:
        return self.size

    def support(self, capability: Capability) -> Support:
        return self.supports.get(capability, LIVE)

    def own_hooks(self) -> Sequence[OwnHook]:
        return self.hooks

    def toast(self, text: str) -> None:
        self.toasts.append(text)

    def open_pane(self, card: str) -> None:
        self.panes.append(card)

    async def fill(self, text: str) -> bool:
        self.input = text
        return True

    async def answer(self, asked: PermissionAsked, response: Response) -> bool:
        self.responses.append((asked, response))
        return True

    async def draft(self) -> str:
        return self.input

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        return self.conversations.get(subagent, [])[-last:]

    async def ask(self, prompt: str) -> Answer | None:
        self.asked.append(prompt)
        answer = self.answers.pop(0) if self.answers else None
        if isinstance(answer, str):
            return Answer(answer)
        return await answer(prompt) if callable(answer) else answer
