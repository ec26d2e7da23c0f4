"""`plugloom restart`, and the help of `plugloom run`, which `__main__` carries out without loading Typer."""

from typing import Annotated

import typer

from plugloom.launch.client import control
from plugloom.launch.names import cli_names
from plugloom.model.errors import Refused

from .choosing import AgentName, agent_path
from .completion import card_names
from .output import say

Provider = Annotated[str | None, typer.Option(help="One of your model servers: see `plugloom providers`.")]
Model = Annotated[str | None, typer.Option(help="The model to use.")]


def _cli_names(incomplete: str) -> list[str]:
    return [name for name in cli_names() if name.startswith(incomplete)]


def run(
    cli: Annotated[str, typer.Argument(help=f"{', '.join(cli_names())}, or any program.", autocompletion=_cli_names)],
    args: Annotated[list[str] | None, typer.Argument(help="Passed on as they are.")] = None,
    name: Annotated[str | None, typer.Option(help="The agent's name. The default is its repo and branch.")] = None,
    cards: Annotated[
        str | None, typer.Option("--with", metavar="CARD,...", help="Arrows to start with.", autocompletion=card_names)
    ] = None,
    provider: Provider = None,
    model: Model = None,
) -> None:
    """Start a CLI as an agent. `plugloom claude ARGS…` is short for `plugloom run claude ARGS…`."""
    raise Refused("Put plugloom's options before the CLI's name, each with its value.")


def restart(
    agent: AgentName = None,
    now: Annotated[bool, typer.Option("--now", help="Do not wait for the turn to end.")] = False,
    provider: Provider = None,
    model: Model = None,
) -> None:
    """Start an agent's CLI again in its terminal, on the same conversation, with the same arrows."""
    path = agent_path(agent)
    found = control("GET", path)
    if found["status"] in ("working", "waiting") and found["session"] and not now:
        say(f"Waiting for {found['name']}'s turn to end. Ctrl-C calls the restart off; --now does not wait.")
    control("POST", f"{path}/restart", {"now": now, "provider": provider, "model": model}, timeout=None)
    say(f"{found['name']} was restarted.")
