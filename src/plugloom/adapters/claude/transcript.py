"""Claude Code's transcripts, for what its hooks leave out: the conversation, tokens, interrupts and API errors."""

from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.base import Json
from plugloom.adapters.common.transcript import Transcript, text_of
from plugloom.model.events import Event, SubagentEnded, ToolCall, TurnEnded
from plugloom.runtime.link import Message

from .events import usage_of


class ClaudeTranscript(Transcript):
    def __init__(self, path: Path, subagent: str | None = None) -> None:
        super().__init__(path, subagent)
        self.tokens = 0
        self._answer = ("", Message("assistant", ""), 0)  # the latest one's id, content so far, and tokens

    def read(self, record: Json) -> Iterator[Event]:
        if record.get("type") == "assistant":
            self._add_to_answer(record["message"])
        elif record.get("type") == "user" and not record.get("isMeta"):
            content = record["message"]["content"]
            for result in _blocks(content, "tool_result"):
                self.keep(Message("tool", text_of(result.get("content"))))
            if not (text := text_of(content)).startswith("[Request interrupted"):
                self.keep(Message("user", text))
            elif self.subagent:
                yield SubagentEnded("stopped", "interrupted", subagent=self.subagent)
            else:
                yield TurnEnded("interrupted")

    def _add_to_answer(self, message: Json) -> None:
        """Each block of an answer is a record of its own, with the answer's id and usage."""
        key, so_far, counted = self._answer
        if message["id"] != key:
            so_far, counted = Message("assistant", ""), 0
        calls = [ToolCall(use["name"], use["input"], use["id"]) for use in _blocks(message["content"], "tool_use")]
        whole = Message("assistant", so_far.text + text_of(message["content"]), (*so_far.calls, *calls))
        tokens = usage.total if (usage := usage_of(message.get("usage"))) else 0
        self.tokens += tokens - counted
        self._answer = (message["id"], whole, tokens)
        self.keep(whole, key=message["id"])


def _blocks(content: object, kind: str) -> list[Json]:
    return [block for block in content if block["type"] == kind] if isinstance(content, list) else []
