"""Codex's transcript. It holds what the hooks leave out: exit codes, steps, API errors, and calls that were refused."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from plugloom.adapters.base import Json
from plugloom.adapters.common.tools import ToolNames, patching
from plugloom.adapters.common.transcript import Transcript, text_of
from plugloom.model.events import Event, Stepped, SubagentEnded, ToolCall, ToolFinished, ToolStatus, TurnEnded, Usage
from plugloom.runtime.link import Message

TOOLS = ToolNames(
    {"exec_command": "Bash", "spawn_agent": "Agent", "view_image": "Read", "request_user_input": "AskUserQuestion"},
    {"exec_command": {"cmd": "command"}, "spawn_agent": {"message": "prompt"}, "view_image": {"path": "file_path"}},
)
_KEPT_CALLS = 200
_LEAVES_SANDBOX = re.compile("escalat|_permissions")
_GOES_ON = re.compile("^(Process|Script) running", re.MULTILINE)
_SUCCEEDED = re.compile("^(Exit code:|Process exited with code) 0$", re.MULTILINE)


class Rollout(Transcript):
    def __init__(self, path: Path, subagent: str | None = None) -> None:
        super().__init__(path, subagent)
        self.context: Json = {}
        """The settings of the latest turn."""
        self.failed: dict[str, bool] = {}
        """By call id."""
        self.unanswered: dict[str, bool] = {}
        """The model's calls that have no result yet, each with whether it asks for more than the sandbox gives."""
        self.name = ""
        """What a subagent's parent calls its task, where it has to."""

    def read(self, record: Json) -> Iterator[Event]:
        payload, subagent = record["payload"], self.subagent
        match record["type"], payload.get("type"):
            case "session_meta", _:
                self.name = self.name or (payload.get("agent_path") or "").rpartition("/")[2].replace("_", " ")
            case "turn_context", _:
                self.context = payload
            case "token_usage_record", _:
                yield Stepped(_usage(payload["usage"]), payload.get("model", ""), subagent=subagent)
            case "response_item", "message" if payload["role"] == "assistant":
                self.keep(Message("assistant", text_of(payload["content"])))
            case "response_item", "function_call" | "custom_tool_call":
                source = payload.get("arguments") or payload["input"]
                _note(self.unanswered, payload["call_id"], bool(_LEAVES_SANDBOX.search(source)))
                self.keep(Message("assistant", "", (self._call(payload),)))
            case "response_item", "function_call_output" | "custom_tool_call_output":
                self.keep(Message("tool", text := text_of(payload["output"])))
                self.unanswered.pop(payload["call_id"], None)
                if not _GOES_ON.search(text[:200]):
                    status: ToolStatus = "success" if _SUCCEEDED.search(text[:200]) else "error"
                    call, last = ToolCall("", id=payload["call_id"]), not self.unanswered
                    yield ToolFinished(call, status, text, last, subagent=subagent)
            case "event_msg", "item_completed" if payload["item"]["type"] == "UserMessage":
                self.keep(Message("user", text_of(payload["item"]["content"])))
            case "event_msg", "item_completed":
                item = payload["item"]
                _note(
                    self.failed, item["id"], bool(item.get("exit_code")) or item.get("status") in ("failed", "declined")
                )
            case "event_msg", "task_complete" if error := payload.get("error"):
                why = error["message"]
                yield SubagentEnded("failed", why, subagent=subagent) if subagent else TurnEnded("error", why)
            case "event_msg", "task_complete":
                answer = payload.get("last_agent_message") or ""
                yield SubagentEnded(subagent=subagent) if subagent else TurnEnded("answer", answer)
            case "event_msg", "turn_aborted":
                yield SubagentEnded("stopped", subagent=subagent) if subagent else TurnEnded("interrupted")

    def _call(self, payload: Json) -> ToolCall:
        args = json.loads(payload["arguments"]) if "arguments" in payload else {"input": payload["input"]}
        cwd = Path(self.context.get("cwd", ""))
        call = TOOLS.call(payload["name"], args, payload["call_id"], cwd)
        return patching(call, args.get("input", ""), cwd) if call.tool == "apply_patch" else call


def rollout_of(home: Path, thread: str) -> Path | None:
    found = home.glob(f"sessions/*/*/*/rollout-*-{thread}.jsonl") if re.fullmatch(r"[\w-]+", thread) else ()
    return next(iter(found), None)


def provider_of(home: Path, session: str) -> str | None:
    """The id of the provider that a saved conversation began on."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if path := rollout_of(home, session):
            with path.open("rb") as file:
                return str(json.loads(file.readline())["payload"]["model_provider"])
    return None


def _note(by_call: dict[str, bool], call: str, fact: bool) -> None:
    by_call[call] = fact
    if len(by_call) > _KEPT_CALLS:
        del by_call[next(iter(by_call))]


def _usage(counts: Json) -> Usage:
    read, written = counts.get("cached_input_tokens", 0), counts.get("cache_write_input_tokens", 0)
    return Usage(max(counts["input_tokens"] - read - written, 0), counts["output_tokens"], read, written)
