"""What new agents in each project on the board will get, and where each arrow comes from."""

from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from plugloom.host.host import Host
from plugloom.host.places import Place
from plugloom.server.shapes import Json, Reply

from . import positions

Origin = Literal["own", "everywhere", "folder"]


class PlannedArrow(Reply):
    card: str
    options: Json
    origin: Origin
    """The project's own default, the general one, or the arrows file in the project's folder."""


class ProjectPlan(Reply):
    arrows: list[PlannedArrow]
    opted_out: list[str]


def of_projects(host: Host) -> dict[str, ProjectPlan]:
    """For each project that has defaults, a node or an agent."""
    projects = {
        *(default.project for default in host.store.defaults()),
        *(opt_out.project for opt_out in host.store.opt_outs()),
        *(unquote(node.removeprefix("defaults:")) for node in positions.saved(host) if node.startswith("defaults:")),
        *(str(agent.project) for agent in host.board.agents.values() if agent.status != "ended"),
    }
    return {project: _plan(host, project) for project in projects if project}


def _plan(host: Host, project: str) -> ProjectPlan:
    place = Place(Path(project), Path(project), "")
    own = {default.card for default in host.store.defaults() if default.project == project}
    planned, _ = host.defaults.for_agent(place)
    arrows = []
    for card, arrow in planned.items():
        origin: Origin = "own" if card in own else "everywhere"
        if arrow.by == "project":
            origin = "folder"
        arrows.append(PlannedArrow(card=card, options=arrow.options, origin=origin))
    return ProjectPlan(arrows=arrows, opted_out=host.defaults.opted_out(place))
