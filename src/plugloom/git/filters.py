"""Keep git from running the filters that a repository or the person has set up."""

import os
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from plugloom.saving import Stamp, stamp_of

from .checkouts import checkout_of, is_top
from .process import output_of


def without_filters(folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Git has no switch for all filters, so each one that is set up is emptied."""
    return {name: "" for name in _config_of(folder, tuple(env.items())).names() if name.startswith("filter.")}


class _Config:
    """The names of git's settings. Asking takes a process, so the answer is kept until a file of theirs changes."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._folder, self._env = folder, env
        self._kept: tuple[list[str], dict[Path, Stamp | None]] = ([], {})

    def names(self) -> list[str]:
        names, stamps = self._kept
        if stamps and all(stamp_of(file) == stamp for file, stamp in stamps.items()):
            return names
        asked = time.time()
        listed = output_of(self._folder, ("config", "--list", "--name-only", "--show-origin", "-z"), self._env)
        fields = os.fsdecode(listed).split("\0")[:-1]
        origins, names = fields[::2], fields[1::2]
        if not any(name.startswith("include") for name in names):  # what is included may not exist yet
            stamps = {file: stamp_of(file) for file in self._files(origins)}
            if all(stamp is None or stamp.changed_by < asked for stamp in stamps.values()):
                self._kept = (names, stamps)
        return names

    def _files(self, origins: Sequence[str]) -> list[Path]:
        """All that could set something up, whether they exist or not. Empty if that cannot be told."""
        checkout = is_top(self._folder) and checkout_of(self._folder)
        if not checkout or "HOME" not in self._env:
            return []
        home = Path(self._env["HOME"])
        files = [home / ".gitconfig", Path(self._env.get("XDG_CONFIG_HOME") or home / ".config", "git/config")]
        files += [self._folder / origin.removeprefix("file:") for origin in set(origins)]
        files += [checkout.common_dir / "config", checkout.git_dir / "config.worktree", checkout.git_dir / "commondir"]
        link = self._folder / ".git"
        return [*files, link / "config" if link.is_dir() else link]


@lru_cache(maxsize=100)
def _config_of(folder: Path, env: tuple[tuple[str, str], ...]) -> _Config:
    return _Config(folder, dict(env))
