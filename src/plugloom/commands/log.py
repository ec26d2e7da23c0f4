"""`plugloom log` and `plugloom why`."""

import json
import time
from typing import Annotated
from urllib.parse import urlencode

import typer

from plugloom.launch.client import HostDown, control, request
from plugloom.model.text import one_line

from .choosing import AgentName, Json, agent_names, agent_path, card_names
from .output import AsJson, print_json, say, styled

FOLLOW_SECONDS = 0.3
_KINDS = {"block": "red", "fault": "red", "warning": "red", "approve": "yellow", "refused": "yellow"}


def log(
    agent: Annotated[str | None, typer.Argument(help="Leave it out for all.", autocompletion=agent_names)] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on printing; with --json, an entry a line.")
    ] = False,
    card: Annotated[str | None, typer.Option(help="Only what this card did.", autocompletion=card_names)] = None,
    effects: Annotated[bool, typer.Option("--effects", help="Only what plugins did, and no events.")] = False,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10_000, help="How many of the latest.")] = 200,
    as_json: AsJson = False,
) -> None:
    """Show the journal: what happened, what plugins did, and what it cost."""
    query = {name: value for name, value in {"agent": agent, "card": card, "effects": effects}.items() if value}
    entries = control("GET", f"/v1/journal?{urlencode(query | {'limit': limit})}")
    if as_json and not follow:
        return print_json(entries)
    if not entries and not follow:
        say("Nothing is on record yet.")
    last = 0
    while True:
        for entry in entries:
            last = entry["id"]
            if as_json:
                print(json.dumps(entry), flush=True)
            else:
                _print_entry(entry, named=agent is None)
        if not follow:
            return None
        time.sleep(FOLLOW_SECONDS)
        try:
            entries = request("GET", f"/v1/journal?{urlencode(query | {'after': last, 'limit': 1000})}")
        except HostDown:
            entries = []


def why(
    agent: AgentName = None,
    match: Annotated[str, typer.Option("--match", "-m", help="Only calls that hold this text.")] = "",
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many of the latest calls.")] = 3,
    as_json: AsJson = False,
) -> None:
    """Explain recent tool calls: why each rule fired or not, and who rewrote, approved or blocked."""
    calls = control("GET", f"{agent_path(agent)}/why?{urlencode({'match': match, 'limit': limit})}")
    if as_json:
        return print_json(calls)
    if not calls:
        say("No such call is remembered. The host keeps a running agent's last 30.")
    for call in calls:
        facts = [
            call["status"] or "no result",
            f"the CLI's verdict: {call['verdict']}" * (call["verdict"] != "unknown"),
        ]
        facts.append("in a subagent" * bool(call["subagent"]))
        say(
            styled(_clock(call["time"]), "dim"),
            styled(call["call"], "bold"),
            styled(f"  ({', '.join(filter(None, facts))})", "dim"),
        )
        for card, lines in call["cards"].items():
            for line in lines:
                say(styled(f"  {card:<11} ", "cyan"), line)
        if not call["cards"]:
            say(styled("  No plugin had anything to say about it.", "dim"))
    return None


def _print_entry(entry: Json, *, named: bool) -> None:
    data, card = entry["data"], entry["card"]
    about = [entry["reason"], data.get("on") and f"on {data['on']}", data.get("to") and f"→ {data['to']}"]
    about.append(data.get("actor") and f"(by {data['actor']})")
    cost = [None if entry["ms"] is None else f"{entry['ms']:.1f} ms", entry["tokens"] and f"~{entry['tokens']} tokens"]
    say(
        styled(_clock(entry["time"]), "dim"),
        f"{entry['agent']}  " if named and entry["agent"] else "",
        styled(f"{card} " * bool(card), "cyan"),
        styled(entry["kind"], _KINDS.get(entry["kind"], "bold" if card else "dim")),
        styled(f"  {one_line('  '.join(filter(None, about)), 400)}".rstrip(), "" if card else "dim"),
        styled(f"  ({', '.join(filter(None, cost))})" * any(cost), "dim"),
    )


def _clock(moment: float) -> str:
    today = time.strftime("%F") == time.strftime("%F", time.localtime(moment))
    return time.strftime("%T  " if today else "%F %T  ", time.localtime(moment))
