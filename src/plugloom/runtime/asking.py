"""Put an event to the plugins. They work side by side, except that those which change the event take turns."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from plugloom.model.decide import Proposal, rewritten_call
from plugloom.model.effects import Effect, Replace
from plugloom.model.events import Event, ToolCalled, ToolFinished
from plugloom.model.writing import writes_nothing

from . import guard
from .agent import Arrow

SHOWN_AFTER = guard.AWAIT_DEADLINE + guard.DEADLINE
"""Seconds after which the person is told whom the CLI waits for. Only a plugin with a `deadline` takes so long."""


@dataclass
class Question:
    """An event that one plugin has been given."""

    arrow: Arrow
    answer: asyncio.Future[list[Effect] | None]
    began: float
    ended: float

    def proposals(self) -> list[Proposal]:
        """None while it is at work, nor once its arrow has gone."""
        if not self.answer.done() or self.answer.cancelled() or not self.arrow.active:
            return []
        effects = self.answer.result() or []
        ms = (self.ended - self.began) * 1000
        card, granted = self.arrow.card.name, self.arrow.granted
        return [Proposal(card, effect, round(ms / len(effects), 3), granted) for effect in effects]


async def ask(arrows: Iterable[Arrow], event: Event, ends: float) -> list[Question]:
    """Return once all have answered, or at `ends` by the monotonic clock. The questions are in the order put."""
    listening = [arrow for arrow in arrows if arrow.active and type(event) in arrow.handlers and not arrow.resting]
    if isinstance(event, ToolCalled) and writes_nothing(event.call):
        listening = [arrow for arrow in listening if arrow.judges_reads]
    chained = [arrow for arrow in listening if _may_change(arrow, event)]
    questions = {arrow: _put(arrow, event) for arrow in listening if arrow not in chained}
    if isinstance(event, ToolCalled):  # a plugin may rewrite without having said that it would
        event = _changed(event, proposals_of(list(questions.values())))
    for arrow in chained:
        if arrow.active:  # it may have gone while an earlier one was awaited
            questions[arrow] = question = _put(arrow, event)
            await _wait([question], ends)
            event = _changed(event, question.proposals())
    await _wait(questions.values(), ends)
    return list(questions.values())


def proposals_of(questions: Sequence[Question]) -> list[Proposal]:
    return [proposal for question in questions for proposal in question.proposals()]


def _may_change(arrow: Arrow, event: Event) -> bool:
    if isinstance(event, ToolCalled):
        return arrow.rewrites
    return isinstance(event, ToolFinished) and arrow.replaces


def _changed(event: Event, proposals: Sequence[Proposal]) -> Event:
    """The event as the next plugin in the chain gets it."""
    if isinstance(event, ToolCalled):
        return replace(event, call=rewritten_call(event.call, proposals))
    texts = [proposal.effect.text for proposal in proposals if isinstance(proposal.effect, Replace)]
    if isinstance(event, ToolFinished) and texts:
        return replace(event, text=texts[-1], data=None)  # the data would still hold what was taken out
    return event


def _put(arrow: Arrow, event: Event) -> Question:
    assert arrow.plugin is not None
    arrow.runner.check_watches()
    began = time.perf_counter()
    answer = arrow.runner.answer(arrow.handlers[type(event)], event, arrow.plugin.deadline)
    question = Question(arrow, answer, began, time.perf_counter())
    if not answer.done():
        answer.add_done_callback(lambda _: setattr(question, "ended", time.perf_counter()))
    return question


async def _wait(questions: Iterable[Question], ends: float) -> None:
    unanswered = {question.answer: question.arrow for question in questions if not question.answer.done()}
    if not unanswered:
        return
    began = time.time()
    _, at_work = await asyncio.wait(unanswered, timeout=min(ends - time.monotonic(), SHOWN_AFTER))
    slow = [arrow for answer, arrow in unanswered.items() if answer in at_work]
    for arrow in slow:
        arrow.awaited_since.append(began)
        arrow.redraw()
    try:
        if at_work:
            await asyncio.wait(at_work, timeout=ends - time.monotonic())
    finally:
        for arrow in slow:
            arrow.awaited_since.remove(began)
            arrow.redraw()
