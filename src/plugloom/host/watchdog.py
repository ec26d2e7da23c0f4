"""End a host that a plugin has stuck where no alarm reaches, and leave word of which plugin it was."""

import asyncio
import faulthandler
import os
import re
import signal
from typing import NoReturn

from plugloom import paths
from plugloom.runtime import adoption, guard
from plugloom.runtime.runner import running

ARMED_FOR = 1.0


def last_words() -> str:
    """The traceback that the host before this one left as it died, if any. It is given once."""
    file = paths.run_dir() / "crash"
    dump = file.read_text(errors="replace") if file.exists() else ""
    file.write_text("")
    return dump


def files_in(dump: str) -> list[str]:
    """The files on the stack of the thread that runs plugins."""
    threads = [thread for thread in dump.split("\n\n") if "/runtime/guard.py" in thread]
    escaped = re.findall(r'File "(.*)", line', "".join(threads))
    return [name.encode("ascii", "replace").decode("unicode_escape", "replace") for name in escaped]


def install() -> None:
    """Switch on the plugins' deadlines, and the watchdog behind them."""
    loop, host, real_exit = asyncio.get_running_loop(), os.getpid(), os._exit
    crash = os.open(paths.run_dir() / "crash", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)

    def arm() -> None:
        # This takes system calls and a thread, so it is done once a second at most. Only a loop that turns can disarm.
        guard.wake = None
        signal.setitimer(signal.ITIMER_REAL, guard.TICK, guard.TICK)
        faulthandler.dump_traceback_later(guard.HARD_DEADLINE + ARMED_FOR, exit=True, file=crash)
        loop.call_later(ARMED_FOR, disarm)

    def disarm() -> None:
        guard.wake = arm
        signal.setitimer(signal.ITIMER_REAL, 0)
        faulthandler.cancel_dump_traceback_later()

    def exit_unless_plugin(status: int) -> NoReturn:
        if (guard.inside() or running.get()) and os.getpid() == host:
            raise SystemExit(status)
        real_exit(status)

    adoption.install(loop)
    os._exit = exit_unless_plugin
    faulthandler.enable(crash)
    signal.signal(signal.SIGALRM, guard.interrupt)
    guard.wake = arm
