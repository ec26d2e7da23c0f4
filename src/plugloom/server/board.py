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
from .deps import ActorDep, HostDep
from .shapes import AgentReply, CardReply, CliReply, DefaultReply, Reply

router = APIRouter(prefix="/v1", tags=["board"])


class Drawn(BaseModel):
    options: dict[str, Any] = {}
    """Added to the arrow's earlier options. An empty value unsets one."""
    cwd: str = ""
    """What relative paths among the options start from."""
    by_agent: bool = False
    """The request comes from inside a CLI, so it cannot switch on a card that approves."""


class OtlpReply(Reply):
    text: bool
    problem: str


class HostReply(Reply):
    version: str
    pid: int
    url: str
    token: str
    debug: bool
    otlp: OtlpReply | None


class CapabilitiesReply(Reply):
    version: str
    cards: list[CardReply]
    agents: list[AgentReply]
    clis: list[CliReply]


@router.get("/host")
async def about(host: HostDep, by: ActorDep) -> HostReply:
    """The host's version and process, and the canvas's address and token. An agent gets no token."""
    debug = logging.getLogger("plugloom").isEnabledFor(logging.DEBUG)
    otlp = OtlpReply(text=host.telemetry.with_text, problem=host.telemetry.problem) if host.telemetry.on else None
    token = "" if by == "agent" else host.token
    return HostReply(version=plugloom.__version__, pid=os.getpid(), url=host.url, token=token, debug=debug, otlp=otlp)


@router.get("/capabilities")
async def capabilities(host: HostDep) -> CapabilitiesReply:
    """The cards with their option schemas, the agents, and what each CLI can do."""
    clis = await asyncio.to_thread(lambda: [shapes.cli(adapter) for adapter in adapters.every()])
    return CapabilitiesReply(
        version=plugloom.__version__, cards=shapes.cards(host), agents=shapes.agents(host), clis=clis
    )


@router.get("/defaults")
async def defaults(host: HostDep) -> list[DefaultReply]:
    """The arrows that new agents get. An empty `project` is everywhere."""
    return shapes.defaults(host)


@router.put("/defaults/{card}")
async def put_default(host: HostDep, card: str, drawn: Drawn, project: str = "") -> DefaultReply:
    """Give new agents an arrow: everywhere, or in the project that holds the folder `project`."""
    await host.catalogue.pardon(card)
    return DefaultReply(**host.defaults.put(project, card, drawn.options, drawn.cwd or project)._asdict())


@router.delete("/defaults/{card}")
async def drop_default(host: HostDep, card: str, project: str = "") -> None:
    """Stop giving new agents an arrow."""
    host.defaults.drop(project, card)
