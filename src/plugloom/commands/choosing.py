"""Which agent a command means, and what the shell offers to complete."""

import datetime
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from plugloom.launch.client import HostError, control, request
from plugloom.model.errors import Refused
from plugloom.model.text import seconds_in

Json = dict[str, Any]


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


def agent_names(incomplete: str) -> list[str]:
    names = [agent["name"] for agent in _if_running("/v1/agents") if agent["status"] != "ended"]
    return [name for name in names if name.startswith(incomplete)]


def card_names(incomplete: str) -> list[str]:
    return [card["name"] for card in _cards() if card["name"].startswith(incomplete)]


def agents_and_options(ctx: typer.Context, incomplete: str) -> list[str]:
    fields: Json = next(
        (card["schema"]["properties"] for card in _cards() if card["name"] == ctx.params.get("card")), {}
    )
    words = list(ctx.params.get("words") or ())
    if words[-1:] == ["="] and len(words) > 1:  # bash ends a word at "=", and replaces only what follows it
        return [value for value in _values(fields.get(words[-2], {})) if value.startswith(incomplete)]
    name, equals, _ = incomplete.partition("=")
    offers = [f"{option}=" for option in fields]
    if equals:
        offers = [f"{name}="]
    elif not words:  # an agent's name can only come first
        offers = agent_names("") + offers
    offers = [offer for offer in offers if offer.startswith(name)]
    if len(offers) == 1 and offers[0].endswith("="):  # after a sole offer, a shell would put a space
        offers = [offers[0] + value for value in _values(fields.get(offers[0][:-1], {})) or ("", "…")]
    return [offer for offer in offers if offer.startswith(incomplete)]


def _values(field: Json) -> list[str]:
    if field.get("type") == "boolean":
        return ["true", "false"]
    return [str(value) for value in field.get("items", field).get("enum", [])]


def _cards() -> list[Json]:
    if cards := _if_running("/v1/cards"):
        return cards
    from plugloom.host.loading import sources
    from plugloom.runtime.options import schema

    return [{"name": name, "schema": schema(source.load())} for name, source in sources().items()]


def _if_running(path: str) -> list[Json]:
    """The Tab key starts no host."""
    with suppress(HostError):
        return list(request("GET", path, timeout=2))
    return []


AgentName = Annotated[
    str | None,
    typer.Argument(
        help="Leave it out if one agent runs in this folder.", autocompletion=agent_names, show_default=False
    ),
]
CardName = Annotated[str, typer.Argument(help="As `plugloom cards` lists it.", autocompletion=card_names)]
