"""What is known about an agent, and how an event changes it."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from .events import (
    Compacted,
    Ended,
    Ending,
    Event,
    Noted,
    Prompted,
    Started,
    Status,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    TokensUsed,
    ToolCall,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    Usage,
)
from .inbox import Item
from .suite import Suite
from .text import excerpt, one_line

KEPT_SUBAGENTS = 200
TASK_WORDS = 4
"""A shorter prompt, such as "yes, go on", sets no new task."""

_NOTED_OF_AGENT = (
    "in_turn",
    "session",
    "model",
    "transcript",
    "planning",
    "typing",
    "cwd",
    "root",
    "project",
    "branch",
    "context_limit",
)
_NOTED_OF_SUBAGENT = ("description", "kind", "tokens", "cost")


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
    """How many times in a row it has made that very call, and got nothing new."""
    tokens: int | None = None
    """Tokens used, where the CLI reports them."""
    cost: float | None = None
    """US dollars, where the CLI reports them."""
    compactions: int = 0
    """How often its conversation was compacted."""
    result: int | None = None
    """Internal: a checksum of its latest result."""


@dataclass(slots=True, eq=False)
class Facts:
    """What is known about an agent. It is kept with or without arrows, so a late arrow sees the past."""

    id: str
    """Never reused."""
    name: str
    """What the person calls it."""
    cli: str
    """Its CLI's name, to show to people. To decide anything, ask `can`."""
    cwd: Path
    """The folder that it works in."""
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
    tests: Suite = field(default_factory=Suite)
    """What it has changed, which tests have run, and with what result."""
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Its environment, with the values of keys and tokens withheld."""
    private: str | None = None
    """Why its conversation may not be sent to a model, if its CLI's own policy rules that out."""
    task: str = ""
    """The start of the person's latest prompt that says what to do, with secrets masked. It is never stored."""
    last_words: str = field(default="", repr=False)
    """The answer or the error with which its latest turn ended. It is never stored."""
    unseen_since: float = 0
    """When that turn ended, or 0 once the person has seen it or has typed on."""
    usage: Usage = field(default_factory=Usage)
    """The tokens of this conversation, with its subagents', as far as plugloom has seen it."""
    cost: float | None = None
    """US dollars for this conversation, where the CLI reports them."""
    context_tokens: int | None = None
    """The size of the main agent's latest request."""
    context_limit: int | None = None
    """How many tokens its model can take, where the CLI reports that."""
    put_to_person: dict[str, str | None] = field(default_factory=dict, repr=False)
    """Internal: the unfinished calls that a card has answered with `Ask`, each with its subagent."""
    inbox: Sequence[Item] = field(default=(), repr=False)
    """What it has waiting for the person, oldest first."""

    @property
    def at_rest(self) -> bool:
        """No permission dialog can arise: the main agent is idle and no subagent runs."""
        return self.status == "idle" and all(sub.ended is not None for sub in self.subagents.values())

    @property
    def asks_for_trust(self) -> bool:
        """The CLI waits before any conversation has begun, to hear whether the person trusts its folder."""
        return self.status == "waiting" and not self.session

    def steps_of(self, subagent: str | None) -> int:
        """The model calls so far of a subagent, or with None of the main agent."""
        if subagent in self.subagents:
            return self.subagents[subagent].steps
        return self.steps

    def context_of(self, subagent: str | None) -> str:
        """As `context`, for a subagent or with None for the main agent."""
        if subagent in self.subagents:
            return f"{subagent}/{self.subagents[subagent].compactions}"
        return self.context


def update(facts: Facts, event: Event, now: float) -> None:
    """Take an event in. `update_status` follows it."""
    if isinstance(event, TokensUsed):
        facts.usage += event.usage
    if isinstance(event, Noted):
        _take_note(facts, event)
    elif event.subagent is None:
        _update_main_agent(facts, event, now)
    else:
        _update_subagent(_find_subagent(facts, event.subagent, now), event, now)


def update_status(facts: Facts, waiting: Collection[str | None]) -> None:
    """Work the status out afresh. `waiting` has each subagent with an open dialog, and None for the main agent."""
    running = [sub for sub in facts.subagents.values() if sub.ended is None]
    for sub in running:
        sub.status = "waiting" if sub.id in waiting else "running"
    if facts.status == "ended":
        return
    if waiting:
        facts.status = "waiting"
    elif facts.in_turn or running:
        facts.status = "working"
    else:
        facts.status = "idle"


def take_task(facts: Facts, prompt: str) -> None:
    task = one_line(excerpt(prompt, 200), 200)
    if not facts.task or len(task.split()) >= TASK_WORDS or len(task) > 20:
        facts.task = task


def undo(facts: Facts, blocked: Event, was_in_turn: bool) -> None:
    """A `Block` takes back the end of a turn, or the start of one."""
    if isinstance(blocked, TurnEnded):
        facts.in_turn, facts.unseen_since = True, 0
        facts.sent_back += 1
    elif isinstance(blocked, Prompted):
        facts.in_turn = was_in_turn


def _take_note(facts: Facts, note: Noted) -> None:
    _copy_given(note, facts, _NOTED_OF_AGENT)
    if note.cost is not None and note.subagent is None:
        facts.cost = note.cost
    if note.typing:
        facts.unseen_since = 0
    if note.private is not None:
        facts.private = note.private or None
    if note.subagent in facts.subagents:
        _copy_given(note, facts.subagents[note.subagent], _NOTED_OF_SUBAGENT)


def _copy_given(note: Noted, target: Facts | Subagent, names: Collection[str]) -> None:
    for name in names:
        if (value := getattr(note, name)) is not None:
            setattr(target, name, value)


def _update_main_agent(facts: Facts, event: Event, now: float) -> None:
    match event:
        case Started():
            session = event.session or facts.session
            if event.source == "clear" or session != facts.session:
                _begin_context(facts, now)
                facts.task, facts.last_words, facts.unseen_since = "", "", 0
                facts.usage, facts.cost = Usage(), None
            facts.session = session
        case Prompted():
            _begin_turn(facts)
            if event.by_person:
                take_task(facts, event.text)
        case Stepped():
            _begin_turn(facts)
            facts.step += 1
            facts.steps += 1
            facts.model = event.model or facts.model
        case TokensUsed(usage=usage) if usage.total > usage.output:  # or it only adds to an answer's count
            facts.context_tokens = usage.total
        case Compacted():
            _begin_context(facts, now)
        case TurnEnded():
            facts.in_turn, facts.last_words = False, event.answer
            facts.unseen_since = 0 if event.reason == "interrupted" else now
        case Ended():
            facts.status, facts.in_turn, facts.ended = "ended", False, now


def _update_subagent(sub: Subagent, event: Event, now: float) -> None:
    sub.active = now
    match event:
        case SubagentStarted():
            sub.description = event.description or sub.description
            sub.kind = event.kind or sub.kind
            sub.status, sub.ended, sub.reason = "running", None, ""
        case Stepped():
            sub.steps += 1
        case TokensUsed():
            sub.tokens = (sub.tokens or 0) + event.usage.total
        case ToolCalled(call=call):
            if sub.call is None or (sub.call.tool, sub.call.args) != (call.tool, call.args):
                sub.repeats = 0
            sub.call = call
            sub.tools += 1
            sub.repeats += 1
        case ToolFinished():
            result = zlib.crc32(event.text.encode(errors="replace"))
            if result != sub.result:  # it is polling, and not stuck
                sub.repeats = min(sub.repeats, 1)
            sub.result = result
        case Compacted():
            sub.compactions += 1
        case SubagentEnded():
            sub.status, sub.reason, sub.ended, sub.call = event.outcome, event.reason, now, None


def _find_subagent(facts: Facts, name: str, now: float) -> Subagent:
    """Any event makes it known, as its start may come late, or have come while the host was away."""
    if name not in facts.subagents:
        facts.subagents[name] = Subagent(name, "", "", started=now, active=now)
        ended = [sub for sub in facts.subagents.values() if sub.ended is not None]
        for sub in ended[:-KEPT_SUBAGENTS]:
            del facts.subagents[sub.id]
    return facts.subagents[name]


def _begin_turn(facts: Facts) -> None:
    if not facts.in_turn:
        facts.in_turn = True
        facts.turn += 1
        facts.step = facts.sent_back = facts.unseen_since = 0


def _begin_context(facts: Facts, now: float) -> None:
    facts.context_tokens = None
    facts.context = f"{zlib.crc32(f'{facts.context} {now}'.encode()):08x}"
