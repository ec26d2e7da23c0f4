"""Where there is no disk to look at, as in a replay, the edit tools' own words stand in for snapshots."""

import hashlib
import stat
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
        changes = tuple(
            _change(agent.cwd / part.edits[0], part, event.original)
            for part in event.call.parts or (event.call,)
            if part.edits
        )
        if changes:
            changed = FilesChanged(changes, "self", agent.name, calls=(event.call,), subagent=event.subagent)
            await pipeline.handle(self._board, agent, changed)


def _change(path: Path, call: ToolCall, original: str | None) -> FileChange:
    """The whole file where the CLI has recorded it, and otherwise only the parts that the call replaces."""
    if original is not None:
        return FileChange(path, _version(original), _version(call.applied_to(original)))
    if call.tool == "Write":
        return FileChange(path, None, _version(call.written))
    return FileChange(path, _version(call.replaced), _version(call.written))


def _version(text: str) -> FileVersion:
    content = text.encode(errors="replace")
    return FileVersion(hashlib.sha1(content).hexdigest(), stat.S_IFREG | 0o644, lambda: content)
