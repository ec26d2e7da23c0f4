"""Routes that read the record: the journal, and the story of each tool call."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query

from plugloom.host.host import Host
from plugloom.model.call import Call, calls_in
from plugloom.model.entry import Entry
from plugloom.model.errors import NotFound
from plugloom.model.text import one_line
from plugloom.runtime import surface

from .deps import HostDep
from .shapes import Json, Reply

router = APIRouter(prefix="/v1", tags=["journal"])

Position = Annotated[int | None, Query(ge=0, lt=1 << 63)]

SEARCHED_FOR_CALLS = 5000
"""How many of an agent's latest entries `why` looks through."""


class EntryReply(Reply):
    id: int
    time: float
    agent_id: str
    agent: str
    card: str
    """Empty for an event."""
    kind: str
    reason: str
    ms: float | None
    tokens: int | None
    data: Json


class CallReply(Reply):
    id: str
    time: float
    call: str
    subagent: str | None
    verdict: str
    status: str | None
    cards: dict[str, list[str]]


@router.get("/journal")
async def journal(
    host: HostDep,
    agent: str | None = None,
    card: str | None = None,
    kind: str | None = None,
    effects: bool = False,
    after: Position = None,
    before: Position = None,
    since: float | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> list[EntryReply]:
    """Entries, oldest first: the first ones past the id `after`, or else the last. `effects` leaves events out.

    `agent` is an id, or a name, which covers earlier agents of that name too. `since` is in seconds since the epoch.
    """
    is_id = agent in host.board.agents
    rows = await asyncio.to_thread(
        host.journal.read,
        agent_id=agent if is_id else None,
        agent=None if is_id else agent,
        card=card,
        kind=kind,
        effects=effects,
        after=after,
        before=before,
        since=since,
        limit=limit,
    )
    if agent and not rows:
        await _find_agent_id(host, agent)  # a name that nobody has had is a mistake
    return [EntryReply(**row) for row in rows]


@router.get("/agents/{agent}/why", tags=["agents"])
async def why(
    host: HostDep,
    agent: str,
    call: str = "",
    match: str = "",
    limit: int = 5,
    everything: Annotated[bool, Query(alias="all")] = False,
) -> list[CallReply]:
    """The latest tool calls, each with what the cards did and why. `call` picks one by id, and `match` by its text.

    `all` adds what had no bearing on the call. An ended agent's calls have only what the journal holds.
    """
    agent_id = await _find_agent_id(host, agent)
    rows = await asyncio.to_thread(host.journal.read, agent_id=agent_id, limit=SEARCHED_FOR_CALLS)
    stored = calls_in(Entry(*(row[name] for name in Entry._fields)) for row in rows)
    found = host.board.agents.get(agent_id)
    recent = list(found.calls) if found else []
    calls = [one for one in stored if one.id not in {known.id for known in recent}] + recent
    chosen = [one for one in calls if call in ("", one.id) and match in one.summary][-max(limit, 1) :]
    return [_reply(one, surface.explain(found, one, everything=everything)) for one in chosen]


async def _find_agent_id(host: Host, name: str) -> str:
    """The journal outlives the board, so it may know an agent that has been cleared."""
    try:
        return host.board.agent(name).id
    except NotFound:
        if last := await asyncio.to_thread(host.journal.read, agent=name, limit=1):
            return str(last[0]["agent_id"])
        raise


def _reply(call: Call, cards: dict[str, list[str]]) -> CallReply:
    return CallReply(
        id=call.id,
        time=call.time,
        call=one_line(call.summary, 300),
        subagent=call.subagent,
        verdict=call.verdict,
        status=call.status,
        cards=cards,
    )
