"""`plugloom recap`: what happened while the person was away."""

import time
from collections.abc import Iterator
from typing import Annotated

import typer
from rich.console import Console

from plugloom.launch.client import control
from plugloom.model.text import one_line

from .choosing import moment, segment
from .completion import agent_names
from .output import STYLES, AsJson, Json, print_json, say, say_wrapped, styled

LABEL = 12
SHOWN = 5
RECENT_SECONDS = 86400


def recap(
    agent: Annotated[
        str | None,
        typer.Argument(autocompletion=agent_names, help="By default, all that run or have ended in the last day."),
    ] = None,
    since: Annotated[str | None, typer.Option(help="Only from this time on: 1h, 14:30 or 2026-12-24.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say what agents were asked, what they answered and changed, and what it took."""
    start = moment(since, "--since") if since else 0
    names = [agent] if agent else [one["id"] for one in _recent(start or time.time() - RECENT_SECONDS)]
    recaps = [control("GET", f"/v1/agents/{segment(name)}/recap?since={start}") for name in names]
    if as_json:
        print_json(recaps)
        return
    if not recaps:
        say("No agent has run in that time.")
    for one in recaps:
        _print(one)


def _recent(start: float) -> list[Json]:
    return [one for one in control("GET", "/v1/agents") if one["status"] != "ended" or one["ended"] >= start]


def _print(one: Json) -> None:
    width = max(Console().width - LABEL, 20)
    say(styled(one["agent"], "bold"), f"  {one['cli']}  ", styled(one["status"], STYLES.get(one["status"], "")))
    sections = {
        "asked": _latest([one_line(prompt["text"], width * 2 - 20) for prompt in one["prompts"]]) or [one["unread"]],
        "answered": [one_line(one["answer"], width * 6)],
        "changed": _files(one["files"]),
        "tests": [one["tests"]],
        "approved": _decisions(one["decisions"], "approved", width),
        "refused": _decisions(one["decisions"], "refused", width),
        "blocked": _decisions(one["decisions"], "blocked", width),
        "put to you": _decisions(one["decisions"], "asked", width),
        "used": [" · ".join(_usage(one))],
    }
    for label, lines in sections.items():
        for number, line in enumerate(filter(None, lines)):
            say_wrapped(styled(f" {'' if number else label}".ljust(LABEL), "dim"), styled(line))
    say()


def _latest(lines: list[str]) -> list[str]:
    if len(lines) <= SHOWN:
        return lines
    return [f"({len(lines) - SHOWN:,} earlier)", *lines[-SHOWN:]]


def _files(files: list[Json]) -> list[str]:
    lines = []
    for file in files[: SHOWN * 2]:
        line = one_line(file["path"], 300)
        if file["added"] or file["removed"]:
            line += f"  +{file['added']} -{file['removed']}"
        lines.append(line)
    if len(files) > len(lines):
        lines.append(f"({len(files) - len(lines):,} more)")
    return lines


def _decisions(decisions: list[Json], outcome: str, width: int) -> list[str]:
    chosen = [one for one in decisions if one["outcome"] == outcome]
    return _latest([f"{one_line(one['call'], width - len(one['by']) - 4)}  ({one['by']})" for one in chosen])


def _usage(one: Json) -> Iterator[str]:
    if one["tokens"]:
        yield f"{sum(one['tokens'].values()):,} tokens"
    if one["cost"]:
        yield f"${one['cost']:,.2f}" if one["cost"] >= 0.01 else "under $0.01"
    size, limit = one["context_tokens"], one["context_limit"]
    if size and limit:
        yield f"context {size / limit:.0%} of {limit:,}"
    elif size:
        yield f"{size:,} in context"
