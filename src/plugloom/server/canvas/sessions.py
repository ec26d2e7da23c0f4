"""The tmux sessions that hold the terminals of agents started from the canvas.

Each has a tmux server of its own: it outlives the host, ends with its CLI, and shares nothing with the person's tmux.
"""

import asyncio
import os
import secrets
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from plugloom import paths
from plugloom.host.host import Host
from plugloom.model.errors import NotFound, Refused
from plugloom.runtime.agent import Agent

NO_TMUX = (
    "Starting an agent from the canvas needs tmux. Install it with `brew install tmux` or `sudo apt install tmux`. "
    "Agents that you start in a terminal of your own need none."
)
_STORED = "canvas/sessions"
_KEEPING_THE_SCREEN = """
tmux=$1 socket=$2; shift 2
trap : INT QUIT
"$@"
umask 077
"$tmux" -S "$socket" capture-pane -p -e -J >"$socket.txt"
rm -f "$socket"
"""


@dataclass(frozen=True)
class Session:
    name: str
    """No longer than the name of the host's socket, beside which its own lies."""

    @classmethod
    def new(cls) -> Self:
        return cls(f"t{secrets.token_hex(4)}")

    @property
    def socket(self) -> Path:
        return paths.socket_file().with_name(self.name)

    @property
    def running(self) -> bool:
        return self.socket.exists()

    def command(self, *words: str) -> list[str]:
        if not (tmux := shutil.which("tmux")):
            raise Refused(NO_TMUX)
        # To tmux, a word that ends in a semicolon ends a command.
        escaped = (word[:-1] + "\\;" if word.endswith(";") else word for word in words)
        return [tmux, "-u", "-S", str(self.socket), "-f", str(Path(__file__).with_name("tmux.conf")), *escaped]

    async def start(self, argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> int:
        """Returns the process group that `argv` runs in."""
        program = ["/bin/sh", "-c", _KEEPING_THE_SCREEN, "plugloom", self.command()[0], str(self.socket), *argv]
        done = await self._run(
            "new-session", "-d", "-x", "88", "-y", "26", "-P", "-F", "#{pane_pid}", *program, cwd=folder, env=env
        )
        if done.returncode or not done.stdout.strip().isdigit():
            raise Refused(f"tmux did not start: {done.stderr.strip()}")
        return int(done.stdout)

    async def answers(self) -> bool:
        """False too for the socket of a server that was killed."""
        return self.running and (await self._run("has-session")).returncode == 0

    async def end(self) -> None:
        await self._run("kill-server")
        self.forget()

    def last_screen(self) -> str:
        """What it showed when its CLI ended, with the colours."""
        with suppress(OSError):
            return self.socket.with_suffix(".txt").read_text(errors="replace").rstrip()
        return ""

    def forget(self) -> None:
        self.socket.unlink(missing_ok=True)
        self.socket.with_suffix(".txt").unlink(missing_ok=True)

    async def _run(
        self, *words: str, cwd: Path | None = None, env: Mapping[str, str] = os.environ
    ) -> subprocess.CompletedProcess[str]:
        command = self.command(*words)
        return await asyncio.to_thread(
            lambda: subprocess.run(
                command, cwd=cwd, env=environment(env), input="", capture_output=True, text=True, errors="replace"
            )
        )


def environment(env: Mapping[str, str] = os.environ) -> dict[str, str]:
    """An environment for tmux, without what describes another terminal."""
    stale = ("TMUX", "TMUX_PANE", "COLUMNS", "LINES", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "PWD", "OLDPWD")
    kept = {name: value for name, value in env.items() if name not in stale}
    return kept | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}


arriving: dict[int, Session] = {}
"""By process group, the sessions whose agents are being launched."""


def by_agent(host: Host) -> dict[str, Session]:
    """An ended agent that is resumed elsewhere keeps its id, but has a new start and no session."""
    agents, stored = host.board.agents, host.store.get(_STORED, {})
    known = {key: Session(name) for key, (name, at) in stored.items() if key in agents and agents[key].started == at}
    groups = {key: running.launcher.group for key, running in host.launches.running.items() if running.launcher}
    return known | {key: arriving[group] for key, group in groups.items() if group in arriving}


def of(host: Host, agent: Agent) -> Session:
    if session := by_agent(host).get(agent.id):
        return session
    raise NotFound(f"{agent.name} was not started from the canvas, so it runs in the terminal where you started it.")


def remember(host: Host, agent: Agent, session: Session) -> None:
    """It also clears away the last screens of agents that have left the board."""
    stored, current = host.store.get(_STORED, {}), by_agent(host)
    for key in stored.keys() - current.keys():
        Session(stored.pop(key)[0]).forget()
    host.store.put(_STORED, stored | {agent.id: (session.name, agent.started)})
