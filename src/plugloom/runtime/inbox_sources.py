"""Where the inbox's items come from. Each source says what one agent waits for just now."""

from collections.abc import Awaitable, Callable, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple

from plugloom.model.actor import Actor
from plugloom.model.dialog_text import headline
from plugloom.model.entry import Line
from plugloom.model.errors import Refused
from plugloom.model.inbox import NO, SEEN, YES, Item, Kind, Offer, Response
from plugloom.model.text import clean, spelt_out

from . import answering
from .agent import Agent, Arrow
from .board import Board
from .dialogs import Dialog


class Found(NamedTuple):
    about: Hashable
    """The same for as long as it is the same item."""
    item: Item
    """The inbox gives it an id and an age, if it has none."""
    take: Callable[[Response, Actor], Awaitable[None]]
    """Acts on the person's answer, and puts it on record."""
    delay: float = 0
    """Seconds for which it must last before it is listed."""


Source = Callable[[Board, Agent], Iterable[Found]]


def item_of(agent: Agent, kind: Kind, text: str, **more: Any) -> Item:
    place: dict[str, Any] = {"id": "", "since": 0, "folder": str(agent.cwd), "branch": agent.branch}
    return Item(agent=agent.name, agent_id=agent.id, kind=kind, text=text, **place | more)


def _dialogs(board: Board, agent: Agent) -> Iterable[Found]:
    for dialog in agent.dialogs:
        yield Found(dialog, _dialog_item(agent, dialog), partial(answering.by_person, board, agent, dialog))


def _dialog_item(agent: Agent, dialog: Dialog) -> Item:
    kind, text, detail, form, questions = dialog.text
    call = agent.find_call(dialog.asked.call.id)
    cwd = call.called.cwd if call and call.called else None
    elsewhere = answering.obstacle(agent, dialog)
    choices = (NO,) if questions else (YES, NO)
    return item_of(
        agent,
        kind,
        text,
        id=dialog.id,
        since=dialog.since,
        detail=detail,
        reason=headline(dialog.asked.forced),
        form=form,
        subagent=_subagent_name(agent, dialog.asked.subagent),
        folder=str(cwd or agent.cwd),
        choices=() if elsewhere else choices,
        questions=questions,
        elsewhere=elsewhere,
    )


def _subagent_name(agent: Agent, subagent: str | None) -> str:
    if sub := agent.subagents.get(subagent or ""):
        return headline(sub.description or sub.kind or sub.id)
    return subagent or ""


def _unexplained_wait(board: Board, agent: Agent) -> Iterable[Found]:
    """The CLI says that it waits, and not what for."""

    async def refuse(response: Response, by: Actor) -> None:
        raise Refused(item.elsewhere)

    if agent.status != "waiting" or agent.dialogs:
        return
    if agent.asks_for_trust:
        item = item_of(agent, "trust", "It asks whether you trust this folder.", elsewhere="Answer in the terminal.")
    else:
        item = item_of(agent, "question", "It shows a dialog of its own.", elsewhere="Answer in the terminal.")
    yield Found((agent.id, item.text), item, refuse, delay=1)  # the dialog's own event may be on its way


def _ended_turn(board: Board, agent: Agent) -> Iterable[Found]:
    async def see(response: Response, by: Actor) -> None:
        if response.message:
            raise Refused(f"A turn that has ended takes no message. Send a prompt with `plugloom say {agent.name}`.")
        agent.unseen_since = 0
        board.record(agent, Line("inbox", "answer", SEEN, data={"actor": by}))

    if agent.unseen_since and not agent.in_turn:
        text = headline(agent.last_words.strip().partition("\n")[0]) or "Its turn has ended."
        item = item_of(agent, "turn", text, since=agent.unseen_since, detail=clean(agent.last_words), choices=(SEEN,))
        yield Found((agent.id, agent.unseen_since), item, see)


def _offers(board: Board, agent: Agent) -> Iterable[Found]:
    for arrow in agent.arrows.values():
        if arrow.plugin and arrow.active and not arrow.resting:
            yield from arrow.runner.call("offers", _offers_of, board, arrow) or ()


def _offers_of(board: Board, arrow: Arrow) -> list[Found]:
    assert arrow.plugin is not None
    found = []
    for offer in arrow.plugin.offers():
        item = item_of(
            arrow.agent,
            "change" if offer.kind == "change" else "note",
            headline(offer.text),
            since=float(offer.since or 0),
            detail=spelt_out(offer.detail),
            card=arrow.card.name,
            choices=tuple(map(str, offer.choices)),
        )
        about = (item.card, str(offer.key), offer.text, item.detail, item.choices)
        found.append(Found(about, item, partial(_choose, board, arrow, offer)))
    return found


async def _choose(board: Board, arrow: Arrow, offer: Offer, response: Response, by: Actor) -> None:
    failures = arrow.strikes.count
    board.record(arrow.agent, Line("inbox", "answer", response.choice, data={"actor": by, "on": arrow.card.name}))
    await arrow.runner.run("choice", offer.choices[response.choice])
    if arrow.strikes.count > failures:
        raise Refused(arrow.strikes.fault)


SOURCES: tuple[Source, ...] = (_dialogs, _unexplained_wait, _ended_turn, _offers)
