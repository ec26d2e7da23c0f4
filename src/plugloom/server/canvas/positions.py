"""Where the person has put each node. The page names them `agent:ID`, `card:NAME` and `defaults:PROJECT`."""

from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, Field

from plugloom.host.host import Host
from plugloom.model.errors import Refused
from plugloom.server.deps import HostDep

router = APIRouter()

MAX_NODES = 5000
_STORED = "canvas/positions"

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7, allow_inf_nan=False)]


def _as_the_page_spells_it(node: str) -> str:
    key = node.partition(":")[2]
    if quote(unquote(key), safe="!*'()") != key:
        raise ValueError("the name must be escaped as by encodeURIComponent")
    return node


NodeId = Annotated[
    str, Field(pattern="^(agent|card|defaults):", max_length=4096), AfterValidator(_as_the_page_spells_it)
]


class Point(BaseModel):
    x: Coordinate
    y: Coordinate


def saved(host: Host) -> dict[str, Point]:
    """Without the agents that have been cleared."""
    stored = host.store.get(_STORED, {})
    return {
        node: Point(**at)
        for node, at in stored.items()
        if not node.startswith("agent:") or node[6:] in host.board.agents
    }


@router.patch("/v1/canvas/positions")
async def move(host: HostDep, moves: dict[NodeId, Point | None]) -> None:
    """Only the nodes that moved are sent, so two tabs do not undo each other. Null takes a node off the board."""
    kept = {node: point.model_dump() for node, point in (saved(host) | moves).items() if point}
    if len(kept) > MAX_NODES:
        raise Refused(f"The board holds at most {MAX_NODES} nodes.")
    host.store.put(_STORED, kept)
    host.board.announce()
