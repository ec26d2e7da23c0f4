"""The journal's route."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query

from plugloom.model.errors import NotFound

from .deps import HostDep
from .shapes import Json, Reply

router = APIRouter(prefix="/v1", tags=["journal"])

Position = Annotated[int | None, Query(ge=0, lt=1 << 63)]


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


@router.get("/journal")
async def journal(
    host: HostDep,
    agent: str | None = None,
    card: str | None = None,
    kind: str | None = None,
    effects: bool = False,
    after: Position = None,
    before: Position = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> list[EntryReply]:
    """Entries, oldest first: the first ones past the id `after`, or else the last. `effects` leaves events out."""

    def read(agent_id: str | None = None, name: str | None = None) -> list[EntryReply]:
        rows = host.journal.read(
            agent_id=agent_id,
            agent=name,
            card=card,
            kind=kind,
            effects=effects,
            after=after,
            before=before,
            limit=limit,
        )
        return [EntryReply(**row) for row in rows]

    try:
        return await asyncio.to_thread(read, host.board.agent(agent).id if agent else None)
    except NotFound:  # the journal outlives the board
        if found := await asyncio.to_thread(read, None, agent):
            return found
        raise
