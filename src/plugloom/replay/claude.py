"""Claude Code's transcripts: `projects/<folder>/<session>.jsonl`, with subagents in `<session>/subagents/`."""

import os
from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.common.gateway_names import plain_call
from plugloom.adapters.common.transcript import text_of
from plugloom.model.events import (
    Compacted,
    Event,
    Prompted,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    ToolCall,
    ToolCalled,
    ToolFinished,
    ToolStatus,
    TurnEnded,
)

from .records import Json, Reading, Timed

_NOT_PROMPTS = ("<command-", "<local-command-", "<bash-")
_MOST_OPEN_CALLS = 1000


def folders() -> list[Path]:
    return [Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")]


def cwd_of(record: Json) -> object:
    return record.get("cwd") if "sessionId" in record else None


def subagent_files(path: Path) -> list[Path]:
    return sorted(path.with_suffix("").glob("subagents/**/agent-*.jsonl"))


def events(path: Path, reading: Reading) -> Iterator[Timed]:
    """A subagent's events come where the call that started it returns, or else at the end."""
    subagents = {file.stem.removeprefix("agent-"): file for file in subagent_files(path)}
    main = _Speaker(None, subagents, reading)
    yield from reading.events(path, main.decode)
    yield from main.end_turn()
    while subagents:
        yield from main.subagent(next(iter(subagents)), {})


class _Speaker:
    """The main agent or one subagent."""

    def __init__(self, name: str | None, subagents: dict[str, Path], reading: Reading) -> None:
        self.name, self.subagents, self.reading = name, subagents, reading
        self.calls: dict[str, ToolCall] = {}
        self.message: object = None
        self.ending: Timed | None = None

    def decode(self, record: Json) -> Iterator[Event | Timed]:
        if record.get("type") == "assistant":
            yield from self._assistant(record, record["message"])
        elif record.get("type") == "user" and not (record.get("isMeta") or record.get("isCompactSummary")):
            yield from self._user(record, record["message"]["content"])
        elif record.get("subtype") == "compact_boundary":
            yield Compacted(subagent=self.name)

    def end_turn(self) -> Iterator[Timed]:
        """Nothing marks a turn's end: it is an answer that no further model call follows."""
        if self.ending and self.name is None:
            yield self.ending
        self.ending = None

    def subagent(self, name: str, args: Json) -> Iterator[Timed]:
        path, reading = self.subagents.pop(name), self.reading
        described = (str(args.get(key, "")) for key in ("description", "subagent_type"))
        yield reading.time, SubagentStarted(*described, subagent=name)
        yield from reading.events(path, _Speaker(name, self.subagents, reading).decode)
        yield reading.time, SubagentEnded(subagent=name)

    def _assistant(self, record: Json, message: Json) -> Iterator[Event]:
        if message.get("id") != self.message:  # each block of an answer is a record of its own
            self.message = message.get("id")
            yield Stepped(model=str(message.get("model", "")), subagent=self.name)
        text = text_of(message["content"])
        ended = TurnEnded("error" if record.get("isApiErrorMessage") else "answer", text)
        self.ending = (self.reading.time, ended) if text else None
        for block in _blocks(message["content"], "tool_use"):
            written = ToolCall(str(block["name"]), dict(block["input"]), str(block["id"]))
            call = self.calls[block["id"]] = plain_call(written)
            if len(self.calls) > _MOST_OPEN_CALLS:
                del self.calls[next(iter(self.calls))]
            self.ending = None
            yield ToolCalled(call, "allow", subagent=self.name)

    def _user(self, record: Json, content: object) -> Iterator[Event | Timed]:
        data = record.get("toolUseResult")
        facts = data if isinstance(data, dict) else {}
        for block in (results := _blocks(content, "tool_result")):
            if call := self.calls.pop(block["tool_use_id"], None):
                if facts.get("agentId") in self.subagents:
                    yield from self.subagent(facts["agentId"], dict(call.args))
                background = facts.get("backgroundTaskId") or facts.get("isAsync")
                status: ToolStatus = "error" if block.get("is_error") else "pending" if background else "success"
                yield ToolFinished(call, status, text_of(block.get("content")), facts or None, subagent=self.name)
        if results or self.name is not None or (text := text_of(content)).startswith(_NOT_PROMPTS):
            return
        if text.startswith("[Request interrupted"):
            self.ending = self.reading.time, TurnEnded("interrupted")
            return
        yield from self.end_turn()
        origin = (record.get("origin") or {}).get("kind", "human")
        yield Prompted(text, origin == "human" and not text.startswith("<task-notification>"))


def _blocks(content: object, kind: str) -> list[Json]:
    return [block for block in content if block["type"] == kind] if isinstance(content, list) else []
