"""Routes about what new agents get: the person's defaults, and the projects that they trust."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from plugloom.host import trust
from plugloom.host.defaults import Planned
from plugloom.host.host import Host
from plugloom.host.places import Place
from plugloom.host.secret_options import forget_unused, names_in, put_away
from plugloom.model.actor import Actor
from plugloom.model.errors import NotFound, Refused

from . import shapes
from .board import Drawn
from .deps import ActorDep, HostDep
from .shapes import DefaultReply, Json, Reply

router = APIRouter(prefix="/v1", tags=["defaults"])

Folder = Annotated[str, Query(pattern=r"^/[^\x00]*$", description="Any folder of the project, by its whole path.")]


class OptOutReply(Reply):
    project: str
    card: str


class PlannedReply(Reply):
    card: str
    options: Json
    by: Actor
    """`default` for the person's, and `project` for one from the project's own file."""


class NewAgentReply(Reply):
    project: str
    arrows: list[PlannedReply]
    opted_out: list[str]
    notices: list[str]
    """What its launch would say."""


class ProjectFileReply(Reply):
    project: str
    folder: str
    file: str
    digest: str
    trusted: bool
    arrows: list[PlannedReply]
    """What it adds once it is trusted."""
    notices: list[str]
    """What it asks for and does not get, trusted or not."""


class Seen(BaseModel):
    digest: str
    """Of the file as it was shown to the person."""


@router.get("/defaults")
async def defaults(host: HostDep) -> list[DefaultReply]:
    """The person's default arrows. An empty `project` is everywhere, and a project's options add to those."""
    return shapes.defaults(host)


@router.put("/defaults/{card}")
async def put_default(host: HostDep, by: ActorDep, card: str, drawn: Drawn, project: str = "") -> DefaultReply:
    """Give new agents an arrow: everywhere, or in the project that holds the folder `project`."""
    await host.catalogue.try_again(card)
    earlier, cwd = host.defaults.own_options(project, card), drawn.cwd or project
    options = await put_away(host.board.usable(card), drawn.options, earlier, cwd, own=names_in(earlier))
    default = host.defaults.put(project, card, options, cwd, by)
    await forget_unused(host.store, earlier)
    return DefaultReply(project=default.project, card=card, options=default.options)


@router.delete("/defaults/{card}")
async def drop_default(host: HostDep, by: ActorDep, card: str, project: str = "") -> None:
    """Remove a default arrow. Without its own, a project follows the general one."""
    former = host.defaults.own_options(project, card)
    host.defaults.drop(project, card, by)
    await forget_unused(host.store, former)


@router.get("/opt-outs")
async def opt_outs(host: HostDep) -> list[OptOutReply]:
    """The cards that new agents in a project do not get, whatever the general default."""
    return [OptOutReply(project=project, card=card) for project, card in host.store.opt_outs()]


@router.put("/opt-outs/{card}")
async def opt_out(host: HostDep, by: ActorDep, card: str, project: Folder) -> None:
    """Give new agents in a project no arrow to a card. This removes the project's own default too."""
    former = host.defaults.own_options(project, card)
    host.defaults.opt_out(project, card, by)
    await forget_unused(host.store, former)


@router.delete("/opt-outs/{card}")
async def opt_in(host: HostDep, by: ActorDep, card: str, project: Folder) -> None:
    """Have a project follow the general default again."""
    host.defaults.opt_in(project, card, by)


@router.get("/new-agent")
async def new_agent(host: HostDep, folder: Folder) -> NewAgentReply:
    """What an agent that is started in a folder will get."""
    place = host.defaults.place(folder)
    arrows, notices = host.defaults.for_agent(place)
    opted_out = host.defaults.opted_out(place)
    return NewAgentReply(project=str(place.project), arrows=_planned(arrows), opted_out=opted_out, notices=notices)


@router.get("/trust/waiting")
async def waiting(host: HostDep) -> list[ProjectFileReply]:
    """The arrows files that wait for trust where agents are running."""
    files = {}
    for agent in [agent for agent in host.board.agents.values() if agent.status != "ended"]:
        if file := host.project_files.waiting(agent):
            files[agent.project, file.digest] = _shown(host, file)
    return list(files.values())


@router.get("/trust")
async def project_file(host: HostDep, folder: Folder) -> ProjectFileReply:
    """A project's arrows file, with the `digest` that trusting it takes."""
    return _shown(host, _file(host.defaults.place(folder)))


@router.put("/trust")
async def grant(host: HostDep, by: ActorDep, folder: Folder, seen: Seen) -> ProjectFileReply:
    """Let a project's arrows file act, as long as it stays as it was seen. Agents that waited get its arrows."""
    file = _file(host.defaults.place(folder))
    if file.digest != seen.digest:
        raise Refused(f"{file.path} has changed since you saw it. Look at it again.")
    await host.project_files.grant(file, by)
    return _shown(host, file)


@router.delete("/trust")
async def revoke(host: HostDep, by: ActorDep, folder: Folder) -> None:
    """Stop trusting a project. Running agents keep their arrows."""
    project = host.defaults.place(folder).project
    if not host.defaults.trust.revoke(project):
        raise NotFound(f"{project} is not trusted.")
    host.record_change("", "distrusted", str(project), by)
    host.board.announce()


def _file(place: Place) -> trust.ProjectFile:
    if file := trust.read(place):
        return file
    raise NotFound(f"There is no {place.root / trust.PROJECT_FILE}, so there is nothing to trust.")


def _shown(host: Host, file: trust.ProjectFile) -> ProjectFileReply:
    arrows, notices = host.defaults.brought_by(file)
    return ProjectFileReply(
        project=str(file.place.project),
        folder=str(file.place.root),
        file=str(file.path),
        digest=file.digest,
        trusted=host.defaults.trust.covers(file),
        arrows=_planned(arrows),
        notices=notices,
    )


def _planned(arrows: dict[str, Planned]) -> list[PlannedReply]:
    return [PlannedReply(card=card, options=arrow.options, by=arrow.by) for card, arrow in arrows.items()]
