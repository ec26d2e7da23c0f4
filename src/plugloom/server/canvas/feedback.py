"""The page's side of `plugloom feedback`."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Body

from plugloom import feedback
from plugloom.server.deps import HostDep

router = APIRouter(prefix="/v1/canvas/feedback")


@router.get("")
async def draft(host: HostDep, kind: feedback.Kind) -> dict[str, str]:
    clis = {agent.cli for agent in host.board.agents.values()}
    return {"body": await asyncio.to_thread(feedback.draft, kind, clis), "tracker": feedback.tracker()}


@router.put("/tracker")
def set_tracker(url: Annotated[str, Body(embed=True)]) -> None:
    feedback.set_tracker(url)


@router.get("/tracker")
def tracker() -> str:
    return feedback.tracker()
