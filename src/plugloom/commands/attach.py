"""`plugloom attach`."""

import os
from typing import Annotated

import typer

from plugloom.launch.client import control
from plugloom.model.errors import Refused

from .choosing import agent_here, agent_names, segment


def attach(
    agent: Annotated[
        str | None, typer.Argument(autocompletion=agent_names, help="By default, the one in this folder.")
    ] = None,
) -> None:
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
