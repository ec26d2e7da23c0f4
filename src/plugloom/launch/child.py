"""Be a parent that nobody notices: the CLI shares our terminal and process group, and we share its fate."""

from __future__ import annotations

import os
import signal
from signal import SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2

_FROM_KEYS = (SIGINT, SIGQUIT, SIGTSTP)
_WATCHED = (*_FROM_KEYS, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGCONT, SIGCHLD)
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Children:
    """Starts the CLI, once or again and again. Signals are blocked and waited for, so the CLI inherits no handler."""

    def __init__(self) -> None:
        signal.signal(SIGCHLD, lambda *_: None)  # macOS drops a signal that nothing handles, even a blocked one
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, _WATCHED)
        self.pid = 0

    def start(self, argv: list[str], env: dict[str, str]) -> None:
        self.pid = os.posix_spawn(argv[0], argv, env, setsigmask=self._mask, setsigdef=_IGNORED_BY_PYTHON)

    def wait(self) -> int:
        """Pass signals on until the CLI ends. Returns its exit code, or minus the signal that ended it."""
        while True:
            number, reached_child = self._next_signal()
            if number != SIGCHLD:
                if not reached_child:
                    os.kill(self.pid, number)
                continue
            pid, status = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)
            if pid and os.WIFSTOPPED(status):
                _raise(os.WSTOPSIG(status))  # so that the shell sees its job stop
            elif pid:
                self.pid = 0
                return os.waitstatus_to_exitcode(status)

    def _next_signal(self) -> tuple[int, bool]:
        """A signal, and whether it went to the whole process group, as those from the terminal's keys do."""
        if hasattr(signal, "sigwaitinfo"):
            sent = signal.sigwaitinfo(_WATCHED)
            return sent.si_signo, sent.si_pid == self.pid or (sent.si_signo in _FROM_KEYS and sent.si_code > 0)
        number = signal.sigwait(_WATCHED)
        return number, number in _FROM_KEYS and _in_foreground()


def exit_like(code: int) -> int:
    """End as the CLI did: by the same signal, if it was one."""
    if code < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _raise(-code)
    return code if code >= 0 else 128 - code


def become(argv: list[str], env: dict[str, str]) -> None:
    """Replace this process with a program that needs no supervision."""
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(argv[0], argv, env)


def _raise(number: int) -> None:
    if number not in (signal.SIGKILL, signal.SIGSTOP):
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)  # while it is blocked, so that it is one with the terminal's own if that is pending
    signal.pthread_sigmask(signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_UNBLOCK, [number]))


def _in_foreground() -> bool:
    return any(os.isatty(stream) and os.tcgetpgrp(stream) == os.getpgrp() for stream in (0, 1, 2))
