"""One tool call, from first sight to result. Its entries are the journal's own, so `why` cannot disagree with it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from .entry import Entry
from .events import PermissionAsked, ToolCalled, ToolFinished

KEPT_RESULT = 20_000


@dataclass(slots=True)
class Call:
    id: str
    time: float
    summary: str = ""
    subagent: str | None = None
    verdict: str = "unknown"
    """What the CLI would do with it as the model wrote it."""
    status: str | None = None
    asked: str = ""
    """The reason with which a card has put it to the person."""
    called_off: bool = False
    """The person stopped its agent before it had a result."""
    entries: list[Entry] = field(default_factory=list)
    """What each card did to it, and what was refused."""
    called: ToolCalled | None = None
    """This and the next two are never stored, as they may hold whole files."""
    rewrite: dict[str, Any] | None = None
    """The input that the CLI was given in place of the model's."""
    finished: ToolFinished | None = None

    @classmethod
    def begin(cls, event: ToolCalled, now: float) -> "Call":
        return cls(event.call.id, now, event.call.summary, event.subagent, event.verdict, called=event)

    def finish(self, event: ToolFinished) -> None:
        """Keep the result for `explain`, without what may hold a whole file."""
        if len(event.text) > KEPT_RESULT or event.call.path:
            event = replace(event, text=event.text[:KEPT_RESULT], data=None)
        self.finished = event

    def add(self, entry: Entry) -> None:
        """Take in an entry about this call, as it is made or as it is read back."""
        data = entry.data or {}
        self.verdict = data.get("verdict", self.verdict)
        self.subagent = data.get("subagent", self.subagent)
        if entry.card:
            self.entries.append(entry)
            self.summary = self.summary or data.get("on", "")
        elif entry.kind == ToolFinished.handler:
            self.status, _, self.summary = entry.reason.partition(": ")
        elif entry.kind == PermissionAsked.handler:
            self.summary = entry.reason

    def data(self) -> dict[str, Any]:
        """What an entry about it holds, so that it can be put together again."""
        known = {"call": self.id, "verdict": self.verdict, "subagent": self.subagent}
        return {name: value for name, value in known.items() if value not in (None, "unknown")}

    def lines(self) -> dict[str, list[str]]:
        """For each card, what it did."""
        lines: dict[str, list[str]] = {}
        for entry in self.entries:
            lines.setdefault(entry.card, []).append(_describe(entry))
        return lines


def calls_in(entries: Iterable[Entry]) -> list[Call]:
    """The calls that a stretch of the journal tells of, oldest first."""
    calls: dict[str, Call] = {}
    for entry in entries:
        if call_id := (entry.data or {}).get("call"):
            calls.setdefault(str(call_id), Call(str(call_id), entry.time)).add(entry)
    return list(calls.values())


def _describe(entry: Entry) -> str:
    data = entry.data or {}
    kind, reason = entry.kind, entry.reason
    if kind == "refused":
        kind, _, refusal = reason.partition(": ")
        target = f" to {data['to']}" if "to" in data else ""
        return f"{kind}{target} (not applied: {refusal})"
    if "to" in data:
        return f"{kind} to {data['to']}"
    if detail := reason or data.get("text"):
        return f"{kind}: {detail}"
    return kind
