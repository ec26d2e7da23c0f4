"""Where an agent works."""

import re
from pathlib import Path
from typing import NamedTuple

from plugloom import git


class Place(NamedTuple):
    root: Path
    project: Path
    branch: str

    @property
    def name(self) -> str:
        words = re.sub(r"[^\w.]+", "-", f"{self.project.name}-{self.branch}").strip("-.")
        return words[:48].rstrip("-.") or "agent"


def place_of(cwd: Path) -> Place:
    """This blocks while git answers."""
    if checkout := git.checkout_of(cwd):
        return Place(checkout.root, checkout.main, checkout.branch)
    return Place(cwd, cwd, "")
