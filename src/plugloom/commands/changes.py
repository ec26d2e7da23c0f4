"""`plugloom diff`, `undo` and `redo`: the command line of the `checkpoints` card."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from plugloom.launch.client import control
from plugloom.model.errors import Refused
from plugloom.model.text import one_line

from .choosing import AgentName, Json, agent_here, agent_names
from .output import AsJson, clock, print_json, say, say_wrapped, styled

SECONDS = 150
"""How long to wait for the host. A turn may have changed thousands of files."""

TurnNumber = Annotated[int | None, typer.Option("--turn", min=0, help="A number from `plugloom diff --stat`.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the diff that it would write, and write nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]

_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def diff(
    agent: AgentName = None,
    turn: TurnNumber = None,
    stat: Annotated[bool, typer.Option("--stat", help="List the turns and their files, and no lines.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show all that an agent changed on disk, or one turn."""
    name = agent or agent_here(or_ended=True)
    found = _ask("diff", agent=name, turn=turn)
    if as_json:
        print_json(found)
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
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[AGENT] [PATH]...", help="With paths, only those.", autocompletion=agent_names),
    ] = None,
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
        _print_file(file, planned=True)
    for note in plan["notes"]:
        say_wrapped(Text(), styled(note, "yellow"))
    if plan["obstacles"]:
        raise Refused(_way_on(action, plan))
    if dry_run:
        say()
        _print_patches(plan["files"])
        return
    if plan["files"] and not yes and not _agrees():
        raise Refused("Nothing was written." if sys.stdin.isatty() else "Nothing was written. Add --yes to go ahead.")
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
    lines = ["Nothing was written.", *(f"  {one['path']} {one['reason']}." for one in obstacles)]
    if action == "redo":
        return "\n".join([*lines, f"`plugloom diff {plan['agent']} --turn {plan['turn']}` shows what to put back."])

    def example(among: list[Json]) -> str:
        return shlex.quote(os.path.relpath(Path(plan["root"], among[0]["path"])))

    if doubts := [one for one in obstacles if one["doubt"]]:
        lines.append(f"If the agent made that change, add --also {example(doubts)}")
        lines.append(f"If you did, add --mine {example(doubts)}")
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
        _print_file(file)
    for path in turn["left_out"]:
        say(styled(f"  not kept {path}", "dim"))


def _print_file(file: Json, *, planned: bool = False) -> None:
    verbs = {"added": "restore", "changed": "change", "deleted": "delete", "renamed": "rename"}
    kind = verbs[file["kind"]] if planned else file["kind"]
    name = f"{file['old_path']} → {file['path']}" if file["old_path"] else file["path"]
    about = Text.assemble(styled(name.replace("\n", "\\n")))
    if file["added"] or file["removed"]:
        about += Text.assemble("  ", styled(f"+{file['added']}", "green"), " ", styled(f"-{file['removed']}", "red"))
    if file["note"]:
        about += styled(f"  ({file['note']})", "dim")
    if file["doubt"]:
        about += styled(f"  (or by {file['doubt']})", "yellow")
    say_wrapped(styled(f"  {kind:<9}", "dim"), about)


def _print_patches(files: list[Json]) -> None:
    """In a pipe the lines go out as they are, so that `git apply` can take them."""
    for file in files:
        old = "/dev/null" if file["kind"] == "added" else f"a/{file['old_path'] or file['path']}"
        new = "/dev/null" if file["kind"] == "deleted" else f"b/{file['path']}"
        for remark in filter(None, [file["note"], file["doubt"] and f"may have been changed by {file['doubt']}"]):
            say(styled(f"# {file['path']}: {remark}", "yellow"))
        say(styled(f"--- {old}\n+++ {new}", "bold"))
        if not sys.stdout.isatty():
            sys.stdout.write(file["patch"])
        elif file["patch"]:
            lines = file["patch"].removesuffix("\n").split("\n")
            say(Text("\n").join(styled(line, _LINE_STYLES.get(line[:1], "")) for line in lines))
