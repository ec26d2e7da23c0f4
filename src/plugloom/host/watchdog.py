"""End a host that a plugin has stuck where no alarm reaches, and leave word of which plugin it was."""

import asyncio
import faulthandler
import os
import re
from typing import NoReturn

from plugloom import paths
from plugloom.core import guard

ARMED_FOR = 1.0


def last_words() -> str:
    """The traceback that the host before this one left as it died, if any. It is given once."""
    file = paths.run_dir() / "crash"
    dump = file.read_text(errors="replace") if file.exists() else ""
    file.write_text("")
    return dump


def files_in(dump: str) -> list[str]:
    """The files on the stack of the thread that runs plugins."""
    threads = [thread for thread in dump.split("\n\n") if "/core/guard.py" in thread]
    escaped = re.findall(r'File "(.*)", line', "".join(threads))
    return [name.encode("ascii", "replace").decode("unicode_escape", "replace") for name in escaped]


def install() -> None:
    """Switch on the plugins' deadlines, and the watchdog behind them."""
    loop, host, real_exit = asyncio.get_running_loop(), os.getpid(), os._exit
    crash = os.open(paths.run_dir() / "crash", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    armed = False

    def arm() -> None:
        # Arming starts a thread, so it is done once a second at most. Only a loop that still turns can disarm it.
        nonlocal armed
        if not armed:
            armed = True
            faulthandler.dump_traceback_later(guard.HARD_DEADLINE + ARMED_FOR, exit=True, file=crash)
            loop.call_later(ARMED_FOR, disarm)

    def disarm() -> None:
        nonlocal armed
        armed = False
        faulthandler.cancel_dump_traceback_later()

    def exit_unless_plugin(status: int) -> NoReturn:
        if guard.inside() and os.getpid() == host:
            raise SystemExit(status)
        real_exit(status)

    os._exit = exit_unless_plugin
    faulthandler.enable(crash)
    guard.enforce(arm)
