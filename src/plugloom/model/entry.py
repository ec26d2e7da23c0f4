"""The lines of the journal, and what they say of events and effects. None holds a prompt, an answer or an output."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .decide import Result
from .effects import Approve, Ask, Block, Rewrite
from .events import (
    Compacted,
    Ended,
    Event,
    FilesChanged,
    PermissionAsked,
    Prompted,
    Started,
    SubagentEnded,
    SubagentStarted,
    ToolCall,
    ToolFinished,
    TurnEnded,
)
from .text import estimate_tokens, excerpt


class Entry(NamedTuple):
    """A line of the journal."""

    time: float
    agent_id: str
    agent: str
    card: str
    """Empty for an event."""
    kind: str
    reason: str = ""
    ms: float | None = None
    """How long the plugin took."""
    tokens: int | None = None
    """An estimate of what the text adds to the prompt."""
    data: Mapping[str, Any] | None = None


class Line(NamedTuple):
    """An entry without its time and its agent."""

    card: str
    kind: str
    reason: str = ""
    ms: float | None = None
    tokens: int | None = None
    data: Mapping[str, Any] | None = None


def describe_event(event: Event) -> str:
    """What the journal keeps of an event. It is empty for those that get no line."""
    match event:
        case Started():
            return event.source
        case Prompted(by_person=True):
            return f"{len(event.text)} characters"
        case Prompted():
            return f"{len(event.text)} characters, not by the person"
        case PermissionAsked():
            return event.call.summary
        case ToolFinished():
            return f"{event.status}: {event.call.summary}"
        case FilesChanged(by="self") if event.changes:
            first, others = event.changes[0].path.name, len(event.changes) - 1
            return f"{first} and {others} more" if others else first
        case SubagentStarted():
            return event.description or event.kind or "subagent"
        case SubagentEnded():
            return event.outcome
        case Compacted():
            return "compacted"
        case TurnEnded():
            return event.reason
        case Ended():
            return "the CLI exited"
    return ""


def subject_of(event: Event) -> dict[str, Any]:
    """The data that says what an effect was about."""
    call = call_of(event)
    if call is None:
        return {"on": event.handler}
    return {"on": call.summary, "call": call.id}


def line_of(result: Result, event: Event) -> Line:
    """The line for any effect but a `Tell`, applied or refused."""
    card, effect, ms, _ = result.proposal
    kind = "dialog" if isinstance(effect, Ask) else type(effect).__name__.lower()  # `ask` is a side question
    data = subject_of(event)
    if isinstance(effect, Rewrite):
        data["to"] = " ".join(excerpt(str(value), 300) for value in effect.changes.values())
    if result.refusal is not None:
        return Line(card, "refused", f"{kind}: {result.refusal}", ms, data=data)
    if isinstance(effect, Approve) and (call := call_of(event)):
        data["on"] = call.headline  # a cut could hide a second command
    tokens = estimate_tokens(effect.reason) if isinstance(effect, Block) else 0
    return Line(card, kind, effect.reason, ms, tokens, data)


def call_of(event: Event) -> ToolCall | None:
    call = getattr(event, "call", None)
    return call if isinstance(call, ToolCall) else None
