"""`plugloom why`: the story of recent tool calls."""

from typing import Annotated
from urllib.parse import urlencode

import typer
from rich.text import Text

from plugloom.launch.client import control
from plugloom.model import wording

from .choosing import AgentName, agent_path
from .output import AsJson, clock, print_json, say, say_wrapped, styled


def why(
    agent: AgentName = None,
    match: Annotated[str, typer.Option("--match", "-m", help="Only calls that hold this text.")] = "",
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many of the latest calls.")] = 3,
    everything: Annotated[
        bool, typer.Option("--all", "-a", help="Also the cards and rules that had no bearing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Explain recent tool calls: which rules fired, and who rewrote, approved or blocked."""
    query = urlencode({"match": match, "limit": limit, "all": everything})
    calls = control("GET", f"{agent_path(agent, or_ended=True)}/why?{query}")
    if as_json:
        print_json(calls)
        return
    if not calls:
        say("No such call is on record.")
    for call in calls:
        heading = Text.assemble(styled(call["call"], "bold"), styled(f"  ({wording.facts_of(call)})", "dim"))
        say_wrapped(styled(clock(call["time"]), "dim"), heading)
        for card, lines in call["cards"].items():
            for line in lines:
                say_wrapped(styled(f"  {card:<11} ", "cyan"), styled(line))
        if not call["cards"]:
            say(styled("  No card had a bearing on it.", "dim"))
