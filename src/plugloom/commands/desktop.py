"""The person's browser and clipboard, where there are any."""

import os
import shutil
import subprocess
import sys
import webbrowser
from contextlib import suppress

_COPIERS = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"], ["xsel", "-ib"], ["clip.exe"])


def over_ssh() -> bool:
    return "SSH_CONNECTION" in os.environ


def browse(address: str) -> bool:
    """Without a desktop, Python would start a text browser in the terminal."""
    windows = any(os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"))
    if not (windows or (sys.platform == "darwin" and not over_ssh())):
        return False
    return webbrowser.open(address)


def copy(text: str) -> bool:
    for command in _COPIERS:
        if shutil.which(command[0]):
            with suppress(OSError, subprocess.SubprocessError):
                quiet = subprocess.DEVNULL  # xclip stays behind, and would hold a pipe open
                subprocess.run(
                    command, input=text.encode(errors="replace"), stdout=quiet, stderr=quiet, timeout=5, check=True
                )
                return True
    return False
