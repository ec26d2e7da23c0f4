"""Qwen Code's tools, and its transcript."""

from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.common.files import items, section
from plugloom.adapters.common.parts import results_in
from plugloom.adapters.common.records import Json, Reader, Said, text_of, time_of, usage_from_total
from plugloom.adapters.common.tools import ToolNames
from plugloom.model import events as ev
from plugloom.runtime.link import Message

TOOLS = ToolNames(
    {
        "run_shell_command": "Bash",
        "read_file": "Read",
        "edit": "Edit",
        "write_file": "Write",
        "notebook_edit": "NotebookEdit",
        "grep_search": "Grep",
        "glob": "Glob",
        "agent": "Agent",
        "web_fetch": "WebFetch",
        "web_search": "WebSearch",
        "todo_write": "TodoWrite",
        "skill": "Skill",
        "ask_user_question": "AskUserQuestion",
        "enter_plan_mode": "EnterPlanMode",
        "exit_plan_mode": "ExitPlanMode",
    },
    {"run_shell_command": {"is_background": "run_in_background"}},
)


class QwenReader(Reader):
    command_ended = 0.0
    """When the latest slash command did, however it went."""

    def read(self, record: Json) -> Iterator[ev.Event | Said]:
        if record.get("subtype") == "slash_command":
            self.command_ended = time_of(record)
        parts = items(section(record, "message").get("parts"))
        if record["type"] == "user":
            yield Said(Message("user", text_of(parts)))
        elif record["type"] == "assistant":
            wanted = filter(None, (section(part, "functionCall") for part in parts))
            cwd = Path(record.get("cwd", ""))
            calls = tuple(TOOLS.call(call["name"], call.get("args", {}), call.get("id", ""), cwd) for call in wanted)
            yield Said(Message("assistant", text_of(parts), calls))
        yield from map(Said, results_in(parts))
        if counts := record.get("usageMetadata"):
            self.context_limit = record.get("contextWindowSize")
            cached = counts.get("cachedContentTokenCount", 0)
            usage = usage_from_total(counts["promptTokenCount"], counts.get("candidatesTokenCount", 0), cached)
            yield ev.TokensUsed(usage, record.get("model", ""), subagent=self.subagent)
