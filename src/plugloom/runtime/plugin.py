"""The class that plugins extend."""

import logging
from collections.abc import Callable, Collection, Coroutine, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel

from plugloom.model.capabilities import Capability
from plugloom.model.drawing import draw, height
from plugloom.model.events import Event
from plugloom.model.facts import Facts
from plugloom.model.inbox import Offer
from plugloom.model.policy import Policy
from plugloom.model.views import View

from .agent_view import AgentView, FactsView
from .context import Context
from .services import Cancellable

API_VERSION = 1

F = TypeVar("F", bound=Callable[..., Any])
Why = Literal["removed", "reloaded", "ended"]
"""What `disconnected` is told."""

_log = logging.getLogger("plugloom")


class Partly(str):
    """A `problem()` in spite of which the plugin goes on working, such as a bad save with the last good rules kept."""


class Waiting(str):
    """A `problem()` that should pass by itself, such as a server that is starting. The arrow is `not connected`."""


class Aside(str):
    """A line of `explain` that had no bearing on the call. `plugloom why` shows it only with `--all`."""


def command(name: str) -> Callable[[F], F]:
    """Make a method `/name` inside the CLI. It may take the text after the name, and return text for the person."""

    def mark(method: F) -> F:
        method.plugloom_command = name  # type: ignore[attr-defined]
        return method

    return mark


def action(method: F) -> F:
    """Serve a method, below `@classmethod`, as `POST /v1/cards/<card>/actions/<method>`, with JSON in and out.

    Parameters named `shared` and `arrows` get the plugin's shared state and its instances, and the method then runs
    under the usual deadline. Without them it runs in a thread and may take its time. Raise `Refused` to say no.
    Any action may also take `data_dir`, `agents` (the facts of all, ended ones too), and `record`, which writes to the
    journal as `record(agent_id, kind, reason)` and adds who asked.
    """
    method.plugloom_action = True  # type: ignore[attr-defined]
    return method


def query(method: F) -> F:
    """As `action`, for a method that changes nothing. A command inside an agent may call it, and no other action."""
    method.plugloom_query = True  # type: ignore[attr-defined]
    return action(method)


class Plugin:
    """One instance an arrow. React with `def` or `async def` methods named after events.

    A handler returns an effect, several (a list or a generator), or None. The CLI does not wait for one that is
    annotated `-> None`. The first line of the class's docstring describes the card.
    """

    api: ClassVar[int] = 1
    """The version of the plugin API that it was written for. An older plugloom refuses to load it."""
    needs: Collection[Capability] = (Capability.EVENTS,)
    """What it cannot work without. Where one is missing the arrow is `unsupported`, and gets no events."""
    wants: Collection[Capability] = ()
    """What it works better with. Where one is missing the arrow is `partly`. An instance may set its own."""
    programs: Collection[str] | None = None
    """If set, `tool_called` answers only shell commands with one of these words, and the CLI waits for no other."""
    judges_reads: bool = True
    """If false, `tool_called` gets no call that plainly writes nothing, and the CLI need not wait on those."""
    follows_files: bool = True
    """With a `files_changed` handler, snapshots are taken around calls. Set this to false while it needs none."""
    shortest_result: int = 0
    """`tool_finished` answers only results of at least so many characters, so the CLI need not wait for others."""
    result_words: Collection[str] | None = None
    """If set, `tool_finished` answers a call that plainly writes nothing only if one of these is in its tool's name,
    its input or its result, in any case. The CLI need not wait on other such calls."""
    deadline: ClassVar[float | None] = None
    """Seconds that a handler may take, up to 600. The CLI waits that long, and `def` handlers run in a thread."""
    title: ClassVar[str] = ""
    """The heading of its card and pane. The default is the card's name."""
    rank: ClassVar[int] = 0
    """Bands with a higher rank get their rows first."""
    sends_conversation: ClassVar[bool] = False
    """It sends the conversation to a model, so a data retention policy makes it unavailable."""
    approves_all: ClassVar[bool] = False
    """It approves whatever it is asked, so a CLI's launch flag for that may stand in for it."""
    cli: ClassVar[Any] = None
    """A Typer app, or `"module:name"` of one, mounted as `plugloom <card> …`."""
    Options: ClassVar[type[BaseModel]] = BaseModel
    """A pydantic model of its settings. It gives validation, the canvas's form and the schema in the API."""

    agent: AgentView
    """The agent that the arrow comes from."""
    options: Any
    """The arrow's settings, as an instance of `Options`. A change of them reloads the plugin."""
    _context: Context

    def connected(self) -> Any:
        """The arrow was drawn, or the plugin or the host was started again."""

    def disconnected(self, why: Why) -> Any:
        """The arrow was `removed`, the plugin is being `reloaded`, or the agent has `ended`."""

    def problem(self) -> str | None:
        """What keeps it from working, and the remedy. The arrow is then `failing`, or `partly` for a `Partly`."""
        return None

    def note(self) -> str | None:
        """A sentence to show beside a working arrow's state, as in `plugloom ls`."""
        return None

    def answers(self, event: type[Event]) -> bool:
        """Whether it may answer this kind of event just now. Saying no spares the CLI the wait."""
        return True

    def explain(self, event: Event) -> Iterable[str]:
        """For `plugloom why`: lines on why it did or did not act on a recent `ToolCalled` or `ToolFinished`."""
        return ()

    def band(self) -> View | None:
        """A few rows above the prompt. Core redraws them after each of the plugin's handlers, buttons and timers."""
        return None

    def pane(self) -> View | None:
        """A larger view, shown by `open_pane` and on the canvas."""
        return None

    def offers(self) -> Iterable[Offer]:
        """What it has for the person's inbox just now. Core asks again whenever it would redraw a band."""
        return ()

    def inbox_changed(self) -> Any:
        """An item has come into `agent.inbox`, or has left it."""

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View | None:
        """A view across agents, for the plugin's card."""
        return None

    @property
    def state(self) -> dict[str, Any]:
        """JSON data of this arrow. It is saved after each handler, and outlives a reload and a host restart."""
        return self._context.state.touch()

    @property
    def shared(self) -> dict[str, Any]:
        """As `state`, but one for all of the plugin's arrows. It outlives them."""
        return self._context.shared.touch()

    @property
    def data_dir(self) -> Path:
        """A private folder for the plugin's files."""
        return self._context.services.data_dir(self._context.card)

    @property
    def since(self) -> float:
        """When the person last drew this arrow or changed its options."""
        return self._context.since

    @property
    def policy(self) -> Policy:
        """What the person or an administrator has ruled out."""
        return self._context.policy

    @property
    def agents(self) -> Sequence[Facts]:
        """The facts of every agent that is running, with or without an arrow to this plugin."""
        return [FactsView(agent) for agent in self._context.agents if agent.status != "ended"]

    def now(self) -> float:
        """Seconds since the epoch. The test harness can move this clock."""
        return self._context.services.now()

    def spawn(self, work: Coroutine[Any, Any, object]) -> Cancellable:
        """Run a coroutine in the background. It is cancelled with the arrow."""
        return self._context.runner.on_loop(self._context.runner.spawn, work)

    def after(self, seconds: float, callback: Callable[[], object]) -> Cancellable:
        """Call a `def` or `async def` later. It is cancelled with the arrow."""
        return self._context.runner.on_loop(self._context.runner.after, seconds, callback)

    def watch(self, path: Path, callback: Callable[[], object]) -> Cancellable:
        """Call back when a file is made, saved or deleted. Its name may hold a `*`, and its folder need not exist."""
        return self._context.runner.on_loop(self._context.runner.watch, path, callback)

    def record(self, name: str, reason: str = "", **data: Any) -> None:
        """Write to the journal. With `call=event.call.id`, `plugloom why` shows the entry too."""
        self._context.record(name, reason, data=data or None)

    def debug(self, message: str, *args: object) -> None:
        """Trace a decision in the host's log under `PLUGLOOM_DEBUG=1`. `args` fill `%s`, as in `logging`."""
        if _log.isEnabledFor(logging.DEBUG):
            _log.debug("%s %s: %s", self.agent.name, self._context.card, message % args if args else message)

    def redraw(self) -> None:
        """Have views, `problem` and `answers` looked at again, after a change that came from outside this arrow."""
        self._context.runner.on_loop(self._context.ran)

    def fits(self, view: View) -> bool:
        """Whether the CLI draws a band, and has room for all of this view in it just now."""
        room = self._context.link.room()
        return self.agent.can(Capability.DRAW) and (room is None or height(draw(view, ""), room[1]) <= room[0])

    def open_pane(self) -> None:
        """Show `pane()` inside the CLI. Call it from a command or a button."""
        self._context.link.open_pane(self._context.card)

    def remove(self, reason: str = "") -> None:
        """Take this arrow away, as when its time is up."""
        self._context.runner.on_loop(self._context.remove, reason)
