"""The person's config folders. There are several if whoever started the host had another XDG_CONFIG_HOME."""

import os
from contextlib import suppress
from pathlib import Path

from plugloom import paths
from plugloom.model.errors import Refused
from plugloom.runtime.board import Board
from plugloom.store.board import BoardStore

from . import policy

_STORED = "config folders"


class ConfigFolders:
    """The host works from one. The policy of each counts, as a policy only rules things out."""

    def __init__(self, board: Board, store: BoardStore) -> None:
        self._board, self._store = board, store
        remembered = [] if paths.config_dir() == paths.state_dir() else store.get(_STORED, [])  # PLUGLOOM_HOME
        self.folders = [Path(folder) for folder in remembered]
        if not _in_use(paths.config_dir()) and (usual := next(filter(_in_use, reversed(self.folders)), None)):
            os.environ["XDG_CONFIG_HOME"] = str(usual.parent)

    def start(self) -> None:
        for file in policy.files(self.folders):
            self._board.services.watch(file, self._load)
        self._load()
        if paths.config_dir() not in self.folders:
            self._remember(paths.config_dir())

    def add(self, folder: Path) -> None:
        self._remember(folder)
        self._board.services.watch(folder / "policy.toml", self._load)
        self._load()

    def _remember(self, folder: Path) -> None:
        self.folders.append(folder)
        with suppress(Refused):  # on a full disk it still counts for this host
            self._store.put(_STORED, [str(folder) for folder in self.folders])

    def _load(self) -> None:
        self._board.set_policy(policy.load(self.folders))


def _in_use(folder: Path) -> bool:
    """A host makes an empty plugins folder wherever it looks."""
    return any(entry.name != "plugins" for entry in folder.glob("*")) or any(folder.glob("plugins/*"))
