"""Where an agent works, read from git's own files: running git would take longer than the launch."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from plugloom.adapters.common.files import git_roots


class Place(NamedTuple):
    root: Path
    project: Path
    branch: str

    @property
    def name(self) -> str:
        words = re.sub(r"[^\w.]+", "-", f"{self.project.name}-{self.branch}").strip("-.")
        return words[:48].rstrip("-.") or "agent"


def place_of(cwd: Path) -> Place:
    for root in git_roots(cwd):
        with suppress(OSError):
            git = root / ".git"
            if git.is_file():  # a worktree or a submodule
                git = root / _read(git).removeprefix("gitdir:").strip()
            head = _read(git / "HEAD")
            branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:7]
            if not (git / "commondir").exists():
                return Place(root, root, branch)
            common = (git / _read(git / "commondir")).resolve()
            return Place(root, common.parent if common.name.startswith(".") else common, branch)
    return Place(cwd, cwd, "")


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip()
