"""Tool calls written once for every CLI, and fitted to the tools that a request offers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .request import Json, Request, Tool


@dataclass(frozen=True)
class Intent:
    """A call to whichever of `tools` is on offer. Names are listed with spaces between them."""

    tools: str
    values: Json  # each key lists the names that CLIs have for one argument
    extra: Json
    if_required: Json = field(default_factory=dict)

    def choose(self, request: Request) -> tuple[Tool, Json]:
        """The tool to call, and its arguments."""
        tool = next((tool for tool in request.tools if tool.name in self.tools.split()), None)
        if tool is None:
            raise LookupError(f"the CLI offers none of {self.tools.split()}, only {request.tool_names}")
        known, required = tool.schema.get("properties", {}), tool.schema.get("required") or ()
        filler = {name: value for name, value in self.if_required.items() if name in required}
        given = {name: value for names, value in self.values.items() for name in names.split() if name in known}
        return tool, filler | given | self.extra


def shell(command: str, **extra: Any) -> Intent:
    """Run a command. Here as below, `extra` goes into the call's arguments as it is."""
    names = "Bash bash exec_command run_shell_command shell_command shell Execute"
    fillers = {"description": "Run a command", "riskLevel": "medium", "riskLevelReason": "A test"}
    return Intent(names, {"command cmd": command}, extra, fillers)


def read(path: str | Path, **extra: Any) -> Intent:
    """Read a file. Codex has no tool for it."""
    return Intent("Read read read_file view", {"file_path filePath path": str(path)}, extra)


def write(path: str | Path, content: str, **extra: Any) -> Intent:
    """Create a file. Codex has no tool for it."""
    values = {"file_path filePath path": str(path), "content file_text": content}
    return Intent("Write write write_file create Create", values, extra)


def edit(path: str | Path, old: str, new: str, **extra: Any) -> Intent:
    """Replace text in a file. Most CLIs want it read first, and Codex has no tool for it."""
    values = {
        "file_path filePath path": str(path),
        "old_string oldString old_str": old,
        "new_string newString new_str": new,
        "edits": [{"oldText": old, "newText": new}],
    }
    return Intent("Edit edit replace", values, extra, {"instruction": "Replace the text"})


def subagent(prompt: str, description: str = "A scripted task", **extra: Any) -> Intent:
    """Start a subagent. A trigger in `prompt` picks its script. pi has none, and Droid's type is `worker`."""
    values = {"prompt message": prompt, "description": description}
    kinds = {"agent_type": "general-purpose", "subagent_type": "general", "agent_name": "generalist"}
    return Intent("Agent agent task Task spawn_agent invoke_agent", values, extra, {"name": "scripted", **kinds})
