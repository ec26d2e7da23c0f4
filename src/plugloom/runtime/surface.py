"""What a person sees of the plugins and does to them, the same on every surface."""

from collections.abc import Callable
from typing import Any

from plugloom.model.call import Call
from plugloom.model.drawing import Drawing, draw
from plugloom.model.errors import NotFound
from plugloom.model.text import clean, excerpt, one_line

from . import guard
from .agent import Agent, Arrow
from .board import Board
from .card import Card, signature
from .plugin import Aside


def bands(agent: Agent) -> list[tuple[Arrow, Drawing]]:
    """The bands that have something to show, highest rank first."""
    drawn = [(arrow, band) for arrow in agent.arrows.values() if (band := arrow.drawing("band"))]
    return sorted(drawn, key=lambda pair: -getattr(pair[0].plugin, "rank", 0))


def card_view(board: Board, card: Card) -> Drawing | None:
    arrows = [arrow for arrow in board.arrows_to(card) if arrow.plugin and not arrow.resting]

    def drawn() -> Drawing | None:
        view = card.plugin.card([arrow.plugin for arrow in arrows if arrow.plugin]) if card.plugin else None
        return None if view is None else draw(view, f"{card.name}/card")

    return arrows[0].runner.call("card", drawn) if arrows else None


async def press(board: Board, agent: Agent | None, button: str) -> None:
    """Press a button of an agent's band or pane, or with no agent one of a card's."""
    name, view, *_ = [*button.split("/"), ""]
    if agent is None:
        arrow = next((arrow for arrow in board.arrows_to(board.card(name)) if arrow.plugin), None)
        drawing = card_view(board, board.card(name))
    else:
        arrow = agent.arrows.get(name)
        drawing = arrow.drawing(view) if arrow and view in ("band", "pane") else None
    if arrow is None or drawing is None or button not in drawing.buttons:
        raise NotFound("That button is no longer there.")
    await arrow.runner.run("button", drawing.buttons[button])


def commands(agent: Agent) -> dict[str, tuple[Arrow, Callable[..., Any]]]:
    return {
        name: (arrow, getattr(arrow.plugin, method))
        for arrow in agent.arrows.values()
        if arrow.active
        for name, method in arrow.card.commands.items()
    }


async def run_command(agent: Agent, name: str, text: str = "") -> str:
    """Run a plugin's `/name`, and return what to show the person."""
    offered = commands(agent)
    if name not in offered:
        return f"/{name} belongs to a card that is switched off. See /loom."
    arrow, method = offered[name]
    failures = arrow.strikes.count
    answer = await arrow.runner.run(f"/{name}", method, *[text][: len(signature(method).parameters)])
    return arrow.strikes.fault if arrow.strikes.count > failures else clean(str(answer or ""))[:10_000]


def explain(agent: Agent | None, call: Call, *, everything: bool = False) -> dict[str, list[str]]:
    """For each card, what it did to a call and why. Only `everything` has the lines that had no bearing on it."""
    found = call.lines()
    arrows = agent.arrows if agent and call.called else {}  # a call from the journal has no event to show a plugin
    for name, arrow in arrows.items():
        lines = found.setdefault(name, [])
        if arrow.since > call.time and not lines:
            lines.append(Aside("Its arrow was drawn or changed after this call."))
        elif arrow.active and not arrow.resting:
            lines += arrow.runner.call("explain", _reasons, arrow, call, seconds=guard.LOAD_DEADLINE) or ()
    shown = {
        card: [one_line(excerpt(line, 500), 500) for line in lines if everything or not isinstance(line, Aside)]
        for card, lines in found.items()
    }
    return {card: lines for card, lines in shown.items() if lines}


def _reasons(arrow: Arrow, call: Call) -> list[str]:
    assert arrow.plugin is not None
    events = [event for event in (call.called, call.finished) if event]
    return [line if isinstance(line, str) else str(line) for event in events for line in arrow.plugin.explain(event)]
