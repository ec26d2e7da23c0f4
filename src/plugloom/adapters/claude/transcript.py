"""Claude Code's transcripts: `projects/<folder>/<session>.jsonl`, with subagents in `<session>/subagents/`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from pathlib import Path

from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import Json, Reader, Said, remember, text_of
from plugloom.adapters.common.tools import tool_status
from plugloom.model import events as ev
from plugloom.runtime.link import Message

from .calls import goes_on, tool_call, usage_of

_NOT_FOR_THE_MODEL = ("<command-", "<local-command-", "<bash-")
_SKILL = re.compile(
    r"<command-message>.*?<command-name>(.*?)</command-name>(?:\s*<command-args>(.*)</command-a)?", re.S
)
"""A slash command that goes to the model. One that Claude carries out itself has its name first."""


class ClaudeReader(Reader):
    def __init__(self, subagent: str | None = None) -> None:
        super().__init__(subagent)
        self._calls: dict[str, ev.ToolCall] = {}
        # Each block of an answer is a record of its own, with the answer's id and its usage so far.
        self._answer_id: object = None
        self._answer = Message("assistant", "")
        self._counted = ev.Usage()

    def read(self, record: Json) -> Iterator[ev.Event | Said]:
        attachment = section(record, "attachment")
        if record.get("type") == "assistant":
            yield from self._assistant(record["message"])
            if record.get("isApiErrorMessage") and not self.subagent:
                yield ev.TurnEnded("error", self._answer.text)
        elif record.get("type") == "user" and not record.get("isMeta"):
            yield from self._user(record, record["message"]["content"])
        elif attachment.get("type") == "queued_command" and attachment.get("commandMode") != "bash":
            yield from self._prompt(text_of(attachment["prompt"]), attachment)  # it was typed during the turn
        elif record.get("subtype") == "compact_boundary":
            yield ev.Compacted(subagent=self.subagent)

    def _assistant(self, message: Json) -> Iterator[ev.Event | Said]:
        model = str(message.get("model", ""))
        if message.get("id") != self._answer_id:
            self._answer_id, self._answer, self._counted = message.get("id"), Message("assistant", ""), ev.Usage()
            yield ev.Stepped(model=model, subagent=self.subagent)
        uses = _blocks(message["content"], "tool_use")
        calls = [tool_call(str(use["name"]), dict(use["input"]), str(use["id"])) for use in uses]
        text = self._answer.text + text_of(message["content"])
        self._answer = Message("assistant", text, (*self._answer.calls, *calls))
        yield Said(self._answer, key=str(self._answer_id))
        for call in calls:
            remember(self._calls, call.id, call)
            yield ev.ToolCalled(call, subagent=self.subagent)
        if (usage := usage_of(message.get("usage"))) and usage.total > self._counted.total:
            more = (now - before for now, before in zip(astuple(usage), astuple(self._counted), strict=True))
            yield ev.TokensUsed(ev.Usage(*more), model, subagent=self.subagent)
            self._counted = usage

    def _user(self, record: Json, content: object) -> Iterator[ev.Event | Said]:
        text = text_of(content)
        if results := _blocks(content, "tool_result"):
            for result in results:
                yield from self._result(result, section(record, "toolUseResult"))
        elif text.startswith("[Request interrupted") and self.subagent:
            yield ev.SubagentEnded("stopped", "interrupted", subagent=self.subagent)
        elif text.startswith("[Request interrupted"):
            yield ev.TurnEnded("interrupted")
        elif skill := _SKILL.match(text):
            yield from self._prompt(f"{skill[1]} {skill[2] or ''}".strip(), record)
        elif record.get("isCompactSummary") or text.startswith(_NOT_FOR_THE_MODEL):
            yield Said(Message("user", text))
        else:
            yield from self._prompt(text, record)

    def _result(self, result: Json, data: Mapping[str, object]) -> Iterator[ev.Event | Said]:
        text = text_of(result.get("content"))
        yield Said(Message("tool", text))
        if call := self._calls.pop(result["tool_use_id"], None):
            status = tool_status(failed=result.get("is_error"), pending=goes_on(call, data))
            yield ev.ToolFinished(call, status, text, data or None, subagent=self.subagent)

    def _prompt(self, text: str, record: Mapping[str, object]) -> Iterator[ev.Event | Said]:
        yield Said(Message("user", text))
        if not self.subagent:
            typed = section(record, "origin").get("kind", "human") == "human"
            yield ev.Prompted(text, typed and not text.startswith("<task-notification>"))


def _blocks(content: object, kind: str) -> list[Json]:
    return [block for block in content if block["type"] == kind] if isinstance(content, list) else []


def results_folder(transcript: Path | None) -> Path | None:
    """Where Claude Code keeps a conversation's long results, and so lets the model read."""
    return transcript and transcript.with_suffix("") / "tool-results"
