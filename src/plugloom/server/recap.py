"""What an agent has done: put together from its CLI's transcript, the journal and its checkpoints, with no model."""

import asyncio
from contextlib import suppress
from dataclasses import asdict

from fastapi import APIRouter

from plugloom import adapters
from plugloom.host.host import Host
from plugloom.model.errors import Refused
from plugloom.model.text import excerpt
from plugloom.runtime.agent import Agent

from . import cards
from .deps import HostDep
from .shapes import Json, Reply

router = APIRouter(prefix="/v1", tags=["journal"])

MOST_PROMPTS = 50
MOST_ENTRIES = 10_000
LONGEST_TEXT = 4000
_OUTCOMES = {"approve": "approved", "block": "blocked", "dialog": "asked"}
_ANSWERS = {"yes": "approved", "no": "refused"}


class PromptReply(Reply):
    time: float
    text: str


class ChangedFileReply(Reply):
    path: str
    added: int | None = None
    """Lines. Only checkpoints know this and `removed`."""
    removed: int | None = None


class DecisionReply(Reply):
    time: float
    outcome: str
    """`approved`, `blocked`, `asked`, or `refused` in the inbox."""
    call: str
    by: str
    """A card, or `inbox` for the person."""


class RecapReply(Reply):
    agent: str
    agent_id: str
    cli: str
    status: str
    prompts: list[PromptReply]
    answer: str
    unread: str
    """Why there are no prompts and no answer, if the conversation could not be read."""
    files: list[ChangedFileReply]
    tests: str
    decisions: list[DecisionReply]
    tokens: dict[str, int] | None
    """Of the whole conversation, whatever `since` is, and so is `cost`, in US dollars."""
    cost: float | None
    context_tokens: int | None
    context_limit: int | None


@router.get("/agents/{agent}/recap", tags=["agents"])
async def recap(host: HostDep, agent: str, since: float = 0) -> RecapReply:
    """What an agent was asked, and what came of it. `since` is in seconds since the epoch."""
    found = host.board.agent(agent)
    if running := host.launches.running.get(found.id):
        await running.link.measure()
    gist = await asyncio.to_thread(lambda: adapters.find(found.cli).gist(found))
    prompts = gist.prompts if gist else []
    recent = [(time, text) for time, text in prompts if time >= since] or prompts[-1:]  # it may still be at that one
    return RecapReply(
        agent=found.name,
        agent_id=found.id,
        cli=found.cli,
        status=found.status,
        prompts=[PromptReply(time=time, text=excerpt(text, LONGEST_TEXT)) for time, text in recent[-MOST_PROMPTS:]],
        answer=excerpt(gist.answer if gist else found.last_words, LONGEST_TEXT),
        unread="" if gist else "Its CLI has no transcript that can be read.",
        files=await _files(host, found, since),
        tests=found.tests.outcome,
        decisions=await asyncio.to_thread(_decisions, host, found, since),
        tokens=asdict(found.usage) if found.usage.total else None,
        cost=found.cost,
        context_tokens=found.context_tokens,
        context_limit=found.context_limit or None,
    )


async def _files(host: Host, agent: Agent, since: float) -> list[ChangedFileReply]:
    """The journal has the time of each change, and checkpoints have its lines and know what was undone."""
    rows = await asyncio.to_thread(
        host.journal.read, agent_id=agent.id, kind="files_changed", since=since, limit=MOST_ENTRIES
    )
    if since and not rows and "checkpoints" in agent.arrows:
        return []
    with suppress(Refused):
        diff = await cards.act(host, "command line", "checkpoints", "diff", {"agent": agent.id})
        # A turn has the time of its first change, so the last one before `since` may have gone on past it.
        turns = [turn for turn in diff.turns if turn.time >= since]
        earlier = [turn for turn in diff.turns if turn.time < since]
        if rows and not (turns and turns[0].time <= rows[0]["time"] + 1):
            turns += earlier[-1:]
        paths = {file.path for turn in turns for file in turn.files}
        if diff.turns:
            changed = [file for file in diff.files if file.path in paths]
            return [ChangedFileReply(path=file.path, added=file.added, removed=file.removed) for file in changed]
    return [ChangedFileReply(path=path) for path in agent.tests.files]


def _decisions(host: Host, agent: Agent, since: float) -> list[DecisionReply]:
    rows: list[Json] = []
    for kind in (*_OUTCOMES, "answer"):
        rows += host.journal.read(agent_id=agent.id, kind=kind, effects=True, since=since, limit=MOST_ENTRIES)
    decisions = []
    for row in sorted(rows, key=lambda row: row["id"]):
        outcome = _OUTCOMES.get(row["kind"]) or _ANSWERS.get(row["reason"])
        if outcome and "call" in row["data"]:
            call = excerpt(str(row["data"].get("on", "")), 300)
            decisions.append(DecisionReply(time=row["time"], outcome=outcome, call=call, by=row["card"]))
    return decisions
