"""`plugloom attach`."""

import os

from plugloom.launch.client import control
from plugloom.model.errors import Refused

from .choosing import AgentName, agent_here, segment


def attach(agent: AgentName = None) -> None:
    """Join the terminal of an agent that was started from the canvas.

    Ctrl-B and then D leaves it running.
    """
    name = agent or agent_here()
    command = control("GET", f"/v1/canvas/agents/{segment(name)}/attach")
    if not os.isatty(0):
        raise Refused("attach needs a terminal.")
    hint = [";", "display-message", "Ctrl-B and then D leaves the agent running."]
    # Its server is not the person's own tmux, so attaching from inside that one is harmless.
    outside = {variable: value for variable, value in os.environ.items() if variable != "TMUX"}
    os.execve(command[0], [*command, *hint], outside)
