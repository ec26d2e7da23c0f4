"""What the shell offers when the person presses Tab."""

import os
from contextlib import suppress

import typer

from plugloom.launch.client import HostError, request

from .output import Json


def complete_after_equals() -> None:
    """Right after `option=`, bash names the "=" as the word to complete, yet it inserts what it is offered after it."""
    words, place = os.environ.get("COMP_WORDS", "").split(), os.environ.get("COMP_CWORD")
    if words[-1:] == ["="] and place == str(len(words) - 1):
        os.environ["COMP_CWORD"] = str(len(words))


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
