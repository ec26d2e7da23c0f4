"""Codex's transcripts: `sessions/<date>/rollout-*.jsonl`.

Newer versions record each command and patch as a completed item, even when it ran inside the JavaScript `exec` tool.
Older ones have only the model's calls and their outputs.
"""

import json
import os
import re
import shlex
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from plugloom.adapters.common.gateway_names import plain_call
from plugloom.adapters.common.tools import patching
from plugloom.adapters.common.transcript import text_of
from plugloom.model.events import (
    Compacted,
    Event,
    Prompted,
    Stepped,
    ToolCall,
    ToolCalled,
    ToolFinished,
    ToolStatus,
    TurnEnded,
)

from .records import Json, Reading, Timed

_SHELLS = ("exec_command", "shell", "shell_command")
_OUTPUT_HEAD = re.compile(r"(?:(?:Chunk ID|Wall time|Process|Exit code|Original token|Total output)\b.*\n)+Output:\n")
_MOST_OPEN_CALLS = 1000


def folders() -> list[Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return [home / "sessions", home / "archived_sessions"]


def cwd_of(record: Json) -> object:
    payload = record.get("payload")
    return payload.get("cwd") if record.get("type") == "session_meta" and isinstance(payload, dict) else None


def subagent_files(path: Path) -> list[Path]:
    """Each has a transcript of its own, and is replayed as a conversation."""
    return []


def events(path: Path, reading: Reading) -> Iterator[Timed]:
    return reading.events(path, _Conversation().decode)


class _Conversation:
    def __init__(self) -> None:
        self.calls: dict[str, ToolCall] = {}
        self.finished: deque[str] = deque(maxlen=_MOST_OPEN_CALLS)
        self.answering = False
        self.cwd = ""
        self.subagent: str | None = None
        self.prompt: str | None = None

    def decode(self, record: Json) -> Iterator[Event]:
        for event in self._events(record):
            if self.subagent is None:
                yield event
            elif not isinstance(event, Prompted | TurnEnded):
                yield replace(event, subagent=self.subagent)

    def _events(self, record: Json) -> Iterator[Event]:
        payload = record.get("payload") or {}
        match record.get("type"), payload.get("type"):
            case "session_meta" | "turn_context", _:
                self.cwd = str(payload.get("cwd", self.cwd))
                self.subagent = str(payload["id"]) if payload.get("parent_thread_id") else self.subagent
            case "compacted", _:
                yield Compacted()
            case "response_item", "function_call" | "custom_tool_call":
                yield from self._step()
                self.calls[payload["call_id"]] = self._call(payload)
                if len(self.calls) > _MOST_OPEN_CALLS:
                    del self.calls[next(iter(self.calls))]
            case "response_item", "message" if payload["role"] == "assistant":
                yield from self._step()
            case "response_item", "function_call_output" | "custom_tool_call_output":
                self.answering = False
                if (call := self.calls.pop(payload["call_id"], None)) and call.tool != "exec":
                    yield from self._finish(call, *_outcome(text_of(payload["output"])))
            case "event_msg", "item_completed":
                yield from self._item(payload["item"])
            case "event_msg", "user_message":
                yield from self._prompt(text_of(payload["message"]))
            case "event_msg", "task_complete" if payload.get("error"):
                yield TurnEnded("error")
            case "event_msg", "task_complete":
                yield TurnEnded("answer", text_of(payload.get("last_agent_message")))
            case "event_msg", "turn_aborted":
                yield TurnEnded("interrupted")

    def _step(self) -> Iterator[Event]:
        if not self.answering:
            self.answering, self.prompt = True, None
            yield Stepped()

    def _prompt(self, text: str) -> Iterator[Event]:
        if text != self.prompt:  # some versions record it in both forms
            self.answering, self.prompt = False, text
            yield Prompted(text)

    def _item(self, item: Json) -> Iterator[Event]:
        status: ToolStatus = "success" if item.get("status") == "completed" and not item.get("exit_code") else "error"
        if item["type"] == "UserMessage":
            yield from self._prompt(text_of(item["content"]))
        elif item["type"] == "CommandExecution":
            call = ToolCall("Bash", {"command": _command(item["command"])}, item["id"])
            yield from self._finish(call, status, text_of(item.get("aggregated_output")))
        elif item["type"] == "FileChange":
            parts = [
                _change(path, change.get("content"), change.get("unified_diff"))
                for path, change in item["changes"].items()
            ]
            yield from self._finish(_patch(parts, item["id"]), status, text_of(item.get("stdout")))
        elif item["type"] == "McpToolCall":
            call = ToolCall(f"mcp__{item['server']}__{item['tool']}", dict(item.get("arguments") or {}), item["id"])
            yield from self._finish(plain_call(call), status, text_of((item.get("result") or {}).get("content")))

    def _finish(self, call: ToolCall, status: ToolStatus, text: str) -> Iterator[Event]:
        if call.id not in self.finished:
            self.finished.append(call.id)
            yield ToolCalled(call, "allow")
            yield ToolFinished(call, status, text)

    def _call(self, payload: Json) -> ToolCall:
        name, call_id = str(payload["name"]), payload["call_id"]
        args = dict(json.loads(payload["arguments"])) if "arguments" in payload else {"input": payload["input"]}
        if name in _SHELLS:
            return ToolCall("Bash", {"command": _command(args.get("cmd") or args["command"])}, call_id)
        if name == "apply_patch":
            return patching(ToolCall(name, args, call_id), args["input"], Path(self.cwd))
        return ToolCall("Agent" if name == "spawn_agent" else name, args, call_id)


def _command(command: Any) -> str:
    if isinstance(command, str):
        return command
    return str(command[2]) if len(command) == 3 and command[1] in ("-c", "-lc") else shlex.join(command)


def _change(path: str, content: Any, diff: Any) -> ToolCall:
    if diff is None:
        return ToolCall("Write", {"file_path": path, "content": text_of(content)})
    old, new = ("\n".join(line[1:] for line in diff.split("\n") if line.startswith(sign)) for sign in "-+")
    return ToolCall("Edit", {"file_path": path, "old_string": old, "new_string": new})


def _patch(parts: list[ToolCall], call_id: str) -> ToolCall:
    return replace(parts[0], id=call_id, parts=tuple(parts) if len(parts) > 1 else ())


def _outcome(output: str) -> tuple[ToolStatus, str]:
    """A call's status and text, from what the model was shown."""
    if output.startswith('{"output":'):
        wrapped = json.loads(output)
        return "error" if wrapped.get("metadata", {}).get("exit_code") else "success", text_of(wrapped["output"])
    head = found[0] if (found := _OUTPUT_HEAD.match(output)) else ""
    failed = re.search(r"code:? -?[1-9]", head)
    return "error" if failed else "pending" if "Process running" in head else "success", output[len(head) :]
