"""`plugloom log`: the journal."""

import json
import time
from typing import Annotated
from urllib.parse import urlencode

import typer

from plugloom.launch.client import HostDown, control, request
from plugloom.model import wording
from plugloom.model.text import clean, one_line

from .choosing import moment
from .completion import agent_names, card_names
from .output import AsJson, Json, clock, print_json, say, styled

FOLLOW_SECONDS = 0.3


def log(
    agent: Annotated[
        str | None,
        typer.Argument(help="Earlier agents of this name count too. Leave it out for all.", autocompletion=agent_names),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on printing; with --json, an entry a line.")
    ] = False,
    card: Annotated[str | None, typer.Option(help="Only what this card did.", autocompletion=card_names)] = None,
    effects: Annotated[bool, typer.Option("--effects", help="Only what plugins did, and no events.")] = False,
    since: Annotated[str | None, typer.Option(help="Such as 90m, 2d, 14:30 or 2026-12-24.")] = None,
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=1, max=10_000, help="How many of the latest: 200, or all with --since."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the journal: what happened, what plugins did, and what it cost."""
    wanted = {"agent": agent, "card": card, "effects": effects, "since": since and moment(since, "--since")}
    query = {name: value for name, value in wanted.items() if value}
    if since and limit is None:
        entries = _all(query)
    else:
        entries = control("GET", _path(query, limit=limit or 200))
    if as_json and not follow:
        print_json(entries)
        return
    if not entries and not follow:
        say("Nothing is on record for that time." if since else "Nothing is on record yet.")
    last = 0
    while True:
        for entry in entries:
            last = entry["id"]
            if as_json:
                print(json.dumps(entry), flush=True)
            else:
                _print_entry(entry, named=agent is None)
        if not follow:
            return
        time.sleep(FOLLOW_SECONDS)
        try:
            entries = request("GET", _path(query, after=last, limit=1000))
        except HostDown:
            entries = []


def _path(query: Json, **more: int) -> str:
    return f"/v1/journal?{urlencode(query | more)}"


def _all(query: Json) -> list[Json]:
    entries: list[Json] = []
    last = 0
    while page := control("GET", _path(query, after=last, limit=10_000)):
        entries += page
        last = page[-1]["id"]
    return entries


def _print_entry(entry: Json, *, named: bool) -> None:
    card = entry["card"]
    parts = [styled(clock(entry["time"]), "dim")]
    if named and entry["agent"]:
        parts.append(styled(f"{entry['agent']}  "))
    if card:
        parts.append(styled(f"{card} ", "cyan"))
    parts.append(styled(entry["kind"], wording.style_of_kind(entry)))
    if about := _about(entry):
        parts.append(styled(f"  {about}", "" if card else "dim"))
    if notes := _notes(entry):
        parts.append(styled(f"  ({notes})", "dim"))
    say(*parts)


def _about(entry: Json) -> str:
    data, parts = entry["data"], [entry["reason"]]
    if data.get("on"):
        parts.append(f"on {data['on']}")
    if data.get("to"):
        parts.append(f"→ {data['to']}")
    text = "  ".join(parts).strip()
    if entry["kind"] == "approve":  # a cut could hide a second command
        return clean(text).replace("\n", " ⏎ ")
    return one_line(text, 400)


def _notes(entry: Json) -> str:
    notes = []
    if actor := entry["data"].get("actor"):
        notes.append(f"by {actor}")
    return ", ".join(notes + wording.cost_of(entry))
