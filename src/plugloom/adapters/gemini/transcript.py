"""Gemini CLI's tools, and its transcript."""

from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.common.files import items
from plugloom.adapters.common.parts import results_in
from plugloom.adapters.common.records import Json, Reader, Said, remember, text_of, time_of, usage_from_total
from plugloom.adapters.common.tools import ToolNames
from plugloom.model import events as ev
from plugloom.runtime.link import Message

TOOLS = ToolNames(
    {
        "run_shell_command": "Bash",
        "read_file": "Read",
        "replace": "Edit",
        "write_file": "Write",
        "grep_search": "Grep",
        "glob": "Glob",
        "invoke_agent": "Agent",
        "web_fetch": "WebFetch",
        "google_web_search": "WebSearch",
        "write_todos": "TodoWrite",
        "activate_skill": "Skill",
        "ask_user": "AskUserQuestion",
        "enter_plan_mode": "EnterPlanMode",
        "exit_plan_mode": "ExitPlanMode",
    },
    {
        "run_shell_command": {"is_background": "run_in_background"},
        "invoke_agent": {"agent_name": "subagent_type"},
        "grep_search": {"dir_path": "path"},
        "glob": {"dir_path": "path"},
    },
)


class GeminiReader(Reader):
    """A message is written again, whole, each time that it changes."""

    def __init__(self, subagent: str | None = None) -> None:
        super().__init__(subagent)
        self.latest: Json = {}
        """The latest message of the model or to it."""
        self.last_notice = 0.0
        """When Gemini CLI last told the person something, such as how a command went."""
        self._counted: dict[str, bool] = {}
        """The answers whose tokens have been reported, by id."""

    def read(self, record: Json) -> Iterator[ev.Event | Said]:
        kind, text = record.get("type"), text_of(record.get("content"))
        if kind in ("info", "error"):
            self.last_notice = time_of(record)
        if kind == "user" and not text.startswith("<session_context>"):
            self.latest = record
            for index, message in enumerate([Message("user", text), *results_in(record["content"])]):
                yield Said(message, key=f"{record['id']}/{index}")
        elif kind == "gemini":
            yield from self._answer(record, text)
        elif kind == "info" and text == "Request cancelled.":
            yield ev.TurnEnded("interrupted")
        elif kind == "info" and (not text or text.startswith("Context compressed")):
            yield ev.Compacted(subagent=self.subagent)

    def wants(self, payload: Json) -> bool:
        """Whether the model's latest answer holds this call."""
        wanted = (payload["tool_name"], payload.get("tool_input"))
        return any((one["name"], one["args"]) == wanted for one in items(self.latest.get("toolCalls")))

    def _answer(self, record: Json, text: str) -> Iterator[ev.Event | Said]:
        before, self.latest, model = self.latest, record, record.get("model", "")
        calls = (TOOLS.call(one["name"], one["args"], one["id"], Path()) for one in record.get("toolCalls", ()))
        yield Said(Message("assistant", text, tuple(calls)), key=record["id"])
        if (tokens := record.get("tokens")) and record["id"] not in self._counted:
            remember(self._counted, record["id"], True)
            output = tokens["output"] + tokens.get("thoughts", 0)
            usage = usage_from_total(tokens["input"], output, tokens.get("cached", 0))
            yield ev.TokensUsed(usage, model, subagent=self.subagent)
        if before.get("id") != record["id"] and before.get("timestamp", "") <= record["timestamp"]:
            yield ev.Stepped(model=model, subagent=self.subagent)
