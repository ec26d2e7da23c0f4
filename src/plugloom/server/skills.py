"""The person's skills."""

from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel

from plugloom.gateway.skills.registry import Added
from plugloom.host.host import Host
from plugloom.model.actor import Actor

from .cancelling import while_connected
from .deps import ActorDep, HostDep
from .servers import forget_arrows
from .shapes import Reply

router = APIRouter(tags=["gateway"])


class SkillSource(BaseModel):
    source: str


class NewSkills(SkillSource):
    name: str = ""
    replace: bool = False


class SkillReply(Reply):
    name: str
    description: str
    error: str
    path: Path
    origin: str
    source: str
    """The folder or the repository, as it would be given again."""


class AddedSkillsReply(Reply):
    added: list[str]
    problems: list[str]
    gone: list[str]
    """The skills that this source no longer has. Their cards and arrows are removed."""
    notes: list[str]


@router.get("/v1/skills")
async def skills(host: HostDep) -> list[SkillReply]:
    """The saved skills."""
    listed = []
    for name, place in host.gateway.skills.read().skills.items():
        card, source = host.board.card(name), place.origin or str(place.path)
        description, error = (card.summary, card.error) if card.kind == "skill" else ("", "Another card has its name.")
        listed.append(SkillReply(name=name, description=description, error=error, source=source, **place.model_dump()))
    return listed


@router.post("/v1/skills")
async def add_skills(host: HostDep, by: ActorDep, new: NewSkills, request: Request) -> AddedSkillsReply:
    """Add a skill's folder, a folder of skills, or a git repository. Adding a repository again updates it."""
    added = await while_connected(host.gateway.skills.add(new.source, name=new.name, replace=new.replace), request)
    for name in added.gone:
        await remove_skill(host, by, name)
    return _recorded(host, by, added, "skill added")


@router.put("/v1/skills/{name}")
async def edit_skill(host: HostDep, by: ActorDep, name: str, edited: SkillSource, request: Request) -> AddedSkillsReply:
    """Read one skill from another place, or from its repository again. Its arrows stay."""
    moved = await while_connected(host.gateway.skills.move(name, edited.source), request)
    return _recorded(host, by, moved, "skill changed")


@router.delete("/v1/skills/{name}")
async def remove_skill(host: HostDep, by: ActorDep, name: str) -> None:
    """Forget a skill and its arrows. A folder of the person's is left as it is."""
    place = host.gateway.skills.get(name)
    await forget_arrows(host, name, "skill", by)
    await host.gateway.skills.remove(name)
    host.record_change(name, "skill removed", place.origin or str(place.path), by)


def _recorded(host: Host, by: Actor, added: Added, kind: str) -> AddedSkillsReply:
    for name, place in added.places.items():
        host.record_change(name, kind, place.origin or str(place.path), by)
    return AddedSkillsReply(added=list(added.places), problems=added.problems, gone=added.gone, notes=added.notes)
