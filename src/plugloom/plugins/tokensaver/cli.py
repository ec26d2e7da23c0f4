"""`plugloom tokensaver …`"""

import json
import sqlite3
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Column, Table

from plugloom import Refused, clean, control, suggest

from .savings import CAVEAT, COLUMNS, Savings, Tally, by_command, forget_arguments

app = typer.Typer(help="What the token saver has saved.", no_args_is_help=True)


@app.callback()
def _group() -> None:
    """Without a callback, Typer would take the one command for the whole group."""


@app.command()
def stats(
    agent: Annotated[str | None, typer.Argument(help="Only this agent.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the tokens saved or lost, per agent and per command."""
    known = control("POST", "/v1/cards/tokensaver/actions/histories", {})
    if agent and agent not in (names := {entry["name"] for entry in known}):
        raise Refused(f"No agent named {agent!r} has used the token saver. {suggest(agent, sorted(names))}")
    histories: dict[str, list[Savings]] = {}  # launches in the same place share a name
    for entry in known:
        if agent in (None, entry["name"]):
            histories.setdefault(entry["name"], []).append(_read(entry))
    totals = {name: Tally.of(history.total for history in own) for name, own in histories.items()}
    commands = by_command([history for own in histories.values() for history in own])
    if as_json:
        agents = [
            {"name": name, **_numbers(totals[name]), "commands": _listed(by_command(own))}
            for name, own in histories.items()
        ]
        print(json.dumps({"estimate": True, "agents": agents, "commands": _listed(commands)}, indent=2))
    elif not commands:
        print("No output has been shortened yet. `plugloom on tokensaver` switches it on.")
    else:
        console = Console(markup=False, highlight=False, emoji=False)
        console.print(_table("agent", [(name, total) for name, total in totals.items() if total.runs]))
        console.print("", _table("command", commands), "", CAVEAT, sep="\n")


def _read(entry: dict[str, Any]) -> Savings:
    history = Savings(Path(entry["database"]), int(entry["limit"]))
    for name, numbers in entry.get("booked", {}).items():
        history.book(name, *numbers)
    try:
        history.count(history.new_rows())
        forget_arguments(history.database)
    except sqlite3.Error as error:
        typer.echo(f"{history.database} cannot be read, and is left out: {error}", err=True)
    return history


def _numbers(tally: Tally) -> dict[str, int]:
    return dict(zip(COLUMNS, (tally.runs, tally.without, tally.shown, tally.saved), strict=True))


def _listed(commands: list[tuple[str, Tally]]) -> list[dict[str, object]]:
    return [{"command": name, **_numbers(tally)} for name, tally in commands]


def _table(subject: str, rows: list[tuple[str, Tally]]) -> Table:
    table = Table(subject, *(Column(title, justify="right") for title in COLUMNS), box=None, pad_edge=False)
    for name, tally in rows:
        table.add_row(clean(name), *tally.cells())
    return table
