"""`plugloom skills …`"""

import os
from typing import Annotated
from urllib.parse import quote

import typer

from plugloom.launch.client import control
from plugloom.model.text import one_line

from .advice import advising
from .output import AsJson, complain, print_json, print_table, say, styled

app = typer.Typer(help="Skills, as cards that an arrow can point at.", no_args_is_help=True)


@app.command()
def add(
    source: Annotated[
        str, typer.Argument(metavar="PATH", help="A folder with SKILL.md, a folder of them, or a git URL.")
    ],
    name: Annotated[str, typer.Option(help="Another name for its card.")] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Replace skills of the same name.")] = False,
) -> None:
    """Make a card of each skill. A folder is used where it is; adding a repository again updates it."""
    if source.strip() and (":" not in source or os.path.exists(source)):
        source = os.path.abspath(os.path.expanduser(source))
    with advising({"change that one.": "--replace replaces it."}):
        outcome = control("POST", "/v1/skills", {"source": source, "name": name, "replace": replace}, timeout=None)
    if added := outcome["added"]:
        say(f"Added {', '.join(added)}. Switch {'one' if added[1:] else 'it'} on with `plugloom on {added[0]}`.")
    if outcome["gone"]:
        say(f"Removed {', '.join(outcome['gone'])}, which the source no longer has.")
    for note in outcome["notes"]:
        say(note)
    for problem in outcome["problems"]:
        complain(problem)
    if outcome["problems"]:
        raise typer.Exit(1)


@app.command()
def ls(as_json: AsJson = False) -> None:
    """List the skills."""
    skills = control("GET", "/v1/skills")
    if as_json:
        print_json(skills)
    elif skills:
        about = [styled(one["error"], "red") if one["error"] else one_line(one["description"], 120) for one in skills]
        print_table(("NAME", "DESCRIPTION"), [(one["name"], text) for one, text in zip(skills, about, strict=True)])
    else:
        say("No skills yet. Try `plugloom skills add ~/.claude/skills`, or give it a git URL.")


@app.command()
def rm(name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Forget a skill and its arrows. A folder of yours is left as it is."""
    control("DELETE", f"/v1/skills/{quote(name, safe='')}")
    say(f"Removed {name}.")
