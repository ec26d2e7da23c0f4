"""Run a plugin on the real core, with no host and no CLI."""

import asyncio
import copy
import itertools
import weakref
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from plugloom.model.decide import Decision
from plugloom.model.drawing import Drawing, as_text
from plugloom.model.entry import Entry
from plugloom.model.events import (
    Event,
    PermissionAsked,
    Prompted,
    Stepped,
    ToolCall,
    ToolCalled,
    ToolFinished,
    ToolStatus,
    Verdict,
)
from plugloom.model.inbox import Item
from plugloom.runtime import adoption, surface
from plugloom.runtime.agent import Agent, Arrow
from plugloom.runtime.board import TOAST_WINDOW, Board
from plugloom.runtime.card import Card, check
from plugloom.runtime.health import Health, health
from plugloom.runtime.inbox import Inbox
from plugloom.runtime.pipeline import carry_all, handle
from plugloom.runtime.plugin import Plugin
from plugloom.worktrees import EditTools, Worktrees

from .fakes import FakeCli, FakeServices

T = TypeVar("T")


class Harness:
    """One agent with an arrow to a plugin. A plugin's fault is raised in the test, unless `strict` is false.

        agent = Harness(CargoCheck)
        assert agent.tool("Edit", file_path="Cargo.toml").tells == ["Run cargo check before going on."]

    Its methods are plain functions: it has an event loop of its own. A card is named after its class, in lower case.
    The edit tools stand in for `FilesChanged`, unless `snapshots` has the real folder `cwd` followed.
    """

    agent: Agent
    """The agent. A test may set its facts."""
    cli: FakeCli
    """Its CLI."""

    def __init__(
        self,
        plugin: type[Plugin] | None = None,
        options: Mapping[str, Any] | None = None,
        *,
        cwd: Path | str = ".",
        cli: FakeCli | None = None,
        strict: bool = True,
        snapshots: bool = False,
    ) -> None:
        self.services = FakeServices()
        self.board = Board(self.services, strict=strict)
        if snapshots:
            self.board.files = Worktrees(self.board, Path(self.services.scratch.name))
        else:
            self.board.files = EditTools(self.board)
        self._first: Harness | None = None
        self._loop = asyncio.new_event_loop()
        adoption.install(self._loop)
        self._faults: list[BaseException] = []
        self._numbers = itertools.count(1)
        self._inbox = Inbox(self.board)
        faults = self._faults
        self._loop.set_exception_handler(lambda _, said: faults.append(said.get("exception") or RuntimeError(said)))
        self.close = weakref.finalize(self, _close, self._loop)
        self._add_agent(Path(cwd).absolute(), cli, plugin, options)

    def another(self, plugin: type[Plugin] | None = None, options: Mapping[str, Any] | None = None) -> Self:
        """A second agent on the same board."""
        other = copy.copy(self)
        other._first = self  # whose end closes the loop
        other._add_agent(self.agent.cwd, None, plugin, options)
        return other

    def on(self, plugin: type[Plugin], options: Mapping[str, Any] | None = None) -> Self:
        """Draw an arrow, or change its options. Views and `plugin` then refer to this one."""
        self._card = plugin.__name__.lower()
        if self._card not in self.board.cards:
            self.run(self.board.put_card(Card(self._card, check(plugin))))
        self.run(self.board.draw(self.agent, self._card, options or {}))
        return self

    def off(self, plugin: type[Plugin] | None = None) -> None:
        """Remove an arrow."""
        self.run(self.board.remove(self.agent.arrows[plugin.__name__.lower()] if plugin else self.arrow))

    def reload(self) -> None:
        """Start the plugin afresh with only its saved state, as after a save or a host restart."""
        self.run(self.board.put_card(Card(self._card, self.arrow.card.plugin)))

    def send(self, event: Event) -> Decision:
        """Send any event, and return what the CLI would be told."""
        return self.run(handle(self.board, self.agent, event, carry_all))

    def prompt(self, text: str = "Go on.") -> Decision:
        """The person sends a prompt."""
        return self.send(Prompted(text))

    def tool(
        self,
        tool: str,
        /,
        *,
        status: ToolStatus = "success",
        result: str = "",
        verdict: Verdict = "allow",
        subagent: str | None = None,
        work: Callable[[], object] = lambda: None,
        **args: Any,
    ) -> Decision:
        """One model call that makes one tool call, from start to result. The person says yes to any dialog.

        `work` is what the tool does to the disk.
        """
        call = ToolCall(tool, args, f"call-{next(self._numbers)}")
        self.send(Stepped(subagent=subagent))
        decision = self.send(ToolCalled(call, verdict, subagent=subagent))
        if (verdict == "ask" or decision.ask) and decision.block is None and not decision.approve:
            asked = self.send(PermissionAsked(call, subagent=subagent))
            decision.approve, decision.block = asked.approve, asked.block
        if verdict != "deny" and decision.block is None:
            work()
            finished = self.send(ToolFinished(call, status, result, subagent=subagent))
            decision.tells += finished.tells
            decision.replacement = finished.replacement
        return decision

    def advance(self, seconds: float) -> None:
        """Move the clock, and fire the timers that fall due."""

        async def fire() -> bool:
            return self.services.fire_next(until)

        until = self.services.time + seconds
        while self.run(fire()):
            pass
        self.services.time = until

    def until(self, condition: Callable[[], object], seconds: float = 30) -> None:
        """Let background work run until a condition holds."""

        async def wait() -> None:
            async with asyncio.timeout(seconds):
                while not condition():
                    await asyncio.sleep(0.005)

        self.run(wait())

    def run(self, work: Awaitable[T]) -> T:
        """Await something on the plugin's loop, with saved files noticed before and ready work done after."""

        async def settled() -> T:
            for watch in list(self.services.watches):
                watch.check()
            result = await work
            for _ in range(20):
                if len(asyncio.all_tasks()) == 1:
                    break
                await asyncio.sleep(0)
            return result

        result = self._loop.run_until_complete(settled())
        if self._faults:
            raise self._faults.pop()
        return result

    def band(self) -> str:
        """All bands as text, as they would show above the prompt."""
        return "\n".join(self._text(band) for _, band in surface.bands(self.agent))

    def pane(self) -> str:
        """The pane as text."""
        return self._text(self.arrow.drawing("pane"))

    def card(self) -> str:
        """The card's view as text."""
        return self._text(surface.card_view(self.board, self.arrow.card))

    def press(self, label: str) -> None:
        """Press the first button in the band or the pane whose label holds `label`."""
        lines = [line for view in ("band", "pane") if (drawn := self.arrow.drawing(view)) for line in drawn.lines]
        buttons = [part for line in lines for part in line.get("parts", ()) if part["type"] == "button"]
        found = next((button for button in buttons if label in button["label"]), None)
        if found is None:
            raise LookupError(f"no button says {label!r}; there are {[button['label'] for button in buttons]}")
        self.run(surface.press(self.board, self.agent, found["id"]))

    def command(self, name: str, text: str = "") -> str:
        """Type `/name text`."""
        return self.run(surface.run_command(self.agent, name, text))

    def inbox(self) -> list[Item]:
        """What waits for the person, from all agents."""

        async def look() -> list[Item]:
            return self._inbox.items()

        return self.run(look())

    def answer(self, item: Item, *choices: str, message: str = "") -> None:
        """Answer an item, as `plugloom answer` does."""
        self.run(self._inbox.answer(item.id, [*choices], message, "command line"))

    def why(self) -> list[str]:
        """What `plugloom why --all` says about the latest tool call."""
        return surface.explain(self.agent, self.agent.calls[-1], everything=True).get(self._card, [])

    @property
    def arrow(self) -> Arrow:
        """Internal: the arrow last drawn."""
        return self.agent.arrows[self._card]

    @property
    def plugin(self) -> Any:
        """The plugin's instance."""
        return self.arrow.plugin

    @property
    def health(self) -> Health:
        """The arrow's `state` and `reason`."""
        if not self._loop.is_running():
            self.run(asyncio.sleep(0))
        return health(self.arrow)

    @property
    def toasts(self) -> list[str]:
        """The toasts so far. Reading them moves the clock past the moment in which they are merged."""
        self.advance(TOAST_WINDOW)
        return self.cli.toasts

    @property
    def journal(self) -> list[Entry]:
        """What plugins have put on record for this agent."""
        return [entry for entry in self.services.journal if entry.card and entry.agent_id == self.agent.id]

    def _add_agent(
        self, cwd: Path, cli: FakeCli | None, plugin: type[Plugin] | None, options: Mapping[str, Any] | None
    ) -> None:
        name = f"agent-{len(self.board.agents) + 1}"
        self.cli = cli or FakeCli()
        self.agent = Agent(
            name, name, "test", cwd, cwd, cwd, started=self.services.time, context="first", link=self.cli
        )
        self.board.agents[name] = self.agent
        if plugin is not None:
            self.on(plugin, options)

    def _text(self, drawing: Drawing | None) -> str:
        return as_text(drawing, self.services.time) if drawing else ""


def _close(loop: asyncio.AbstractEventLoop) -> None:
    tasks = asyncio.all_tasks(loop)
    for task in tasks:
        task.cancel()
    try:
        asyncio.get_running_loop()
    except RuntimeError:  # the collector may call this while another loop runs
        if tasks:
            loop.run_until_complete(asyncio.wait(tasks, timeout=5))  # one may wait on a thread that has ended
    loop.close()
