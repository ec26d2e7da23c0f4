"""Where an agent works."""

import os
import re
from collections.abc import Collection
from itertools import takewhile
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


def place_of(cwd: Path, projects: Collection[str] = ()) -> Place:
    """This blocks while git answers.

    Outside git, the project is the nearest folder that holds `.plugloom` or is one of `projects`. The home folder and
    those above it hold everything, so they cover no subfolder.
    """
    if checkout := git.checkout_of(cwd):
        return Place(checkout.root, checkout.main, checkout.branch)
    home = Path.home().resolve()
    above = takewhile(lambda folder: not home.is_relative_to(folder), cwd.parents)
    for folder in (cwd, *above):
        if str(folder) in projects or os.path.isdir(folder / ".plugloom"):
            return Place(folder, folder, "")
    return Place(cwd, cwd, "")
