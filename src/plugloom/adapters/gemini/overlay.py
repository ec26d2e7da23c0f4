"""A home for one launch: links to all that is in the person's, and our extension beside theirs.

Gemini CLI's system settings would be simpler, but it takes those only from a file that root owns.
"""

import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from plugloom.adapters.common.base import Launch

EXTENSION = "plugloom"
_HOME = "gemini-home"
_LEVELS = ("", ".gemini", ".gemini/extensions")
_OURS = {*_LEVELS, f".gemini/extensions/{EXTENSION}"}

_log = logging.getLogger("plugloom")


def real_home(launch: Launch) -> Path:
    given = launch.cli_folder("GEMINI_CLI_HOME", "")
    if given.name == _HOME:  # launched from another agent's shell
        return Path(os.path.realpath(given / ".gemini/tmp")).parents[1]
    return given


class Overlay:
    def __init__(self, launch: Launch) -> None:
        self.home, self._real = launch.folder / _HOME, real_home(launch)
        self.extension = f"{_HOME}/.gemini/extensions/{EXTENSION}"

    def make(self) -> None:
        self.hand_back()
        for name in ("tmp", "history"):  # Gemini CLI would make these, and they must not be moved while in use
            (self._real / ".gemini" / name).mkdir(parents=True, exist_ok=True)
        for level in _LEVELS:
            (self.home / level).mkdir(parents=True, exist_ok=True)
            for name in _entries(self._real, level):
                with suppress(FileExistsError):
                    (self.home / name).symlink_to(self._real / name)

    def hand_back(self) -> None:
        """Move what Gemini CLI has saved here, new or in place of a link, to where it meant to save it."""
        for name in [name for level in _LEVELS for name in _entries(self.home, level)]:
            here, there = self.home / name, Path(os.path.realpath(self._real / name))
            if here.is_symlink() or here.suffix in (".lock", ".tmp"):
                continue
            try:
                if there.is_dir():
                    continue
                if there.exists() and there.stat().st_mtime > here.stat().st_mtime:
                    here.unlink()
                else:
                    there.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(here, there)
                here.symlink_to(self._real / name)
            except OSError as error:
                _log.warning("%s could not be moved to %s: %s", here, there, error)


def _entries(home: Path, level: str) -> list[str]:
    try:
        return [name for entry in os.listdir(home / level) if (name := os.path.join(level, entry)) not in _OURS]
    except OSError:
        return []
