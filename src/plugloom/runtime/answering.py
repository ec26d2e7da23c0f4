"""Answering a dialog that is already on the screen: by the person from elsewhere, or by a card that came late."""

from plugloom.model.actor import Actor
from plugloom.model.capabilities import Capability
from plugloom.model.effects import Approve
from plugloom.model.entry import Line, line_of
from plugloom.model.errors import NotFound, Refused
from plugloom.model.events import DialogClosed
from plugloom.model.inbox import YES, Response

from . import pipeline
from .agent import Agent
from .board import Board
from .dialogs import Dialog
from .link import Unavailable
from .services import Pending

CLOSED = "That dialog has been answered already, or has closed."


def obstacle(agent: Agent, dialog: Dialog) -> str:
    """Why a dialog can be answered only in the terminal, if so."""
    if not agent.can(Capability.ANSWER):
        return f"Answer in the terminal. {agent.link.support(Capability.ANSWER).note}"
    if reason := agent.link.why_no_answer(dialog.asked):
        return f"Answer in the terminal. {reason}"
    return ""


async def by_person(board: Board, agent: Agent, dialog: Dialog, response: Response, by: Actor) -> None:
    call = dialog.asked.call
    data = {"actor": by, "on": call.headline, "call": call.id, "item": dialog.id}
    remark = _send_message_after(agent, dialog, response)
    try:
        await _pass_on(board, agent, dialog, response)
    except Refused as refusal:
        agent.pending[:] = [pending for pending in agent.pending if pending is not remark]
        board.record(agent, Line("inbox", "refused", f"answer: {refusal}", data=data))
        raise
    board.record(agent, Line("inbox", "answer", response.choice, data=data))


def _send_message_after(agent: Agent, dialog: Dialog, response: Response) -> Pending | None:
    """A message that cannot go with the answer goes with the next event that can carry it."""
    if not response.message or (not response.yes and agent.link.refusal_takes_text(dialog.asked)):
        return None
    text = f"The user answered {response.choice} to the dialog, and added: {response.message}"
    agent.pending.append(Pending("inbox", text, "a message with an answer", dialog.asked.subagent, lasting=True))
    agent.link.refresh()
    return agent.pending[-1]


def consult_new_approvers(board: Board, agent: Agent) -> None:
    """An arrow that may approve has its say on the dialogs that were open when it was drawn."""
    approvers = {arrow for arrow in agent.arrows.values() if arrow.granted and arrow.active}
    for dialog in agent.dialogs:
        if approvers - dialog.put_to and not obstacle(agent, dialog):
            dialog.put_to |= approvers
            board.start(_by_cards(board, agent, dialog))


async def _by_cards(board: Board, agent: Agent, dialog: Dialog) -> None:
    decision = await pipeline.decide_again(board, agent, dialog.asked)
    if decision.approve:
        try:
            await _pass_on(board, agent, dialog, Response(YES))
        except Refused as refusal:
            decision.take_back({Approve}, str(refusal))
    for result in decision.results:
        if isinstance(result.proposal.effect, Approve):
            board.record(agent, line_of(result, dialog.asked))


async def _pass_on(board: Board, agent: Agent, dialog: Dialog, response: Response) -> None:
    """The first answer wins. Among ours that is settled here, and against the terminal's by the CLI."""
    if dialog.answering or dialog not in agent.dialogs:
        raise NotFound(CLOSED)
    dialog.answering = True
    try:
        was_first = await agent.link.answer(dialog.asked, response)
    except Unavailable as error:
        raise Refused(f"{error} Answer in the terminal.") from None
    finally:
        dialog.answering = False
    if dialog in agent.dialogs:
        closed = DialogClosed(dialog.asked.call.id, dialog.asked.dialog, subagent=dialog.asked.subagent)
        await pipeline.handle(board, agent, closed)
    if not was_first:
        raise NotFound(CLOSED)
