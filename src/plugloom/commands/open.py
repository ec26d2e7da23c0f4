"""`plugloom open`."""

import os
from typing import Annotated

import typer

from plugloom.host.callers import require_person
from plugloom.launch.client import control
from plugloom.model.errors import Refused

from .desktop import browse, over_ssh
from .output import say


def open(
    only_print: Annotated[bool, typer.Option("--print", help="Only print the address.")] = False,
    env: Annotated[
        list[str] | None,
        typer.Option("--env", metavar="NAME", help="Give this variable to agents that the canvas starts. Repeatable."),
    ] = None,
) -> None:
    """Open the board in the browser."""
    require_person("open the canvas or see its token")
    if env:
        control("PATCH", "/v1/environment", {name: _value_of(name) for name in env})
    host = control("GET", "/v1/host")
    address = f"{host['url']}/#token={host['token']}"
    if only_print:
        print(address)
    elif browse(f"{host['url']}/#ticket={control('POST', '/v1/canvas/tickets')}"):
        say(f"The board is open at {host['url']}")
    else:
        say("There is no browser here. Open this address, and keep it to yourself:\n  ", address)
        if over_ssh():
            port = host["url"].rpartition(":")[2]
            say(f"Over SSH, first forward its port: ssh -L {port}:127.0.0.1:{port} …\nOr use `plugloom top`.")


def _value_of(name: str) -> str:
    if "=" in name:
        raise Refused(f"--env takes a variable's name. Export {name.partition('=')[0]}, and then name it.")
    if name not in os.environ:
        raise Refused(f"The variable {name} is not set here, or is not exported.")
    return os.environ[name]
