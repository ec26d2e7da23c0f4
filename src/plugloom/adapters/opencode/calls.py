"""OpenCode's tool calls and messages in the neutral form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from plugloom.adapters.common.records import Json, text_of
from plugloom.adapters.common.tools import ToolNames, patching, tool_status
from plugloom.model.events import Prompted, ToolCall, ToolFinished, Usage
from plugloom.runtime.link import Message

TOOLS = ToolNames(
    {
        **{tool.lower(): tool for tool in ("Bash", "Read", "Edit", "Write", "Grep", "Glob", "Skill")},
        **{tool.lower(): tool for tool in ("WebFetch", "WebSearch", "TodoWrite")},
        "task": "Agent",
        "question": "AskUserQuestion",
        "plan_enter": "EnterPlanMode",
        "plan_exit": "ExitPlanMode",
    },
    {
        "read": {"filePath": "file_path"},
        "write": {"filePath": "file_path"},
        "edit": {
            "filePath": "file_path",
            "oldString": "old_string",
            "newString": "new_string",
            "replaceAll": "replace_all",
        },
        "grep": {"include": "glob"},
        "skill": {"name": "skill"},
    },
)


@dataclass
class Calls:
    cwd: Path
    servers: Sequence[str] = ()
    """The MCP servers. Their tools are named `<server>_<tool>`, so only these tell where the server's name ends."""

    def neutral(self, tool: str, args: Json, id: str) -> ToolCall:
        call = TOOLS.call(tool, args, id, self.cwd)
        if tool == "apply_patch":
            return patching(call, str(args.get("patchText")), self.cwd)
        if tool not in TOOLS.tools:
            for server in sorted((re.sub(r"[^\w-]", "_", name) for name in self.servers), key=len, reverse=True):
                if tool.startswith(f"{server}_"):
                    return replace(call, tool=f"mcp__{server}__{tool.removeprefix(f'{server}_')}")
        return call

    def finished(self, call: ToolCall, state: Json) -> ToolFinished:
        """`state` has the tool's `output` and `metadata`, or its `error`."""
        facts = state.get("metadata") or {}
        failed = "error" in state or (call.tool == "Bash" and facts.get("exit") != 0)
        text = text_of(state.get("error") or state.get("output"))
        return ToolFinished(call, tool_status(failed=failed, pending=facts.get("background")), text, facts)

    def messages(self, message: Json) -> Iterator[Message]:
        """One of the CLI's messages, then the results of its tools."""
        tools = [part for part in message["parts"] if part["type"] == "tool"]
        texts = [part["text"] for part in message["parts"] if part["type"] == "text" and not part.get("synthetic")]
        calls = [self.neutral(part["tool"], part["state"].get("input") or {}, part["callID"]) for part in tools]
        if texts or calls:
            yield Message(message["info"]["role"], "\n".join(texts), tuple(calls))
        for state in (part["state"] for part in tools):
            if state["status"] in ("completed", "error"):
                yield Message("tool", state.get("output") or state.get("error") or "")


def prompted(parts: list[Json]) -> Prompted:
    """From a prompt's text parts. The CLI adds some of its own, and a turn that is sent back has only ours."""
    typed = [part for part in parts if not part.get("synthetic") and "plugloom" not in (part.get("metadata") or {})]
    return Prompted("\n".join(part["text"] for part in typed or parts), by_person=bool(typed or not parts))


def usage_of(message: Json) -> Usage:
    tokens, cache = message["tokens"], message["tokens"]["cache"]
    return Usage(tokens["input"], tokens["output"] + tokens["reasoning"], cache["read"], cache["write"])


def error_text(error: Json) -> str:
    return str((error.get("data") or {}).get("message") or error.get("name", ""))


def task_of(title: str) -> str:
    """A subagent's task, from the title of its session."""
    return re.sub(r" \(@[^()]* subagent\)$", "", title)
