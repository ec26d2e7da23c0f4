"""Where plugloom keeps things. `PLUGLOOM_HOME` moves all of it.

These are the XDG folders on macOS too, as for most command-line tools: they are short enough for a socket, and free of
spaces. platformdirs would double the time of a launch.
"""

import os
from pathlib import Path

_SOCKET_BYTES = 100  # macOS takes 104, Linux 108


def config_dir() -> Path:
    """The folder for what the person writes: plugins, rules, providers, the policy."""
    return _folder("XDG_CONFIG_HOME", ".config")


def state_dir() -> Path:
    """The folder for what plugloom writes: the board, the journal, plugins' data, the log."""
    return _folder("XDG_STATE_HOME", ".local/state")


def plugins_dir() -> Path:
    return config_dir() / "plugins"


def run_dir() -> Path:
    """What lasts as long as a host or a launch does. Only the person can enter it."""
    return state_dir() / "run"


def log_file() -> Path:
    return state_dir() / "host.log"


def socket_file() -> Path:
    usual = run_dir() / "host.sock"
    if len(os.fsencode(usual)) <= _SOCKET_BYTES:
        return usual
    from hashlib import sha256

    return Path(f"/tmp/plugloom-{os.getuid()}-{sha256(os.fsencode(usual)).hexdigest()[:16]}") / "host.sock"


def private(folder: Path) -> Path:
    """Make a folder that only this user can enter, or make sure that it is one."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    found = folder.lstat()
    if found.st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    if found.st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def _folder(variable: str, default: str) -> Path:
    if home := os.environ.get("PLUGLOOM_HOME"):
        return Path(os.path.abspath(os.path.expanduser(home)))
    base = os.environ.get(variable, "")
    return Path(base if os.path.isabs(base) else os.path.join(os.path.expanduser("~"), default), "plugloom")
