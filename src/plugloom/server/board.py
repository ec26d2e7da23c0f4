"""Routes about the whole board."""

import asyncio
import logging
import os
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

import plugloom
from plugloom import adapters

from . import shapes
from .deps import HostDep
from .shapes import Json

router = APIRouter(prefix="/v1", tags=["board"])


class Drawn(BaseModel):
    options: dict[str, Any] = {}
    """Added to the arrow's earlier options. An empty value unsets one."""
    cwd: str = ""
    """What relative paths among the options start from."""
    by_agent: bool = False
    """The request comes from inside a CLI, so it cannot switch on a card that approves."""


@router.get("/host")
async def about(host: HostDep) -> Json:
    """The host's version and process, and the canvas's address and token."""
    debug = logging.getLogger("plugloom").isEnabledFor(logging.DEBUG)
    otlp = {"text": host.telemetry.with_text, "problem": host.telemetry.problem} if host.telemetry.on else None
    facts = {"pid": os.getpid(), "url": host.url, "token": host.token, "debug": debug, "otlp": otlp}
    return {"version": plugloom.__version__, **facts}


@router.get("/capabilities")
async def capabilities(host: HostDep) -> Json:
    """The cards with their option schemas, the agents, and what each CLI can do."""
    clis = await asyncio.to_thread(lambda: [shapes.cli(adapter) for adapter in adapters.every()])
    return {"version": plugloom.__version__, "cards": shapes.cards(host), "agents": shapes.agents(host), "clis": clis}


@router.get("/defaults")
async def defaults(host: HostDep) -> list[Json]:
    """The arrows that new agents get. An empty `project` is everywhere."""
    return shapes.defaults(host)


@router.put("/defaults/{card}")
async def put_default(host: HostDep, card: str, drawn: Drawn, project: str = "") -> Json:
    """Give new agents an arrow: everywhere, or in the project that holds the folder `project`."""
    await host.catalogue.pardon(card)
    return host.defaults.put(project, card, drawn.options, drawn.cwd or project)._asdict()


@router.delete("/defaults/{card}")
async def drop_default(host: HostDep, card: str, project: str = "") -> None:
    """Stop giving new agents an arrow."""
    host.defaults.drop(project, card)
