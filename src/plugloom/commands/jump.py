"""`plugloom jump`: go to an agent's tmux pane."""

import os
import shutil
import subprocess

from plugloom.launch.client import control
from plugloom.model.errors import Refused

from .attach import attach
from .choosing import AgentName, agent_here, agent_path


def jump(agent: AgentName = None) -> None:
    """Go to the tmux pane in which an agent runs."""
    name = agent or agent_here()
    place = control("GET", f"{agent_path(name)}/pane")
    if place["from_canvas"]:
        attach(name)
        return
    tmux = [shutil.which("tmux") or "", "-S", place["socket"]]
    if not tmux[0]:
        raise Refused("There is no tmux on PATH.")
    panes = dict(line.split() for line in _run(tmux, "list-panes", "-a", "-F", "#{pane_pid} #{pane_id}").splitlines())
    pane = next((panes[str(pid)] for pid in place["processes"] if str(pid) in panes), None)
    if pane is None:
        raise Refused(f"{name} is in no pane of tmux. It is in the terminal where you started it.")
    _run(tmux, "select-window", "-t", pane, ";", "select-pane", "-t", pane)
    in_that_server = os.environ.get("TMUX", "").rsplit(",", 2)[0] == place["socket"]
    if in_that_server or not os.isatty(0):
        _run(tmux, "switch-client", "-t", pane)
        return
    outside = {variable: value for variable, value in os.environ.items() if variable != "TMUX"}
    os.execve(tmux[0], [*tmux, "attach-session", "-t", pane], outside)


def _run(tmux: list[str], *words: str) -> str:
    done = subprocess.run([*tmux, *words], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Refused(f"tmux: {done.stderr.strip()}")
    return done.stdout
