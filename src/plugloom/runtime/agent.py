"""What is known about one agent, with or without arrows, and what a plugin can do to it."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from plugloom.model.capabilities import Capability
from plugloom.model.events import Ending, Event, ToolCall, ToolCalled, ToolFinished
from plugloom.model.text import one_line

from .link import Answer, Link, Message, OwnHook

if TYPE_CHECKING:
    from .arrow import Arrow

Status = Literal["working", "waiting", "idle", "ended"]

_FLEETING = ("env", "typing", "recent", "arrows", "audiences", "link")

acting: ContextVar["Arrow"] = ContextVar("acting")
"""The arrow whose plugin is running, so that what it does to the agent goes on its record."""


@dataclass(slots=True)
class Subagent:
    """What is known about a subagent. Times are seconds since the epoch."""

    id: str
    """As in `event.subagent`."""
    description: str
    """Its task, in a few words."""
    kind: str
    """Its type, such as `Explore`."""
    started: float
    """When it began."""
    active: float
    """When it last did something."""
    ended: float | None = None
    """When it ended."""
    status: Literal["running", "waiting"] | Ending = "running"
    """`waiting` is for the person's permission."""
    reason: str = ""
    """Why it failed or stopped."""
    steps: int = 0
    """Its model calls."""
    tools: int = 0
    """Its tool calls."""
    call: ToolCall | None = None
    """Its latest tool call."""
    repeats: int = 0
    """How many times in a row it has made that very call."""
    tokens: int | None = None
    """Tokens used, where the CLI reports them."""
    cost: float | None = None
    """US dollars, where the CLI reports them."""
    compactions: int = 0
    """How often its conversation was compacted."""


@dataclass(slots=True)
class Pending:
    """Text on its way to the model."""

    card: str
    text: str
    reason: str = ""
    subagent: str | None = None
    ms: float = 0
    lasting: bool = False


@dataclass(slots=True)
class PastCall:
    """A recent tool call, kept in memory for `plugloom why`."""

    time: float
    called: ToolCalled
    finished: ToolFinished | None = None
    cleared: bool = False
    """It was rewritten, so a dialog for it would be one that the rewrite added."""
    notes: list[tuple[str, str]] = field(default_factory=list)
    """What each card did to it."""


@dataclass(eq=False)
class Agent:
    """One launched CLI. Core keeps these facts with or without arrows, so a late arrow sees the past."""

    id: str
    """Never reused."""
    name: str
    """What the person calls it."""
    cli: str
    """Its CLI's name, to show to people. To decide anything, ask `can`."""
    cwd: Path
    """The folder that it was started in."""
    root: Path
    """The top of its worktree, or `cwd` outside a repository."""
    project: Path
    """The main checkout: the same for all of a repository's worktrees."""
    branch: str = ""
    """Its git branch."""
    started: float = 0
    """When it was launched."""
    ended: float = 0
    """When it last ended."""
    status: Status = "idle"
    """`waiting` is for the person."""
    model: str = ""
    """The model that it last used."""
    session: str = ""
    """The CLI's id for the conversation."""
    transcript: Path | None = None
    """The CLI's own record of the conversation, where it names one."""
    context: str = ""
    """Changes on clear and on compaction: whenever the model has forgotten what it was told."""
    turn: int = 0
    """How many turns have begun."""
    in_turn: bool = False
    """The main agent is in the middle of a turn."""
    step: int = 0
    """The main agent's model calls in this turn."""
    steps: int = 0
    """The main agent's model calls in all."""
    sent_back: int = 0
    """How often a `Block` has sent it back to work in this turn."""
    planning: bool = False
    """It is in plan mode."""
    typing: bool = False
    """The input box holds text, where the CLI tells. A band's keys do nothing then."""
    subagents: dict[str, Subagent] = field(default_factory=dict)
    """By id, oldest first: all that run, and the latest that have ended."""
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Its environment, with the values of keys and tokens withheld."""
    private: str | None = None
    """Why its conversation may not be sent to a model, if its CLI's own policy rules that out."""
    pending: list[Pending] = field(default_factory=list, repr=False)
    """Internal: text that waits for a carrier."""
    recent: deque[PastCall] = field(default_factory=lambda: deque(maxlen=30), repr=False)
    """Internal: for `plugloom why`."""
    arrows: dict[str, "Arrow"] = field(default_factory=dict, repr=False)
    """Internal: by card."""
    audiences: dict[type[Event], list["Arrow"]] = field(default_factory=dict, repr=False)
    """Internal: for each kind of event, the arrows that get it, in turn."""
    link: Link = field(default_factory=Link, repr=False)
    """Internal: the way to its CLI."""

    @property
    def at_rest(self) -> bool:
        """No permission dialog can arise: the main agent is idle and no subagent runs."""
        return self.status == "idle" and all(sub.ended is not None for sub in self.subagents.values())

    @property
    def unattended(self) -> bool:
        """An arrow answers its permission dialogs, as dangerous mode does."""
        return any(arrow.granted and arrow.active for arrow in self.arrows.values())

    @property
    def output_limit(self) -> int:
        """How many characters of a command's output the CLI shows the model."""
        return self.link.output_limit

    def steps_of(self, subagent: str | None) -> int:
        """The model calls so far of a subagent, or with None of the main agent."""
        return self.subagents[subagent].steps if subagent in self.subagents else self.steps

    def context_of(self, subagent: str | None) -> str:
        """As `context`, for a subagent or with None for the main agent."""
        return f"{subagent}/{self.subagents[subagent].compactions}" if subagent in self.subagents else self.context

    def can(self, capability: Capability, *, fully: bool = False) -> bool:
        """Whether the CLI can do this now: at least in part, or `fully`."""
        return self.link.support(capability).level in (("live",) if fully else ("live", "partly"))

    def own_hooks(self) -> Sequence[OwnHook]:
        """The hooks that the person has in this CLI, as far as they can be seen."""
        return self.link.own_hooks()

    async def messages(self, subagent: str | None = None, *, last: int = 50) -> Sequence[Message]:
        """The end of its conversation, or of a subagent's. Raises `Unavailable` if it cannot be read."""
        return await self.link.messages(subagent, last)

    async def ask(self, prompt: str) -> Answer | None:
        """Put a side question to a fork of the conversation. None if there is none yet; may raise `Unavailable`."""
        answer = await self.link.ask(prompt)
        if answer and answer.usage:
            usage = answer.usage
            tokens = {"input_tokens": usage.input, "output_tokens": usage.output, "cache_read": usage.cache_read}
            acting.get().record("ask", "a side question", data={"model": answer.model, **tokens})
        return answer

    def toast(self, text: str) -> None:
        """Show the person one line. Toasts that come together are merged."""
        acting.get().board.toast(self, one_line(text, 300))

    async def fill(self, text: str) -> bool:
        """Put text into the input box and send nothing. False if the CLI cannot, as under a dialog."""
        return await self.link.fill(text)

    async def draft(self) -> str:
        """What the person has typed and not yet sent, where the CLI tells."""
        return await self.link.draft()

    def tell_next(self, text: str, reason: str = "") -> None:
        """Text for the model's next request, even if the arrow is gone by then. Drawing it again withdraws the text."""
        arrow = acting.get()
        self.pending.append(Pending(arrow.card.name, str(text), str(reason), lasting=True))
        arrow.board.changed(self, save=True)

    def past(self, call: ToolCall) -> PastCall | None:
        """Internal: what is remembered of a call."""
        for past in reversed(self.recent) if call.id else ():
            if past.called.call.id == call.id:
                return past
        return None

    def facts(self) -> dict[str, Any]:
        """Internal: what outlives the host."""
        facts = vars(self).copy()
        for name in _FLEETING:
            del facts[name]
        return facts
