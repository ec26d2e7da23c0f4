"""`plugloom top`."""

import sys

import typer

from plugloom.host.callers import require_person
from plugloom.launch.client import control
from plugloom.model.errors import Refused


def top() -> None:
    """Show the board in this terminal, live."""
    require_person("use `plugloom top`")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused("`plugloom top` needs a terminal. With ssh, add -t; in a script, use `plugloom ls --json`.")
    control("GET", "/v1/host")
    from plugloom.top.app import Top  # not before: `plugloom --help` loads this module

    app = Top()
    app.run()
    raise typer.Exit(app.return_code or 0)
