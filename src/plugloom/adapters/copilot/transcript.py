"""Copilot CLI's tools, and its transcript. That has what no hook reports, but lags behind the hooks."""

import json
from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import Json, Reader, Said, time_of, usage_from_total, work_ended
from plugloom.adapters.common.tools import ToolNames, patching
from plugloom.model import events as ev
from plugloom.runtime.link import Message

TOOLS = ToolNames(
    {
        "bash": "Bash",
        "view": "Read",
        "edit": "Edit",
        "create": "Write",
        "grep": "Grep",
        "rg": "Grep",
        "glob": "Glob",
        "task": "Agent",
        "web_fetch": "WebFetch",
        "web_search": "WebSearch",
        "skill": "Skill",
        "ask_user": "AskUserQuestion",
        "exit_plan_mode": "ExitPlanMode",
    },
    {
        "view": {"path": "file_path"},
        "edit": {"path": "file_path", "old_str": "old_string", "new_str": "new_string"},
        "create": {"path": "file_path", "file_text": "content"},
        "task": {"agent_type": "subagent_type"},
    },
)


def tool_call(name: str, args: object, cwd: Path) -> ev.ToolCall:
    if isinstance(args, str) and args.startswith("{"):
        args = json.loads(args)
    given = args if isinstance(args, dict) else {"input": args}
    call = TOOLS.call(name, given, "", cwd)
    if name == "apply_patch":
        return patching(call, str(given.get("input") or given.get("patch")), cwd)
    return call


class CopilotReader(Reader):
    """One file holds the main agent and its subagents."""

    rewinds = True

    def __init__(self, subagent: str | None = None) -> None:
        super().__init__(subagent)
        self.mode = ""
        self.answer = (0.0, "")
        """The time and text of the main agent's latest message that calls no tool."""
        self.permission_settled = 0.0
        """When the latest was, by a dialog or without one."""
        self.compaction_ended = 0.0

    def read(self, record: Json) -> Iterator[ev.Event | Said]:
        data, who = record.get("data", {}), record.get("agentId")
        match record["type"]:
            case "user.message":
                yield Said(Message("user", data["content"]), subagent=who)
            case "assistant.message":
                calls = tuple(
                    tool_call(one["name"], one.get("arguments"), Path()) for one in data.get("toolRequests", ())
                )
                yield Said(Message("assistant", data.get("content", ""), calls), subagent=who)
                if not calls and who is None:
                    self.answer = (time_of(record), data.get("content", ""))
            case "tool.execution_complete":
                text = section(data, "result").get("content") or section(data, "error").get("message", "")
                yield Said(Message("tool", text), subagent=who)
            case "session.usage_record":
                counts = data["usage"]
                read, written = counts.get("cacheReadTokens", 0), counts.get("cacheWriteTokens", 0)
                usage = usage_from_total(counts["inputTokens"], counts["outputTokens"], read, written)
                yield ev.TokensUsed(usage, counts.get("model", ""), subagent=who)
            case "session.mode_changed":
                self.mode = data["newMode"]
            case "permission.completed":
                self.permission_settled = time_of(record)
            case "session.compaction_complete":
                self.compaction_ended = time_of(record)
                if data["success"]:
                    yield ev.Compacted(subagent=who)
            case "subagent.failed":
                yield ev.SubagentEnded("failed", data.get("error", ""), subagent=who)
            case "subagent.completed":
                yield ev.SubagentEnded("stopped" if data.get("cancelled") else "done", subagent=who)
            case "session.error" if who is None:
                yield ev.TurnEnded("error", data["message"])
            case "abort":
                yield work_ended(who, "interrupted")
