"""Find what plugloom has left on this machine.

`PLUGLOOM_HOME` may point at a folder with other things in it, so each trace is found by its own name or content.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from plugloom import paths
from plugloom.gateway.registry import Saved
from plugloom.gateway.servers import secrets
from plugloom.gateway.servers.registry import SavedServers
from plugloom.gateway.skills.registry import SavedSkills
from plugloom.gateway.skills.sources import clones_dir
from plugloom.host.loading import sources
from plugloom.model.errors import Refused
from plugloom.model.saved import read_saved
from plugloom.providers import option_secrets, registry

S = TypeVar("S", bound=Saved)

_HEX = "[0-9a-f]"
_STATE = (
    *(f"{name}.db{ending}" for name in ("board", "journal") for ending in ("", "-wal", "-shm", ".damaged-*")),
    *("switched-off", "host.log", "host.log.1", "oauth/oauth.sqlite3*", f"cline/{_HEX * 16}"),
    f"snapshots/{_HEX * 16}",
    *(f"versions/{_HEX * digits}" for digits in range(5, 9)),
    *(f"run/{name}" for name in (f"agents/{_HEX * 12}", "token", "crash", "stopped", "host.pid")),
)
_SOCKETS = ("host.sock", f"t{_HEX * 8}", f"t{_HEX * 8}.txt")
_WRITTEN = ("reminders.json", "policy.toml", "plugins/*.py", "plugins/tests/test_*.py", "plugins/**/__pycache__")
_BASH_COMPLETION = ".bash_completions/plugloom.sh"
_COMPLETIONS = (_BASH_COMPLETION, ".zfunc/_plugloom", ".config/fish/completions/plugloom.fish")


@dataclass
class Traces:
    files: list[Path]
    """Files, and folders that are ours whole."""
    accounts: list[str]
    """In the keyring."""
    lines: dict[Path, bytes]
    """What `--install-completion` added to a shell's start-up file."""
    kept: dict[Path | str, str]
    """Files and keyring entries, with the reason."""


def find(*, everything: bool) -> Traces:
    found = Traces([], [], {}, {})
    _add_saved(found)
    found.files += _state()
    completions = [file for name in _COMPLETIONS if (file := Path.home() / name).exists()]
    if usual := _of_usual_home():
        shared = [account for account in found.accounts if account in usual.accounts]
        found.accounts = [account for account in found.accounts if account not in shared]
        found.kept |= dict.fromkeys([*completions, *shared], "in use without PLUGLOOM_HOME too")
    else:
        found.files += completions
        found.lines |= dict(_completion_line())
    for file in _matching(paths.config_dir(), *_WRITTEN):
        if everything:
            found.files.append(file)
        elif file.is_file():
            found.kept[file] = "yours"
    for file in list(found.files):
        if shelter := _shelter(file):
            found.files.remove(file)
            found.kept[shelter] = "a link" if shelter.is_symlink() else "a git worktree"
    return found


def folders() -> list[Path]:
    """Those that go once they are empty, the innermost first."""
    inner = ("run/agents", "run", "data", "snapshots", "oauth", "cline", "versions", clones_dir().name)
    ours = [paths.socket_file().parent, *(paths.state_dir() / name for name in inner)]
    ours += [paths.plugins_dir() / "tests", paths.plugins_dir()]
    return ours if _moved() else [*ours, paths.state_dir(), paths.config_dir()]


def _of_usual_home() -> Traces | None:
    """What is saved without `PLUGLOOM_HOME`, if that is set and both are in use. They share a keyring and a shell."""
    if not _moved():
        return None
    here, moved = paths.state_dir(), os.environ.pop("PLUGLOOM_HOME")
    try:
        _add_saved(usual := Traces([], [], {}, {}))
        in_use = usual.files or (paths.run_dir() / "host.pid").exists()
        return usual if in_use and here not in (paths.state_dir(), paths.config_dir()) else None
    finally:
        os.environ["PLUGLOOM_HOME"] = moved


def _state() -> list[Path]:
    state = paths.state_dir()
    if _moved() and not (paths.run_dir() / "host.pid").exists():  # no host has ever run here
        return []
    data = [f"data/{card}" for card in sources()] if _moved() else ["data/*"]
    return [*_matching(state, *data, *_STATE), *_matching(paths.socket_file().parent, *_SOCKETS)]


def _add_saved(found: Traces) -> None:
    """What commands have saved among the settings, and the secrets and clones that go with it."""
    config = paths.config_dir()
    with suppress(Refused):
        found.accounts += [provider.key_account for provider in registry.load().values() if provider.key_stored]
        found.files += _matching(config, "providers.json")
    if saved := _read(config / "mcp.json", SavedServers):
        found.accounts += [secrets.account(name) for name, server in saved.servers.items() if secrets.places(server)]
        found.files.append(config / "mcp.json")
    if _matching(paths.state_dir(), "oauth/oauth.sqlite3") or (saved and any(s.oauth for s in saved.servers.values())):
        from plugloom.gateway.servers.oauth import KEY_ACCOUNT  # the SDK takes seconds to import

        found.accounts.append(KEY_ACCOUNT)
    if skills := _read(config / "skills.json", SavedSkills):
        cloned = {parent for place in skills.skills.values() if place.origin for parent in place.path.parents}
        found.files += [clone for clone in _matching(clones_dir(), "*") if clone.resolve() in cloned]
        found.files.append(config / "skills.json")
    found.accounts += option_secrets.accounts()
    found.files += _matching(config, option_secrets.list_file().name)
    found.files += [file for file in _matching(config, "tracker") if file.is_file()]
    unread = set(_matching(config, "providers.json", "mcp.json", "skills.json")) - set(found.files)
    found.kept |= dict.fromkeys(sorted(unread), "not as plugloom wrote it, so any keys that it names stay too")


def _read(file: Path, model: type[S]) -> S | None:
    with suppress(Refused):
        return read_saved(file, model)
    return None


def _completion_line() -> Iterator[tuple[Path, bytes]]:
    file, line = Path.home() / ".bashrc", os.fsencode(f"source '{Path.home() / _BASH_COMPLETION}'")
    with suppress(OSError):
        if line in file.read_bytes().splitlines():
            yield file, line


def _shelter(file: Path) -> Path | None:
    """A git worktree in or around it, or a link on the way to it. Either means that the person keeps it."""
    tops = (paths.state_dir(), paths.config_dir())
    around = [folder for folder in file.parents if any(top in folder.parents for top in tops)]
    inside = [] if file.is_symlink() else [Path(folder) for folder, _, _ in os.walk(file)]
    return next((folder for folder in (*around, *inside) if folder.is_symlink() or (folder / ".git").exists()), None)


def _matching(folder: Path, *patterns: str) -> list[Path]:
    return [found for pattern in patterns for found in sorted(folder.glob(pattern))]


def _moved() -> bool:
    return bool(os.environ.get("PLUGLOOM_HOME"))
