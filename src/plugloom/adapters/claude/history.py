"""Claude Code's stored conversations, with each subagent's events in their place."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from plugloom.adapters.common.files import section
from plugloom.adapters.common.history import (
    Conversation,
    History,
    Reading,
    Timed,
    events_in,
    opening_records,
    whole_file,
)
from plugloom.adapters.common.records import Said
from plugloom.model import events as ev
from plugloom.runtime.link import Message

from .transcript import ClaudeReader


class ClaudeHistory(History):
    def places(self) -> list[Path]:
        return [Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")]

    def conversations(self, file: Path) -> list[Conversation] | None:
        for record in opening_records(file):
            if "sessionId" in record and "cwd" in record:
                return whole_file(file, record["cwd"], *_subagent_files(file).values())
        return None

    def events(self, conversation: Conversation, reading: Reading) -> Iterator[Timed]:
        """A subagent's events come where the call that started it returns, or else at the end."""
        subagents = _subagent_files(conversation.path)
        events = _with_turn_ends(reading.read(conversation.path, ClaudeReader()))
        yield from _with_subagents(events, subagents, reading)
        while subagents:
            yield from _subagent(next(iter(subagents)), {}, subagents, reading)


def _with_turn_ends(found: Iterator[tuple[float, ev.Event | Said]]) -> Iterator[Timed]:
    """Nothing marks a turn's end: it is an answer that no further model call follows."""
    ending: list[Timed] = []
    for time, one in found:
        match one:
            case Said(message=Message(role="assistant", text=text, calls=())) if text:
                ending = [(time, ev.TurnEnded("answer", text))]
            case ev.Stepped() | ev.ToolCalled() | ev.TurnEnded():
                ending = []
            case ev.Prompted():
                yield from ending
                ending = []
        if isinstance(one, ev.Event):
            yield time, one
    yield from ending


def _with_subagents(events: Iterator[Timed], subagents: dict[str, Path], reading: Reading) -> Iterator[Timed]:
    for time, event in events:
        if isinstance(event, ev.ToolFinished) and (name := str(section(event.data).get("agentId"))) in subagents:
            yield from _subagent(name, event.call.args, subagents, reading)
        yield time, event


def _subagent(name: str, args: Mapping[str, object], subagents: dict[str, Path], reading: Reading) -> Iterator[Timed]:
    task, kind = str(args.get("description", "")), str(args.get("subagent_type", ""))
    yield reading.time, ev.SubagentStarted(task, kind, subagent=name)
    found = reading.read(subagents.pop(name), ClaudeReader(name))
    last = None
    for time, last in _with_subagents(events_in(found), subagents, reading):
        yield time, last
    if not (isinstance(last, ev.SubagentEnded) and last.subagent == name):
        yield reading.time, ev.SubagentEnded(subagent=name)


def _subagent_files(file: Path) -> dict[str, Path]:
    found = sorted(file.with_suffix("").glob("subagents/**/agent-*.jsonl"))
    return {one.stem.removeprefix("agent-"): one for one in found}
