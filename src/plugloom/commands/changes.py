"""`plugloom diff`, `undo` and `redo`: the command line of the `checkpoints` card."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from plugloom.launch.client import control
from plugloom.model import wording
from plugloom.model.errors import Refused
from plugloom.model.text import one_line

from .advice import advising
from .choosing import AgentName, agent_here
from .completion import agent_names
from .output import AsJson, Json, clock, print_json, say, say_wrapped, styled

SECONDS = 150
"""How long to wait for the host. A turn may have changed thousands of files."""

TurnNumber = Annotated[int | None, typer.Option("--turn", min=0, help="A number from `plugloom diff --stat`.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the diff that it would write, and write nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
AgentAndPaths = Annotated[
    list[str] | None,
    typer.Argument(metavar="[AGENT] [PATH]...", help="With paths, only those.", autocompletion=agent_names),
]

_ADVICE = {"No agent is named": "If you mean a file, put ./ before its name."}


def diff(
    words: AgentAndPaths = None,
    turn: TurnNumber = None,
    stat: Annotated[bool, typer.Option("--stat", help="List the turns and their files, and no lines.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show all that an agent changed on disk, or one turn."""
    name, paths = _agent_and_paths(words or [])
    with advising(_ADVICE):
        found = _ask("diff", agent=name, turn=turn, paths=_absolute(paths))
    if as_json:
        print_json(found)
    elif paths and not found["turns"]:
        say(f"No change by {found['agent']} to {', '.join(_absolute(paths))} is on record.")
    elif not found["turns"]:
        say(f"No change by {found['agent']} is on record. {_without_arrow(name)}".strip())
    elif stat:
        for one in found["turns"]:
            _print_turn(one)
    elif not found["files"]:
        say(f"Nothing that {found['agent']} changed still stands. `plugloom diff --stat` lists its turns.")
    else:
        _print_patches(found["files"])


def undo(
    words: AgentAndPaths = None,
    turn: TurnNumber = None,
    leave: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Leave this file as it is.")] = None,
    also: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Take it back, whoever changed it.")] = None,
    mine: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Keep only its change in doubt.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Take back what an agent changed in its last turn that changed files. Other people's edits stay."""
    agent, paths = _agent_and_paths(words or [])
    request = {"paths": _absolute(paths), "leave": _absolute(leave), "also": _absolute(also), "mine": _absolute(mine)}
    with advising(_ADVICE):
        _carry_out("undo", {"agent": agent, "turn": turn, **request}, dry_run=dry_run, yes=yes)


def redo(agent: AgentName = None, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Take back the last undo of an agent's changes."""
    # It only reverses what the person has just agreed to, and can be undone again, so a script is not asked.
    request = {"agent": agent or agent_here(or_ended=True)}
    _carry_out("redo", request, dry_run=dry_run, yes=yes or not sys.stdin.isatty())


def _ask(action: str, **arguments: object) -> Json:
    found: Json = control("POST", f"/v1/cards/checkpoints/actions/{action}", arguments, timeout=SECONDS)
    return found


def _carry_out(action: str, request: Json, *, dry_run: bool, yes: bool) -> None:
    plan = _ask(action, **request)
    heading = styled(f"{action.title()} turn {plan['turn']} of {plan['agent']}", "bold")
    say(heading, styled(f"  {one_line(plan['prompt'], max(Console().width - heading.cell_len - 2, 20))}", "dim"))
    for file in plan["files"]:
        _print_file(file, wording.PLANNED[file["kind"]])
    for note in plan["notes"]:
        say_wrapped(Text(), styled(note, "yellow"))
    if plan["obstacles"]:
        raise Refused(_way_on(action, plan))
    if dry_run:
        say()
        _print_patches(plan["files"])
        return
    if plan["files"] and not yes and not _agrees():
        if sys.stdin.isatty():
            raise Refused("Nothing was written.")
        raise Refused("Nothing was written. Add --yes to go ahead.")
    _ask(action, **request, confirm=plan["token"])
    if not plan["files"]:
        say("No file had to be written.")
    elif action == "undo":
        say(f"Undone. `plugloom redo {plan['agent']}` brings it back.")
    else:
        say("Redone.")


def _agrees() -> bool:
    try:
        return input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        say()
        return False


def _way_on(action: str, plan: Json) -> str:
    obstacles = plan["obstacles"]
    lines = ["Nothing was written.", *(f"  {_quoted(one['path'])} {one['reason']}." for one in obstacles)]
    if action == "redo":
        return "\n".join([*lines, f"`plugloom diff {plan['agent']} --turn {plan['turn']}` shows what to put back."])

    def example(among: list[Json]) -> str:
        return shlex.quote(os.path.relpath(Path(plan["root"], among[0]["path"])))

    if doubts := [one for one in obstacles if one["doubt"]]:
        lines.append(f"If the agent made that change, add --also {example(doubts)}")
        lines.append(f"If you did, add --mine {example(doubts)}")
    if {file["path"] for file in plan["files"]} - {one["path"] for one in obstacles}:
        lines.append(f"To undo the rest, add --leave {example(obstacles)}")
    lines.append(f"To mend it by hand, see `plugloom diff {plan['agent']} --turn {plan['turn']}`.")
    return "\n".join(lines)


def _agent_and_paths(words: list[str]) -> tuple[str, list[str]]:
    """The first word is an agent's name, unless it looks like a path and no agent has that name."""
    if words:
        known = {agent[key] for agent in control("GET", "/v1/agents") for key in ("name", "id")}
        if words[0] in known or not (os.path.lexists(words[0]) or "/" in words[0] or Path(words[0]).suffix):
            return words[0], words[1:]
    return agent_here(or_ended=True), words


def _absolute(paths: list[str] | None) -> list[str]:
    """Links among the folders are followed, but a path that is a link itself means that link."""
    whole = [Path(os.path.abspath(path)) for path in paths or ()]
    return [str(path.parent.resolve() / path.name) for path in whole]


def _without_arrow(name: str) -> str:
    agent = next((one for one in control("GET", "/v1/agents") if name in (one["name"], one["id"])), None)
    if agent is None or agent["status"] == "ended":
        return ""
    arrow = next((arrow for arrow in agent["arrows"] if arrow["card"] == "checkpoints"), None)
    if arrow is None:
        return f"`plugloom on checkpoints {agent['name']}` starts to keep them."
    return "" if arrow["state"] == "live" else str(arrow["reason"])


def _print_turn(turn: Json) -> None:
    label = Text.assemble(styled(f"turn {turn['turn']}  ", "bold"), styled(clock(turn["time"]), "dim"))
    if turn["undone"]:
        label.append("undone  ", "yellow")
    say(label, one_line(turn["prompt"], max(Console().width - label.cell_len, 20)))
    for file in turn["files"]:
        _print_file(file, file["kind"])
    for path in turn["left_out"]:
        say(styled(f"  not kept {_quoted(path)}", "dim"))


def _print_file(file: Json, kind: str) -> None:
    about = Text.assemble(styled(_name_of(file)))
    if file["added"] or file["removed"]:
        about += Text.assemble("  ", styled(f"+{file['added']}", "green"), " ", styled(f"-{file['removed']}", "red"))
    if file["note"]:
        about += styled(f"  ({file['note']})", "dim")
    if file["doubt"]:
        about += styled(f"  (or by {file['doubt']})", "yellow")
    say_wrapped(styled(f"  {kind:<9}", "dim"), about)


def _print_patches(files: list[Json]) -> None:
    """In a pipe the lines go out as they are, so that `git apply` can take the edits to text."""
    for file in files:
        if remarks := _remarks_on(file):
            say(styled(f"# {_name_of(file)}: {', '.join(remarks)}", "yellow"))
        if not file["patch"]:
            continue
        old = "/dev/null" if file["kind"] == "added" else f"a/{file['path']}"
        new = "/dev/null" if file["kind"] == "deleted" else f"b/{file['path']}"
        say(styled(f"--- {_quoted(old)}\n+++ {_quoted(new)}", "bold"))
        if sys.stdout.isatty():
            lines = file["patch"].removesuffix("\n").split("\n")
            say(Text("\n").join(styled(line, wording.style_of_diff(line)) for line in lines))
        else:
            sys.stdout.write(file["patch"])


def _remarks_on(file: Json) -> list[str]:
    """What its lines do not show."""
    remarks = []
    if not file["patch"]:
        remarks.append(file["kind"])
    if file["note"]:
        remarks.append(file["note"])
    if file["doubt"]:
        remarks.append(f"may have been changed by {file['doubt']}")
    return remarks


def _name_of(file: Json) -> str:
    return " → ".join(_quoted(path) for path in (file["old_path"], file["path"]) if path)


def _quoted(path: str) -> str:
    """A name with a line break or a tab in it is quoted, as git does."""
    return path if path.isprintable() else json.dumps(path, ensure_ascii=False)
