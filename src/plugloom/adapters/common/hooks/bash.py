"""hook_client.bash with one launch's settings, for a CLI whose shell turns out to be bash."""

import shlex
import sys
from importlib.resources import files

from plugloom.adapters.common.launch import HookPort, Launch
from plugloom.runtime import guard

_FILE = "hook.bash"
_MOST_BYTES = 1 << 26
"""More than the host takes, so that it is the host which refuses a payload, with the reason."""


def install(launch: Launch, port: HookPort) -> None:
    settings = {
        "this_file": launch.folder / _FILE,
        "launcher": port.launcher,
        "port": port.number,
        "token": launch.token,
        "patience": guard.CLI_PATIENCE,
        "most": _MOST_BYTES,
    }
    lines = [f"{name}={shlex.quote(str(value))}" for name, value in settings.items()]
    launch.write(_FILE, "\n".join([*lines, files("plugloom.launch").joinpath("hook_client.bash").read_text()]))


def command(launch: Launch, event: str) -> str | None:
    """It ends the shell if it has carried the hook. Any other shell passes over it.

    It is for Linux alone, as bash sends a request line by line, which another system's TCP may hold up.
    """
    if not launch.notes.serves_hooks or sys.platform != "linux":
        return None
    script = shlex.quote(str(launch.folder / _FILE))
    return f'[ -n "$BASH_VERSION" ] && [ -r {script} ] && . {script} {event} 2>/dev/null'
