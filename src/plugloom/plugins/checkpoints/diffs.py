"""Changes as a person reads them."""

import os
import re
import stat
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from plugloom import git

from .history import Change

MAX_PATCH = 500_000
"""Characters for one file. The rest is cut, with a mark."""


class FileDiff(BaseModel):
    path: str
    """From the top of the worktree."""
    kind: Literal["added", "changed", "deleted", "renamed"]
    old_path: str | None = None
    added: int = 0
    removed: int = 0
    patch: str = ""
    """The hunks of a unified diff."""
    note: str = ""
    """What the hunks do not show: that it is binary, a link or too large, or has another mode."""
    doubt: str = ""
    """Who else may have made the change."""


def diffs_of(changes: Sequence[Change], root: Path, content: Callable[[str], bytes | None]) -> list[FileDiff]:
    gone = {change.old: change for change in changes if change.new is None}
    sources = {change.path: gone.pop(change.new) for change in changes if change.old is None and change.new in gone}
    shown = [change for change in changes if change not in sources.values()]
    diffs, texts = [], {}
    for place, change in enumerate(shown):
        diff = FileDiff(path=name_of(change.path, root), kind=_kind(change), doubt=change.doubt, note=_note(change))
        if change.old is None and change.path in sources:
            diff.kind, diff.old_path = "renamed", name_of(sources[change.path].path, root)
        else:
            old, new = (content(side.id) if side else b"" for side in (change.old, change.new))
            if old is None or new is None:
                diff.note = "too large to keep"
            elif b"\0" in old[:8000] + new[:8000]:
                diff.note = "binary"
            else:
                texts[place] = (old, new)
        diffs.append(diff)
    for place, patch in _patches(texts).items():
        diff = diffs[place]
        diff.added, diff.removed = patch.count("\n+"), patch.count("\n-")
        diff.patch = patch if len(patch) <= MAX_PATCH else f"{patch[:MAX_PATCH]}…\n"
    return diffs


def name_of(path: Path, root: Path) -> str:
    """As text, whatever bytes the name holds."""
    short = path.relative_to(root) if path.is_relative_to(root) else path
    return os.fsencode(short).decode(errors="backslashreplace")


def _kind(change: Change) -> Literal["added", "changed", "deleted"]:
    if change.old is None:
        return "added"
    return "deleted" if change.new is None else "changed"


def _note(change: Change) -> str:
    modes = [side.mode for side in (change.old, change.new) if side]
    if any(map(stat.S_ISLNK, modes)):
        return "a link"
    if modes[0] != modes[-1]:
        return f"mode {stat.S_IMODE(modes[0]):o} → {stat.S_IMODE(modes[-1]):o}"
    return ""


def _patches(texts: dict[int, tuple[bytes, bytes]]) -> dict[int, str]:
    """One run of git for all of them, on copies that are named by their place."""
    if not texts:
        return {}
    with tempfile.TemporaryDirectory(prefix="plugloom-") as folder:
        for side, name in enumerate(("old", "new")):
            Path(folder, name).mkdir()
            for place, pair in texts.items():
                Path(folder, name, str(place)).write_bytes(pair[side])
        plain = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        try:
            output = git.run(Path(folder), "diff", "--no-index", "--text", "old", "new", env=plain, timeout=60)
        except git.GitError as error:
            if error.code != 1:  # which only says that they differ
                raise
            output = error.output
    parts = re.split(r"(?m)^diff --git a/old/(\d+) .*\n", output.decode(errors="replace"))
    return {int(place): text[text.find("@@") :] for place, text in zip(parts[1::2], parts[2::2], strict=True)}
