"""Which agent a command means, and what the shell offers to complete."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from plugloom.launch.client import HostError, control, request
from plugloom.model.errors import Refused

Json = dict[str, Any]


def running() -> list[Json]:
    return [agent for agent in control("GET", "/v1/agents") if agent["status"] != "ended"]


def agent_here() -> str:
    """The one agent that runs in this folder, or failing that in this worktree."""
    agents, here = running(), Path(os.getcwd())
    near = [agent for agent in agents if Path(agent["cwd"]) == here]
    if not near:
        around = [agent for agent in agents if here.is_relative_to(agent["root"])]
        near = [agent for agent in around if len(agent["root"]) == max(len(other["root"]) for other in around)]
    if len(near) == 1:
        return str(near[0]["name"])
    if not agents:
        raise Refused("No agent is running. Start one with `plugloom claude`.")
    how_many = f"{len(near)} agents run" if near else "No agent runs"
    raise Refused(f"{how_many} in this folder, so name one: {', '.join(agent['name'] for agent in near or agents)}.")


def agent_path(name: str | None) -> str:
    return f"/v1/agents/{segment(name or agent_here())}"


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
    offers = [f"{name}="] if equals else [*([] if words else agent_names("")), *(f"{option}=" for option in fields)]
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
