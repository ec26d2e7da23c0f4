"""What the person has chosen for the page. A browser would keep it for one port only."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from plugloom.host.host import Host
from plugloom.server.deps import HostDep

router = APIRouter()

_STORED = "canvas/preferences"


class Preferences(BaseModel, extra="forbid"):
    theme: Literal["system", "light", "dark"] | None = None
    notify: bool | None = None


def saved(host: Host) -> dict[str, str | bool]:
    return dict(host.store.get(_STORED, {}))


@router.patch("/v1/canvas/preferences")
async def prefer(host: HostDep, change: Preferences) -> None:
    """Only what was changed is sent, so two tabs do not undo each other."""
    host.store.put(_STORED, saved(host) | change.model_dump(exclude_none=True))
    host.board.announce()
