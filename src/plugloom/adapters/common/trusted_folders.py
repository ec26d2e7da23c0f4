"""The lists of folders that the person has told a CLI to trust."""

import os
from collections.abc import Iterable
from pathlib import Path

from .files import Files


def covers(folders: Iterable[str], cwd: Path) -> bool:
    return any(cwd.is_relative_to(os.path.realpath(folder)) for folder in folders)


def has_answer(file: Path, cwd: Path) -> bool:
    """Whether a `trustedFolders.json` of Gemini CLI or Qwen Code says yes or no for this folder."""
    answers = Files().json(file, comments=True).items()
    return covers((os.path.dirname(folder) if answer == "TRUST_PARENT" else folder for folder, answer in answers), cwd)
