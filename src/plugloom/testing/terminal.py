"""Drive a program in a real terminal: a private tmux server with one pane."""

import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from signal import SIGCHLD
from typing import Self

from .waiting import until

Wanted = str | re.Pattern[str] | Callable[[str], object]

CONFIG = """
set -g status off
set -g remain-on-exit on
set -gq remain-on-exit-format ""
set -g history-limit 10000
set -g focus-events on
set -s escape-time 0
"""


class Terminal:
    """`argv` running with exactly `env`. The socket and scripts go into `folder`."""

    def __init__(
        self, argv: Sequence[str | Path], *, folder: Path, cwd: Path, env: Mapping[str, str], size: tuple[int, int]
    ) -> None:
        tmux = shutil.which("tmux", path=os.pathsep.join([env.get("PATH", ""), *os.get_exec_path()]))
        if tmux is None:
            raise FileNotFoundError("tmux is not installed, and terminals run in it")
        self.command = [tmux, "-u", "-S", str(folder / "socket")]  # add "attach" to take the terminal over
        self._env = {**env, "LC_ALL": "C.UTF-8"} if "UTF-8" not in env.get("LANG", "") else dict(env)
        config, script = folder / "tmux.conf", folder / "start.sh"
        config.write_text(CONFIG)
        # A script, because tmux would add its own variables and read a ";" among the arguments.
        words = ["env", "-i", *(f"{name}={value}" for name, value in env.items()), *map(str, argv)]
        script.write_bytes(os.fsencode(f"cd {shlex.quote(str(cwd))} && exec /usr/bin/{shlex.join(words)}\n"))
        self._tmux("-f", config, "new-session", "-d", "-x", size[0], "-y", size[1], "/bin/sh", script)

    @classmethod
    def joining(cls, command: Sequence[str], env: Mapping[str, str]) -> Self:
        """The one pane of a tmux server that runs already. `command` is tmux, with the flags that name the server."""
        terminal = cls.__new__(cls)
        terminal.command, terminal._env = list(command), dict(env)
        return terminal

    def type(self, text: str) -> None:
        self._tmux("load-buffer", "-", ";", "paste-buffer", "-d", "-r", input=text)

    def press(self, *keys: str) -> None:
        """Press keys by their tmux names: Enter, Escape, C-c, Down, BTab, 1…"""
        self._tmux("send-keys", *keys)

    def submit(self, text: str) -> None:
        """Type a line and press Enter once it shows."""
        tail = _squeezed(text)[-12:]
        before = _squeezed(self.screen())
        self.type(text)
        self.wait(lambda screen: _squeezed(screen) != before and tail in _squeezed(screen))
        time.sleep(0.15)  # CLIs take an Enter that comes faster than a person's for part of a paste
        self.press("Enter")

    def answer(self, dialog: str, key: str, *more: str) -> None:
        """Press keys until the dialog with this text closes. In its first moments, and with no sign, it takes none."""

        def closes() -> bool:
            self.press(key, *more)
            with suppress(TimeoutError):
                self.wait_gone(dialog, timeout=5)
            return dialog not in self.screen()

        until(closes, explain=self.screen)

    def resize(self, columns: int, rows: int) -> None:
        self._tmux("resize-window", "-x", columns, "-y", rows)

    def fit_clients(self) -> None:
        """Undo `resize`: take the size of whoever attaches."""
        self._tmux("set-option", "-w", "window-size", "latest")

    def screen(self, *, colors: bool = False, history: bool = False) -> str:
        """What the terminal shows. `colors` keeps escape codes; `history` adds what has scrolled away."""
        flags = ["-e"] if colors else []
        if history:
            flags += ["-S", "-"]
        return self._tmux("capture-pane", "-p", *flags).rstrip("\n")

    def screenshot(self, path: str | Path) -> None:
        """Save the screen as a PNG. This needs Pillow."""
        from .picture import draw

        columns, rows = map(int, self._tmux("display-message", "-p", "#{pane_width} #{pane_height}").split())
        draw(self._tmux("capture-pane", "-p", "-e", "-N"), columns, rows).save(path)

    def wait(self, wanted: Wanted, timeout: float = 60) -> str:
        """Wait for text, a pattern or a test of the screen, and return that screen."""
        screen = ""

        def shown() -> bool:
            nonlocal screen
            screen = self.screen()
            if isinstance(wanted, str):
                return wanted in screen
            return bool(wanted.search(screen) if isinstance(wanted, re.Pattern) else wanted(screen))

        until(shown, timeout, lambda: f"waited for {wanted!r} (exit status {self.status}) on this screen:\n{screen}")
        return screen

    def wait_keys(self, placeholder: str) -> None:
        """For a program that draws its empty input box before it takes keys: type until the box takes one."""

        def heard() -> bool:
            self.type("§")
            return "§" in (screen := self.screen()) and placeholder not in screen

        self.wait(placeholder)
        until(heard, explain=self.screen)
        self.press("C-u")
        self.wait(placeholder)

    def wait_gone(self, text: str, timeout: float = 60) -> str:
        return self.wait(lambda screen: text not in screen, timeout)

    @property
    def pid(self) -> int:
        return int(self._tmux("display-message", "-p", "#{pane_pid}"))

    @property
    def status(self) -> int | None:
        """The exit status, minus the signal's number if one ended it, or None while it runs."""
        os.kill(int(self._tmux("display-message", "-p", "#{pid}")), SIGCHLD)  # tmux can miss the real one
        code, _, signal = self._tmux("display-message", "-p", "#{pane_dead_status}:#{pane_dead_signal}").partition(":")
        if code:
            return int(code)
        return -int(signal) if signal.strip() else None

    def wait_exit(self, timeout: float = 60) -> int:
        return until(lambda: [] if (status := self.status) is None else [status], timeout, self.screen)[0]

    def close(self) -> None:
        """Hang up, as when the window is closed."""
        with suppress(ChildProcessError):
            self._tmux("kill-server")

    def _tmux(self, *args: object, input: str = "") -> str:
        argv = [*self.command, *map(str, args)]
        done = subprocess.run(
            argv, input=input, env=self._env, capture_output=True, encoding="utf-8", errors="replace", timeout=60
        )
        if done.returncode:
            raise ChildProcessError(f"tmux {args[0]}: {done.stderr.strip()}")
        return done.stdout


def _squeezed(text: str) -> str:
    """Text without the spaces and borders that wrapping puts into it."""
    return re.sub(r"[\s│┃]", "", text)
