"""Put a CLI's tool calls into the neutral form, with Claude Code's names, and a rewrite back into its own."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from plugloom.model.events import ToolCall, ToolStatus

from .gateway_names import is_wrapped
from .records import Json, raw_of

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: *(.+)$", re.MULTILINE)
_MOVE = re.compile(r"^\*\*\* Move to: *(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class ToolNames:
    """What is not listed keeps its name."""

    tools: Mapping[str, str]
    fields: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each of the CLI's tools, the neutral names of its fields."""

    def call(self, tool: str, args: Mapping[str, Any], id: str, cwd: Path) -> ToolCall:
        names = self.fields.get(tool, {})
        neutral = {names.get(name, name): value for name, value in args.items()}
        if tool in self.tools and isinstance(neutral.get("file_path"), str):
            neutral["file_path"] = _absolute(neutral["file_path"], cwd)
        return ToolCall(self.tools.get(tool, tool), neutral, id, raw={"tool": tool, "args": args})

    def changes(self, call: ToolCall, rewrite: Mapping[str, Any] | None) -> Json:
        """The fields that a rewrite has changed, under the CLI's names."""
        changed = {name: value for name, value in (rewrite or {}).items() if call.args.get(name) != value}
        if is_wrapped(call):
            return {"arguments": {**call.args, **changed}}
        own = {neutral: name for name, neutral in self.fields.get(raw_of(call)["tool"], {}).items()}
        return {own.get(name, name): value for name, value in changed.items()}

    def whole_input(self, call: ToolCall, rewrite: Mapping[str, Any] | None) -> Json:
        """A tool's input after a rewrite, under the CLI's names."""
        return {**raw_of(call)["args"], **self.changes(call, rewrite)}


def patching(call: ToolCall, patch: str, cwd: Path) -> ToolCall:
    """An `apply_patch` call as one `Edit` or `Write` a file."""
    _, *sections = _FILE.split(patch.replace("\r\n", "\n"))
    parts = []
    for verb, name, body in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        tool, texts = "Edit", edit_of(body)
        if verb == "Add":
            tool, texts = "Write", {"content": texts["new_string"]}
        for path in (name, *_MOVE.findall(body)):
            parts.append(ToolCall(tool, {"file_path": _absolute(path.strip(), cwd), **texts}, call.id))
    if not parts:
        return call
    return replace(call, tool=parts[0].tool, args=parts[0].args, raw=raw_of(call), parts=tuple(parts))


def edit_of(diff: str) -> Json:
    """The lines that a diff removes and adds, as an `Edit` has them."""
    old, new = ("\n".join(line[1:] for line in diff.split("\n") if line.startswith(sign)) for sign in "-+")
    return {"old_string": old, "new_string": new}


def tool_status(*, failed: object = False, pending: object = False) -> ToolStatus:
    if failed:
        return "error"
    return "pending" if pending else "success"


def _absolute(path: str, cwd: Path) -> str:
    if path.startswith("~"):
        return path
    return os.path.normpath(cwd / path)
