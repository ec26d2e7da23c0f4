"""Where plugloom keeps things. `PLUGLOOM_HOME` moves all of it.

These are the XDG folders on macOS too, as for most command-line tools: they are short enough for a socket, and free of
spaces. platformdirs would double the time of a launch.
"""

import os
from pathlib import Path

from plugloom import home


def config_dir() -> Path:
    """The folder for what the person writes: plugins, rules, providers, the policy."""
    return Path(home.config_dir())


def state_dir() -> Path:
    """The folder for what plugloom writes: the board, the journal, plugins' data, the log."""
    return Path(home.state_dir())


def plugins_dir() -> Path:
    return config_dir() / "plugins"


def run_dir() -> Path:
    """What lasts as long as a host or a launch does. Only the person can enter it."""
    return Path(home.run_dir())


def log_file() -> Path:
    return state_dir() / "host.log"


def socket_file() -> Path:
    return Path(home.socket_file())


def private(folder: Path) -> Path:
    """Make a folder that only this user can enter, or make sure that it is one."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    found = folder.lstat()
    if found.st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    if found.st_mode & 0o077:
        folder.chmod(0o700)
    return folder
