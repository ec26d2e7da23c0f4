"""A git worktree for a new agent, beside the repository's main checkout."""

import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plugloom.host.places import place_of
from plugloom.model.errors import Refused


@dataclass(frozen=True)
class Worktree:
    root: Path
    folder: Path
    """The counterpart of the folder that the person chose."""
    origin: Path
    new_branch: str | None

    def undo(self) -> None:
        """For an agent that did not start. Git keeps whatever holds work."""
        with suppress(Refused):
            _git(self.origin, "worktree", "remove", str(self.root))
            if self.new_branch:
                _git(self.origin, "branch", "-d", self.new_branch)


def add(folder: Path, branch: str) -> Worktree:
    """Check out `branch`, which is made from the folder's commit unless it exists. This blocks."""
    place = place_of(folder)
    if not place.branch:
        raise Refused(f"{folder} is in no git repository, so it cannot have a worktree.")
    if branch.startswith(("-", "@")) or not _succeeds(folder, "check-ref-format", f"refs/heads/{branch}"):
        raise Refused(f"{branch!r} cannot be the name of a branch.")
    root = place.project.with_name(place.project.name + "-" + re.sub(r"[^\w.]+", "-", branch))
    if root.exists():
        raise Refused(f"{root} is there already. Start the agent in that folder, or choose another branch.")
    exists = _succeeds(folder, "show-ref", "--verify", f"refs/heads/{branch}")
    _git(folder, "worktree", "add", "--quiet", *([str(root), branch] if exists else ["-b", branch, str(root)]))
    inner = root / folder.relative_to(place.root)
    return Worktree(root, inner if inner.is_dir() else root, folder, None if exists else branch)


def _succeeds(folder: Path, *words: str) -> bool:
    try:
        _git(folder, *words)
    except Refused:
        return False
    return True


def _git(folder: Path, *words: str) -> None:
    try:
        done = subprocess.run(["git", *words], cwd=folder, input="", capture_output=True, text=True, errors="replace")
    except (OSError, ValueError) as error:
        raise Refused(f"git cannot be run: {error}") from None
    if done.returncode:
        raise Refused(f"git {words[0]}: {done.stderr.strip().removeprefix('fatal: ')}")
