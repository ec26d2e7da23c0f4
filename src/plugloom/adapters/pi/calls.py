"""pi's tool calls and messages in the neutral form."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from plugloom.adapters.common.files import items, section
from plugloom.adapters.common.records import Json, text_of
from plugloom.adapters.common.tools import ToolNames
from plugloom.model import events as ev
from plugloom.runtime.link import Message

TOOLS = ToolNames(
    {"bash": "Bash", "read": "Read", "edit": "Edit", "write": "Write", "grep": "Grep", "find": "Glob", "ls": "LS"},
    {tool: {"path": "file_path"} for tool in ("read", "edit", "write")},
)
_Role = Literal["user", "assistant", "tool"]
_ROLES: dict[str, _Role] = {"user": "user", "assistant": "assistant", "toolResult": "tool"}


def tool_call(tool: str, args: Json, id: str, cwd: Path) -> ev.ToolCall:
    call = TOOLS.call(tool, args, id, cwd)
    if tool == "edit" and isinstance(edits := args.get("edits"), list) and edits:
        first, *more = map(_edit, edits)
        return replace(call, args={**call.args, **first, "edits": more})
    return call


def messages(said: list[Json], cwd: Path) -> Iterator[Message]:
    for message in said:
        if message["role"] in _ROLES:
            wanted = [one for one in items(message["content"]) if section(one).get("type") == "toolCall"]
            calls = tuple(tool_call(one["name"], one["arguments"], one["id"], cwd) for one in wanted)
            yield Message(_ROLES[message["role"]], text_of(message["content"]), calls)


def _edit(edit: Any) -> Json:
    if not isinstance(edit, dict):
        return {}
    return {"old_string": edit.get("oldText"), "new_string": edit.get("newText")}
