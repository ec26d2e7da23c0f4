"""Where an agent's terminal is."""

from contextlib import suppress

import psutil
from fastapi import APIRouter

from plugloom.model.errors import NotFound

from .canvas import sessions
from .deps import HostDep
from .rights import closed_to_agents
from .shapes import Reply

router = APIRouter(prefix="/v1", tags=["agents"])


class PaneReply(Reply):
    from_canvas: bool
    """It has a tmux server of its own, which `plugloom attach` joins."""
    socket: str
    """Of the person's tmux server."""
    processes: list[int]
    """The launcher and its ancestors. The pane is the one that has started one of them."""


@router.get("/agents/{agent}/pane")
@closed_to_agents
async def pane(host: HostDep, agent: str) -> PaneReply:
    """What it takes to find an agent's tmux pane."""
    running = host.launches.find(agent)
    if running.agent.id in sessions.by_agent(host):
        return PaneReply(from_canvas=True, socket="", processes=[])
    socket = running.launch.env.get("TMUX", "").rsplit(",", 2)[0]
    if socket and running.launcher:
        with suppress(psutil.Error):
            launcher = psutil.Process(running.launcher.pid)
            processes = [process.pid for process in (launcher, *launcher.parents())]
            return PaneReply(from_canvas=False, socket=socket, processes=processes)
    raise NotFound(f"{running.agent.name} does not run in tmux. It is in the terminal where you started it.")
