"""The way of an event, from the link that has decoded it to the journal."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from plugloom.model.capabilities import Capability
from plugloom.model.decide import Decision, Proposal, Situation, decide, rewritten_call
from plugloom.model.effects import EFFECTS, Approve, Ask, Block, Effect, Replace, Rewrite, Tell
from plugloom.model.entry import line_of
from plugloom.model.events import (
    Ended,
    Event,
    PermissionAsked,
    Prompted,
    Stepped,
    SubagentEnded,
    TokensUsed,
    ToolCalled,
    ToolFinished,
    TurnEnded,
)
from plugloom.model.rules import NO_RULE, Ruling

from . import awaiting, guard, tells
from .agent import Agent
from .asking import Question, ask, proposals_of
from .board import Board
from .services import Pending
from .tracking import track, track_delivery

Encoder = Callable[[Decision], Collection[type[Effect]]]
"""Puts a decision into the CLI's own words, and says which effects that reply carries: none, if the CLI has hung up."""

_NOT_WAITING = dict.fromkeys(EFFECTS, "the CLI did not wait for an answer")


async def handle(
    board: Board, agent: Agent, event: Event, encode: Encoder | None = None, latest: float = math.inf
) -> Decision:
    """Take an event through its five steps, and return what the CLI was told.

    With no `encode`, the CLI has gone on. Text is then kept for a later event, and all other effects are void.
    At `latest`, by the monotonic clock, the CLI is given the answers that there are.
    """
    if isinstance(event, Stepped) and event.usage:  # a link that knows both at once sends them as one
        await handle(board, agent, TokensUsed(event.usage, event.model, subagent=event.subagent))
    await board.files.before(agent, event, waiting=encode is not None)
    deadline = awaiting.deadline(agent, type(event)) if encode else guard.AWAIT_DEADLINE
    ends = time.monotonic() + deadline + guard.DEADLINE  # a little later, so that a hung plugin gets the blame
    ends = min(ends, latest)
    was_in_turn = agent.in_turn

    # 1. Update the facts.
    event = track(board, agent, event)

    # 2. Ask the plugins.
    questions = await ask(agent.arrows.values(), event, ends)
    proposals = proposals_of(questions)
    tells.keep(board, agent, event, proposals)
    _take_late_answers(board, agent, event, questions)

    # 3. Decide.
    decision = await _decide(board, agent, event, proposals, ends) if encode else _void(event, proposals)

    # 4. Deliver.
    told = _deliver(agent, event, decision, encode) if encode else []

    # 5. Record what was delivered.
    _record(board, agent, event, decision, told)
    track_delivery(board, agent, event, decision, was_in_turn, waited=encode is not None)
    return decision


async def decide_again(board: Board, agent: Agent, asked: PermissionAsked) -> Decision:
    """Steps 2 and 3 once more, for a dialog that is still open."""
    ends = time.monotonic() + awaiting.deadline(agent, PermissionAsked) + guard.DEADLINE
    questions = await ask([arrow for arrow in agent.arrows.values() if PermissionAsked in arrow.awaited()], asked, ends)
    if not all(question.answer.done() for question in questions):  # one that is still at work might refuse
        return Decision()
    return await _decide(board, agent, asked, proposals_of(questions), ends)


async def handle_attachment(board: Board, agent: Agent, read: ToolFinished) -> Decision:
    """A file that the CLI gives the model by itself. No tool ran, so only the plugins that replace get it."""
    ends = time.monotonic() + guard.AWAIT_DEADLINE
    proposals = proposals_of(await ask([arrow for arrow in agent.arrows.values() if arrow.replaces], read, ends))
    tells.keep(board, agent, read, proposals)
    decision = await _decide(board, agent, read, proposals, ends)
    _record(board, agent, read, decision, [])
    return decision


def carry_all(decision: Decision) -> Collection[type[Effect]]:
    """The encoder of a CLI that takes a decision as it is."""
    return EFFECTS


async def lose_subagents(board: Board, agent: Agent) -> None:
    for sub in [sub for sub in agent.subagents.values() if sub.ended is None]:
        await handle(board, agent, SubagentEnded("lost", "The CLI exited.", subagent=sub.id))


async def end(board: Board, agent: Agent) -> None:
    """The agent's CLI has exited."""
    if agent.status != "ended":
        await lose_subagents(board, agent)
        await handle(board, agent, Ended())
        await board.retire(agent)


def _take_late_answers(board: Board, agent: Agent, event: Event, questions: Sequence[Question]) -> None:
    """A plugin that is still at work goes on, but its answer comes too late for this event."""

    def take(question: Question, _: object) -> None:
        proposals = question.proposals()
        tells.keep(board, agent, event, proposals)
        _record(board, agent, event, _void(event, proposals), [])

    for question in questions:
        if not question.answer.done():
            question.answer.add_done_callback(partial(take, question))


def _void(event: Event, proposals: Sequence[Proposal]) -> Decision:
    decision = decide(event, proposals, Situation(_NOT_WAITING))
    assert isinstance(decision, Decision)
    return decision


async def _decide(board: Board, agent: Agent, event: Event, proposals: Sequence[Proposal], ends: float) -> Decision:
    """Gather what `decide` needs. The person's rules are consulted only before an approval or a rewrite."""
    flag_ruling = NO_RULE
    if isinstance(event, ToolCalled) and agent.link.approves_by_flag():
        flag_ruling = agent.link.flag_ruling(event)
    if not flag_ruling.objects and all(isinstance(proposal.effect, Tell) for proposal in proposals):
        return Decision()
    impossible = _impossible(agent, event)
    replacers = [name for name, arrow in agent.arrows.items() if arrow.replaces]
    if isinstance(event, ToolCalled) and (askers := {one.card for one in proposals if isinstance(one.effect, Ask)}):
        agent.askers |= askers
        if Ask not in impossible and (obstacle := agent.link.no_dialog(event)):
            impossible[Ask] = obstacle
    situation = Situation(impossible, agent.planning, agent.sent_back, replacers=replacers)
    if flag_ruling.objects:
        card = next((name for name, arrow in agent.arrows.items() if arrow.granted), "")
        situation = replace(situation, flag_ruling=flag_ruling, flag_card=card)
    possible = {type(proposal.effect) for proposal in proposals} - impossible.keys()
    if isinstance(event, PermissionAsked) and Approve in possible:
        situation = replace(situation, ruling=await _ruling(agent, event))
    if isinstance(event, ToolCalled) and Rewrite in possible:
        ruling = await agent.link.rewrite_ruling(event, rewritten_call(event.call, proposals))
        situation = replace(situation, rewrite_ruling=ruling)

    while isinstance(decision := decide(event, proposals, situation), PermissionAsked):
        answers: list[Proposal] = []
        if agent.unattended:
            judges = [arrow for arrow in agent.arrows.values() if PermissionAsked in arrow.awaited()]
            questions = await ask(judges, decision, ends)
            if all(question.answer.done() for question in questions):  # one that is still at work might refuse
                answers = proposals_of(questions)
            situation = replace(situation, ruling=await _ruling(agent, decision))
        situation = replace(situation, dialog_answers=answers)
    if decision.rewrite is not None:  # no dialog will follow, so this was the cards' chance to tell the model
        tells.keep(board, agent, event, situation.dialog_answers or ())
    return decision


def _impossible(agent: Agent, event: Event) -> dict[type[Effect], str]:
    """Why this launch cannot take each of the effects that it cannot."""
    blocking = Capability.CONTINUE if isinstance(event, TurnEnded) else Capability.BLOCK
    needs: dict[type[Effect], Capability] = {
        Block: blocking,
        Rewrite: Capability.REWRITE,
        Replace: Capability.REPLACE,
        Ask: Capability.DIALOG,
        Approve: Capability.APPROVE,
    }
    if isinstance(event, ToolCalled) and agent.link.approves_by_flag():
        del needs[Approve]  # no reply has to carry it
    reasons = {}
    for effect, capability in needs.items():
        answered = PermissionAsked if effect is Approve else type(event)
        if not agent.can(capability):
            reasons[effect] = agent.link.support(capability).note
        elif effect not in agent.link.effects.get(answered, ()):
            reasons[effect] = f"this CLI takes no {effect.__name__} on {answered.handler}"
    if isinstance(event, ToolFinished) and (reason := agent.link.no_replace(event)):
        reasons.setdefault(Replace, reason)
    return reasons


async def _ruling(agent: Agent, dialog: PermissionAsked) -> Ruling:
    """What the person's rules say about approving a call: as the model wrote it, and as it would run."""
    call = agent.find_call(dialog.call.id)
    cwd = call.called.cwd if call and call.called else None
    ruling = await agent.link.ruling(dialog.call, cwd)
    if call and call.rewrite is not None and not ruling.objects:
        return await agent.link.ruling(replace(dialog.call, args=call.rewrite), cwd)
    return ruling


def _deliver(agent: Agent, event: Event, decision: Decision, encode: Encoder) -> list[Pending]:
    """Encode the decision, take back what the reply does not carry, and return the texts that it does."""
    held_back = isinstance(event, Prompted) and decision.block is not None
    carries_text = Tell in agent.link.effects.get(type(event), ()) and not held_back
    told = tells.take(agent, event) if carries_text else []
    decision.tells = [pending.text for pending in told]
    decision.block = decision.block and decision.block[: agent.link.tell_limit]
    decision.ask = decision.ask and decision.ask[: agent.link.tell_limit]
    carried = set(encode(decision))
    if Rewrite in carried:
        carried.add(Approve)  # the allow that goes with every rewrite
    decision.take_back(set(EFFECTS) - carried, "the reply to the CLI could not carry it")
    if Tell not in carried:
        agent.pending[:0] = told
        return []
    return told


def _record(board: Board, agent: Agent, event: Event, decision: Decision, told: Sequence[Pending]) -> None:
    for result in decision.results:
        board.record(agent, line_of(result, event))
    for text in told:
        board.record(agent, tells.line_of(text, event))
    board.changed(agent, save=any(text.lasting for text in told))
