"""Where there is no disk to look at, as in a replay, the edit tools' own words stand in for snapshots."""

import hashlib
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from plugloom.model.changes import FileChange, FileVersion
from plugloom.model.events import Event, FilesChanged, ToolCall, ToolFinished
from plugloom.runtime import pipeline
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.files import Files


class EditTools(Files):
    def __init__(self, board: Board) -> None:
        self._board = board

    async def before(self, agent: Agent, event: Event, *, waiting: bool) -> None:
        if not (isinstance(event, ToolFinished) and event.status == "success" and agent.follows_files):
            return
        original = event.data.get("originalFile") if isinstance(event.data, Mapping) else None
        changes = tuple(
            _change(agent.cwd / part.edits[0], part, original)
            for part in event.call.parts or (event.call,)
            if part.edits
        )
        if changes:
            changed = FilesChanged(changes, "self", agent.name, calls=(event.call,), subagent=event.subagent)
            await pipeline.handle(self._board, agent, changed)


def _change(path: Path, call: ToolCall, original: object) -> FileChange:
    before, after = _texts(call, original)
    return FileChange(path, _version(before), _version(after))


def _texts(call: ToolCall, original: object) -> tuple[str | None, str]:
    """The whole file where the CLI has recorded it, and otherwise only the parts that the call replaces."""
    whole = original if isinstance(original, str) else None
    if call.tool == "Write":
        return whole, call.written
    replacements = list(_replacements(call))
    if whole is None:
        return "\n".join(old for old, _, _ in replacements), call.written
    text = whole
    for old, new, everywhere in replacements:
        text = text.replace(old, new, -1 if everywhere else 1)
    return whole, text


def _replacements(call: ToolCall) -> Iterator[tuple[str, str, bool]]:
    more = call.args.get("edits")
    for edit in more if isinstance(more, list) else [call.args]:
        if isinstance(edit, Mapping):
            yield str(edit.get("old_string", "")), str(edit.get("new_string", "")), bool(edit.get("replace_all"))


def _version(text: str | None) -> FileVersion | None:
    if text is None:
        return None
    content = text.encode(errors="replace")
    return FileVersion(hashlib.sha1(content).hexdigest(), stat.S_IFREG | 0o644, lambda: content)
