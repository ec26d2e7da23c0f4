"""Routes about the whole board."""

import asyncio
import logging
import os
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

import plugloom
from plugloom import adapters, paths
from plugloom.host import policy
from plugloom.launch import login

from . import shapes
from .deps import ActorDep, HostDep
from .shapes import AgentReply, CardReply, CliReply, Reply

router = APIRouter(prefix="/v1", tags=["board"])

VariableName = Annotated[str, Field(pattern=r"^[^=\x00]+$")]
VariableValue = Annotated[str, Field(pattern=r"^[^\x00]*$")]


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
    config: str
    """The config folder that the host reads."""
    policy_problems: list[str]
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
    return HostReply(
        version=plugloom.__version__,
        pid=os.getpid(),
        url=host.url,
        token=token,
        config=str(paths.config_dir()),
        policy_problems=policy.problems(host.config.folders)
        + policy.unknown_cards(host.board.policy, host.board.cards),
        debug=debug,
        otlp=otlp,
    )


@router.get("/capabilities")
async def capabilities(host: HostDep) -> CapabilitiesReply:
    """The cards with their option schemas, the agents, and what each CLI can do."""
    clis = await asyncio.to_thread(lambda: [shapes.cli(adapter) for adapter in adapters.every()])
    return CapabilitiesReply(
        version=plugloom.__version__, cards=shapes.cards(host), agents=shapes.agents(host), clis=clis
    )


@router.patch("/environment")
async def pass_on(host: HostDep, by: ActorDep, variables: dict[VariableName, VariableValue]) -> None:
    """Give these variables to what the host starts, such as agents from the canvas, until the host stops."""
    login.passed_on.update(variables)
    host.record_change("", "variables passed on", " ".join(variables), by)
