"""An agent on the board, and its arrows. Plugins see neither: they get an `AgentView`."""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from plugloom.model.call import Call
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.drawing import Drawing, draw, safe_keys
from plugloom.model.effects import Tell
from plugloom.model.events import Event, FilesChanged, Usage
from plugloom.model.facts import Facts
from plugloom.model.views import Column, Elapsed, Row, Text, View

from .card import Card
from .dialogs import Dialogs
from .link import Link
from .memory import Memory
from .plugin import Plugin
from .runner import Runner
from .services import Pending, SavedArrow
from .strikes import Strikes

KEPT_CALLS = 30


@dataclass(eq=False, repr=False)
class Agent(Facts):
    link: Link = field(default_factory=Link)
    arrows: dict[str, "Arrow"] = field(default_factory=dict)
    """By card."""
    pending: list[Pending] = field(default_factory=list)
    """Text that waits for an event which can carry it."""
    calls: deque[Call] = field(default_factory=lambda: deque(maxlen=KEPT_CALLS))
    dialogs: Dialogs = field(default_factory=Dialogs)
    files: Support = LIVE
    """How far the changes in its worktree can be followed."""
    askers: set[str] = field(default_factory=set)
    """The cards that have answered `Ask`. Their arrows say if the CLI cannot show the dialog."""
    tokens_since_step: dict[str | None, Usage] = field(default_factory=dict)
    """For the next `Stepped`, by subagent."""

    @property
    def unattended(self) -> bool:
        return any(arrow.granted and arrow.active for arrow in self.arrows.values())

    @property
    def follows_files(self) -> bool:
        """Whether an arrow needs snapshots."""
        can_tell = self.status != "ended" and self.can(Capability.EVENTS)
        return can_tell and any(arrow.follows_files for arrow in self.arrows.values())

    def support(self, capability: Capability) -> Support:
        if capability is Capability.FILES:
            return self.files if self.link.can(Capability.EVENTS) else self.link.support(Capability.EVENTS)
        return self.link.support(capability)

    def can(self, capability: Capability, *, fully: bool = False) -> bool:
        return self.support(capability).suffices(fully=fully)

    def is_called_off(self, call_id: str) -> bool:
        call = self.find_call(call_id)
        return call is not None and call.called_off

    def find_call(self, call_id: str) -> Call | None:
        if not call_id:
            return None
        return next((call for call in reversed(self.calls) if call.id == call_id), None)


@dataclass(eq=False, repr=False)
class Arrow:
    """Who has which card, with which options and consent. A `Connection` starts and stops the plugin behind it."""

    agent: Agent
    card: Card
    options: Mapping[str, Any]
    since: float
    granted: bool = False
    """The person drew it knowing that it approves."""
    leaving: bool = False
    """It was removed, but a launch flag keeps it in effect until a restart."""
    state: Memory = field(default_factory=Memory)
    ruled_out: str | None = None
    """Why the policy makes its card unavailable. The board works this and `active` out."""
    active: bool = False
    """Whether events reach it."""
    strikes: Strikes = field(default_factory=Strikes)
    plugin: Plugin | None = None
    runner: Runner = field(init=False)
    """There is one whenever there is a `plugin`."""
    handlers: dict[type[Event], Callable[[Any], Any]] = field(default_factory=dict)
    answerable: Collection[type[Event]] = ()
    """The events whose handlers do more than watch."""
    system: list[Tell] = field(default_factory=list)
    """Its texts in the system prompt."""
    awaited_since: list[float] = field(default_factory=list)
    """When the CLI began each wait that is under way for a plugin with a `deadline`."""
    drawings: dict[tuple[str, str], Drawing | None] = field(default_factory=dict)
    """Kept until plugin code has run again."""
    _followed_files: bool = False

    @property
    def resting(self) -> bool:
        return self.strikes.resting or self.card.limits.timeouts.resting

    @property
    def rewrites(self) -> bool:
        return self.plugin is not None and Capability.REWRITE in (*self.plugin.needs, *self.plugin.wants)

    @property
    def replaces(self) -> bool:
        return self.plugin is not None and Capability.REPLACE in (*self.plugin.needs, *self.plugin.wants)

    @property
    def judges_reads(self) -> bool:
        """A rewrite needs the CLI's verdict, which a bridge asks for only where it waits on every call."""
        return self.plugin is None or self.plugin.judges_reads or self.rewrites

    @property
    def follows_files(self) -> bool:
        """It stays true while the plugin is reloaded, so that no snapshot is lost."""
        if self.plugin is not None:
            self._followed_files = FilesChanged in self.handlers and self.plugin.follows_files
        return self._followed_files and not (self.leaving or self.ruled_out)

    @property
    def traceback(self) -> str:
        return self.strikes.traceback

    def saved(self) -> SavedArrow:
        return SavedArrow(self.card.name, self.options, self.since, self.granted, self.leaving, self.state.saved)

    def awaited(self) -> Collection[type[Event]]:
        """The events that it may answer just now."""
        plugin = self.plugin
        if plugin is None or not self.active:
            return ()
        if self.resting:
            return self.answerable
        return self.runner.call("answers", list, filter(plugin.answers, self.answerable)) or ()

    def drawing(self, view: str) -> Drawing | None:
        """Its `band` or `pane`."""
        if self.plugin is None or not self.active or self.resting:
            return None
        keys = safe_keys(view, at_rest=self.agent.at_rest)
        if (view, keys) not in self.drawings:
            self.drawings[view, keys] = self.runner.call(view, self._draw, view, keys)
        return self.drawings[view, keys]

    def redraw(self) -> None:
        """Have its views looked at again."""
        if self.plugin is not None:
            self.runner.ran()

    def _draw(self, name: str, keys: str) -> Drawing | None:
        view: View | None = getattr(self.plugin, name)()
        if name == "band" and self.awaited_since:
            waiting = Row(Text(f"Waiting for {self.card.title} · ", dim=True), Elapsed(self.awaited_since[0], dim=True))
            view = Column(waiting, view)
        if view is None:
            return None
        drawing = draw(view, f"{self.card.name}/{name}", keys=keys)
        return drawing if drawing.lines else None
