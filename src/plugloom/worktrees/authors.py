"""Who changed a file. The disk does not say, so it goes by the calls that were open, and by what each could write."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from plugloom import shell
from plugloom.model.events import ToolCall
from plugloom.saving import Stamp

from .disk import stamp_of

BRIEF = 10.0
"""Seconds in which a person is not likely to have saved a file. In a longer call they may well have."""
AFTER_A_DIALOG = 2.0
"""Seconds before the end of a call in which its dialog was surely over."""

# These write no file but those that `shell.changes` finds.
_PLAIN_PROGRAMS = {
    *("rm", "rmdir", "mv", "cp", "ln", "touch", "mkdir", "chmod", "tee", "sed", "truncate"),
    *("cat", "echo", "printf", "ls", "grep", "head", "tail", "wc", "cd", "pwd", "sleep", "test", "[", "true", ":"),
}
_MOST_NAMED = 2000
_NOT_SPELT_OUT = re.compile(r"[$`{*?\\\ufffd]")
"""An expansion, or an escape or a byte that the parser could not turn into the name on disk."""


@dataclass
class Writer:
    """A call that is open, and may write."""

    agent: str
    """Its agent's id."""
    call: str
    tool: str
    subagent: str | None
    began: float
    named: dict[str, Stamp | None] = field(default_factory=dict)
    """The files and folders that it plainly writes, as they were before it."""
    writes_only_named: bool = False
    mentioned: Annotated[list[str], Field(exclude=True)] = field(default_factory=list)
    """The files among a command's words, as in `ruff format a.py`. They are not stored, as one may be a secret."""
    had_dialog: bool = False
    may_be_waiting: bool = False
    """Its dialog is not known to have closed."""
    goes_on: bool = False
    """It leaves a command running in the background."""
    has_returned: bool = False
    """Only that command is left of it."""
    has_ended: bool = False
    """Its last snapshot is under way."""
    is_unsure: bool = False
    """It began before its snapshot was done, or nobody saw it end."""

    def names(self, path: str) -> bool:
        return path in self.named or path in self.mentioned

    def may_write(self, path: str) -> bool:
        return not self.writes_only_named or path in self.named or self._is_inside_named(path)

    def surely_wrote(self, path: str, changed: float | None, now: float) -> bool:
        """Given that no other agent did, whether the person can be ruled out too."""
        if self.is_unsure or (self.may_be_waiting and not self.has_ended):
            return False
        if self.names(path) or (changed is None and self._is_inside_named(path)):
            return True
        if self.had_dialog and changed is not None:
            return now - changed < AFTER_A_DIALOG
        return now - self.began < BRIEF

    def in_background(self) -> "Writer":
        """What is left when it has returned. That may write at any time, and may outlive a subagent."""
        return replace(self, subagent=None, mentioned=[], has_returned=True, has_ended=False, is_unsure=True)

    def _is_inside_named(self, path: str) -> bool:
        return any(str(folder) in self.named for folder in Path(path).parents)


class Authorship(NamedTuple):
    agents: tuple[str, ...]
    """The one that did it, or those that may have. With none, and `sure`, it was the person."""
    sure: bool


def writer_for(agent: str, call: ToolCall, subagent: str | None, cwd: Path, now: float) -> Writer:
    """This looks at the disk, for globs and links."""
    writer = Writer(agent, call.id, call.tool, subagent, now)
    if call.edits:
        paths = [cwd / path for path in call.edits]
        writer.writes_only_named = not call.parts  # a patch may also move or delete files
    elif call.command is not None:
        paths = [change.path for change in shell.changes(call.command, cwd)]
        script = shell.parse(call.command)
        writer.writes_only_named = _is_plain(script, paths)
        writer.goes_on = script.background and all(command.program != "wait" for command in script.commands)
        words = [word for command in script.commands if command.program not in _PLAIN_PROGRAMS for word in command.argv]
        writer.mentioned = [os.path.realpath(cwd / word) for word in words[:100] if re.fullmatch(r"[\w./@+-]+", word)]
    else:
        paths = []
    for path in paths[:_MOST_NAMED]:
        if "\0" not in str(path):
            # The call may replace a link, or write through it.
            for real in (os.path.join(os.path.realpath(path.parent), path.name), os.path.realpath(path)):
                writer.named[real] = stamp_of(real)
    return writer


def authorship(
    path: str, changed: float | None, writers: Sequence[Writer], unseen: Collection[str], now: float
) -> Authorship:
    """`unseen` has the agents that were at work in the worktree, and whose calls nobody followed."""
    able = [writer for writer in writers if writer.may_write(path)]
    naming = [writer for writer in able if writer.names(path)]
    suspects = {writer.agent for writer in naming or able}
    if not naming:
        suspects.update(unseen)
    is_sure = len(suspects) == 1 and any(writer.surely_wrote(path, changed, now) for writer in naming or able)
    return Authorship(tuple(sorted(suspects)), is_sure or not suspects)


def _is_plain(script: shell.Script, paths: Sequence[Path]) -> bool:
    is_known = script.complete and all(command.program in _PLAIN_PROGRAMS for command in script.commands)
    has_wrappers = any(command.via for command in script.commands)  # as xargs, which brings more names
    has_unknowns = any(_NOT_SPELT_OUT.search(str(path)) for path in paths) or len(paths) >= _MOST_NAMED
    return is_known and not has_wrappers and not has_unknowns
