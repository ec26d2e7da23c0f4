"""The `trustedFolders.json` of Gemini CLI, which Qwen Code has too."""

import os
from pathlib import Path

from .files import Files


def has_answer(file: Path, cwd: Path) -> bool:
    """Whether the person has said yes or no for this folder, or for one around it."""
    for folder, answer in Files().json(file, comments=True).items():
        meant = os.path.dirname(folder) if answer == "TRUST_PARENT" else folder
        if cwd.is_relative_to(os.path.realpath(meant)):
            return True
    return False
