"""`plugloom trust`."""

from typing import Annotated

import typer

from plugloom.launch.client import control

from .choosing import this_folder
from .listing import typed_options
from .output import complain, say, styled


def trust(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what the file asks for.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop trusting this project.")] = False,
) -> None:
    """Let this project's .plugloom/arrows.json switch cards on, until it changes."""
    path = f"/v1/trust?folder={this_folder()}"
    if revoke and not dry_run:
        control("DELETE", path)
        say("This project is no longer trusted. Running agents keep their arrows.")
        return
    file = control("GET", path)
    if not dry_run:
        file = control("PUT", path, {"digest": file["digest"]})
    say(file["file"], " is trusted until it changes." if file["trusted"] else " is not trusted.")
    for arrow in file["arrows"]:
        say(f"  → {arrow['card']}", styled(f"  {typed_options(arrow['options'])}".rstrip(), "dim"))
    if not file["arrows"]:
        say("It adds nothing to your own defaults.")
    for notice in file["notices"]:
        complain(notice)
