"""The page's side of `plugloom feedback`."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Body

from plugloom import feedback
from plugloom.server.deps import HostDep
from plugloom.server.shapes import Reply

router = APIRouter(prefix="/v1/canvas/feedback")


class ReportReply(Reply):
    body: str
    tracker: str


@router.get("")
async def draft(host: HostDep, kind: feedback.Kind) -> ReportReply:
    clis = {agent.cli for agent in host.board.agents.values()}
    return ReportReply(body=await asyncio.to_thread(feedback.draft, kind, clis), tracker=feedback.tracker())


@router.put("/tracker")
def set_tracker(url: Annotated[str, Body(embed=True)]) -> None:
    feedback.set_tracker(url)


@router.get("/tracker")
def tracker() -> str:
    return feedback.tracker()
