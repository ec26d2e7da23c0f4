"""The places that a launch needs, as text: pathlib would add a tenth to its time. All other code uses `paths`."""

import os

_SOCKET_BYTES = 100  # macOS takes 104, Linux 108


def config_dir() -> str:
    return _folder("XDG_CONFIG_HOME", ".config")


def state_dir() -> str:
    return _folder("XDG_STATE_HOME", ".local/state")


def run_dir() -> str:
    return os.path.join(state_dir(), "run")


def socket_file() -> str:
    usual = os.path.join(run_dir(), "host.sock")
    if len(os.fsencode(usual)) > _SOCKET_BYTES:
        from hashlib import sha256
        from pathlib import Path

        if len(plain := os.fsencode(Path(usual))) > _SOCKET_BYTES:  # one name, however the folder is spelt
            return f"/tmp/plugloom-{os.getuid()}-{sha256(plain).hexdigest()[:16]}/host.sock"
        return os.fsdecode(plain)
    return usual


def _folder(variable: str, default: str) -> str:
    if home := os.environ.get("PLUGLOOM_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.join(os.path.expanduser("~"), default), "plugloom")
