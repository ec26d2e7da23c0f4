"""Which agent, card, folder or time a command means."""

import datetime
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from plugloom.launch.client import control
from plugloom.model.errors import Refused
from plugloom.model.text import seconds_in

from .completion import agent_names, card_names
from .output import Json


def running() -> list[Json]:
    return [agent for agent in control("GET", "/v1/agents") if agent["status"] != "ended"]


def agent_here(*, or_ended: bool = False) -> str:
    """The one agent that runs in this folder, or failing that in this worktree, or failing that ended there last."""
    everyone = control("GET", "/v1/agents")
    agents = [agent for agent in everyone if agent["status"] != "ended"]
    near = _nearest(agents)
    if len(near) == 1:
        return str(near[0]["name"])
    if or_ended and not near and (ended := _nearest(everyone)):
        return str(max(ended, key=lambda agent: agent["started"])["name"])
    if near:
        raise Refused(f"{len(near)} agents run in this folder, so name one: {_names(near)}.")
    if or_ended and everyone:
        raise Refused(f"No agent has run in this folder, so name one: {_names(everyone[-10:])}.")
    if agents:
        raise Refused(f"No agent runs in this folder, so name one: {_names(agents)}.")
    raise Refused("No agent is running. Start one with `plugloom claude`.")


def _names(agents: list[Json]) -> str:
    return ", ".join(dict.fromkeys(agent["name"] for agent in agents))


def _nearest(agents: list[Json]) -> list[Json]:
    here = Path(os.getcwd())
    if in_folder := [agent for agent in agents if Path(agent["cwd"]) == here]:
        return in_folder
    around = [agent for agent in agents if here.is_relative_to(agent["root"])]
    return [agent for agent in around if len(agent["root"]) == max(len(other["root"]) for other in around)]


def agent_path(name: str | None, *, or_ended: bool = False) -> str:
    return f"/v1/agents/{segment(name or agent_here(or_ended=or_ended))}"


def moment(text: str, flag: str) -> float:
    """Seconds since the epoch, from a span of time ago, a time of day, or a date."""
    now, text = datetime.datetime.now(), text.strip()
    with suppress(ValueError):
        return now.timestamp() - seconds_in(text.removesuffix(" ago"))
    if ":" in text or "-" in text:  # a bare number could be an hour as well as minutes
        with suppress(ValueError, OverflowError):
            return datetime.datetime.fromisoformat(text).timestamp()
        with suppress(ValueError):
            today = datetime.datetime.combine(now, datetime.time.fromisoformat(text.zfill(5))).timestamp()
            return today if today <= now.timestamp() else today - 86400
    raise Refused(f"{flag}: {text!r} is no time. Write it as 90m, 2d, 14:30 or 2026-12-24.")


def this_folder() -> str:
    """As part of a query."""
    return quote(os.getcwd(), errors="replace")


def segment(name: str) -> str:
    """A name as part of a path. A slash would change the route even when it is quoted."""
    return quote(name.replace("/", "-") or "-", safe="", errors="replace")


AgentName = Annotated[
    str | None,
    typer.Argument(
        help="Leave it out if one agent runs in this folder.", autocompletion=agent_names, show_default=False
    ),
]
CardName = Annotated[str, typer.Argument(help="As `plugloom cards` lists it.", autocompletion=card_names)]
