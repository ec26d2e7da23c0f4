"""Codex's transcripts: `sessions/<date>/rollout-*.jsonl`, one for each conversation and each subagent.

Newer versions record each command and patch as a completed item, even when it ran inside the JavaScript `exec` tool.
Older ones have only the model's calls and their outputs.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import Json, Reader, Said, raw_of, remember, text_of, usage_from_total, work_ended
from plugloom.model import events as ev
from plugloom.runtime.link import Message

from . import calls

_WORKDIR = re.compile(r"""\bworkdir["'\\]*\s*:\s*["'`\\]+([^"'`\\]+)""")
_LEAVES_SANDBOX = re.compile("escalat|_permissions")
_GOES_ON = re.compile("^(Process|Script) running", re.MULTILINE)
_SUCCEEDED = re.compile("^(Exit code:|Process exited with code) 0$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class ResultSent(ev.Event):
    """The model was given a call's final result, so no hook on that call will follow. No plugin sees this."""

    call_id: str
    succeeded: bool
    text: str
    ends_step: bool
    """No other call of the model's waits for its result."""


class CodexReader(Reader):
    def __init__(self, subagent: str | None = None) -> None:
        super().__init__(subagent)
        self.context: Json = {}
        """The settings of the latest turn."""
        self.name = ""
        """What a subagent's parent calls its task, where it has to."""
        self.at_work = False
        """A turn or a compaction is under way."""
        self.statuses: dict[str, ev.ToolStatus] = {}
        """Of the calls that have finished, by id."""
        self._unanswered: dict[str, ev.ToolCall] = {}
        """The model's calls that have no result yet."""
        self._cwd = Path()
        self._prompt: str | None = None
        self._answering = False
        self._records_items = False

    @property
    def confined(self) -> bool:
        """Whether the model has calls under way, and none of them asks for more than the sandbox gives."""
        inputs = [str(raw_of(call)["args"]) for call in self._unanswered.values()]
        return bool(inputs) and not any(map(_LEAVES_SANDBOX.search, inputs))

    def workdir(self, call_id: str) -> str:
        """The folder that the model named for a command. In a script of several, the first that it names."""
        calls = [self._unanswered[call_id]] if call_id in self._unanswered else self._unanswered.values()
        inputs = " ".join(str(raw_of(call)["args"]) for call in calls)
        return next(iter(_WORKDIR.findall(inputs)), "")

    def read(self, record: Json) -> Iterator[ev.Event | Said]:
        for found in self._read(record.get("type"), record.get("payload") or {}):
            yield found if isinstance(found, Said) else replace(found, subagent=self.subagent)

    def _read(self, kind: object, payload: Json) -> Iterator[ev.Event | Said]:
        match kind, payload.get("type"):
            case "session_meta", _:
                self._cwd = Path(payload.get("cwd", self._cwd))
                self.name = self.name or (payload.get("agent_path") or "").rpartition("/")[2].replace("_", " ")
            case "turn_context", _:
                self.context, self._cwd = payload, Path(payload.get("cwd", self._cwd))
            case "compacted", _:
                yield ev.Compacted()
            case "token_usage_record", _:
                yield ev.TokensUsed(_usage(payload["usage"]), str(payload.get("model") or self._model))
            case "response_item", "message" if payload["role"] == "assistant":
                yield from self._step()
                yield Said(Message("assistant", text_of(payload["content"])))
            case "response_item", "function_call" | "custom_tool_call" | "local_shell_call":
                yield from self._step()
                yield from self._call(calls.model_call(payload, self._cwd))
            case "response_item", "function_call_output" | "custom_tool_call_output":
                yield from self._output(str(payload["call_id"]), text_of(payload["output"]))
            case "response_item", str(other) if other.endswith("_call"):
                self.unread_calls += 1
            case "event_msg", "item_completed":
                yield from self._item(payload["item"])
            case "event_msg", "user_message":
                yield from self._prompted(text_of(payload["message"]))
            case "event_msg", "task_started":
                self.at_work = True
                self.context_limit = payload.get("model_context_window")
            case "event_msg", "task_complete" | "turn_aborted":
                self.at_work = self._answering = False
                yield self._ending(payload)

    @property
    def _model(self) -> str:
        return str(self.context.get("model", ""))

    def _step(self) -> Iterator[ev.Event]:
        if not self._answering:
            self._answering, self._prompt = True, None
            yield ev.Stepped(model=self._model)

    def _prompted(self, text: str) -> Iterator[ev.Event | Said]:
        if text == self._prompt:  # some versions record it in both forms
            return
        self._answering, self._prompt = False, text
        yield Said(Message("user", text))
        if not self.subagent:
            yield ev.Prompted(text)

    def _call(self, call: ev.ToolCall) -> Iterator[Said]:
        remember(self._unanswered, call.id, call)
        yield Said(Message("assistant", "", (call,)))

    def _item(self, item: Json) -> Iterator[ev.Event | Said]:
        if item["type"] == "UserMessage":
            yield from self._prompted(text_of(item["content"]))
        elif finished := calls.completed(item):
            self._records_items = True
            yield from self._finish(finished)

    def _output(self, call_id: str, text: str) -> Iterator[ev.Event | Said]:
        self._answering = False
        yield Said(Message("tool", text))
        call = self._unanswered.pop(call_id, None)
        if call and call.tool != "exec":
            yield from self._finish(calls.result(call, text))
        elif call and not self._records_items:
            yield from self._script(call, text)
        if not _GOES_ON.search(text[:200]):
            yield ResultSent(call_id, bool(_SUCCEEDED.search(text[:200])), text, ends_step=not self._unanswered)

    def _script(self, script: ev.ToolCall, output: str) -> Iterator[ev.Event]:
        commands, is_all = calls.script_commands(script)
        if not is_all:
            self.unread_calls += 1
        for call in commands:
            yield from self._finish(ev.ToolFinished(call, text=output))

    def _finish(self, finished: ev.ToolFinished) -> Iterator[ev.Event]:
        """A call may be recorded both as an item and as an output. The first counts."""
        known = finished.call.id in self.statuses
        if not known or self.statuses[finished.call.id] == "pending":
            remember(self.statuses, finished.call.id, finished.status)
        if not known:
            yield ev.ToolCalled(finished.call)
            yield finished

    def _ending(self, payload: Json) -> ev.Event:
        if payload["type"] == "turn_aborted":
            return work_ended(self.subagent, "interrupted")
        if payload.get("error"):
            return work_ended(self.subagent, "error", text_of(section(payload, "error").get("message")))
        return work_ended(self.subagent, "answer", text_of(payload.get("last_agent_message")))


def _usage(counts: Json) -> ev.Usage:
    read, written = counts.get("cached_input_tokens", 0), counts.get("cache_write_input_tokens", 0)
    return usage_from_total(counts["input_tokens"], counts["output_tokens"], read, written)
