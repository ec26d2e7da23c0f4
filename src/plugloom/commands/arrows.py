"""`plugloom on` and `plugloom off`."""

import os
from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from plugloom.launch.client import HostError, control
from plugloom.model.errors import Refused

from .choosing import AgentName, CardName, agent_here, agent_path, running, segment, this_folder
from .completion import agents_and_options
from .output import STYLES, Json, complain, say, styled

Everyone = Annotated[bool, typer.Option("--all", help="Every running agent.")]
Default = Annotated[bool, typer.Option("--default", help="Every new agent.")]
Project = Annotated[bool, typer.Option("--project", help="Every new agent in this project, in any of its worktrees.")]


def on(
    card: CardName,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT] [OPTION=VALUE]...",
            help="Options add to the arrow's earlier ones. OPTION= unsets one.",
            autocompletion=agents_and_options,
            show_default=False,
        ),
    ] = None,
    everyone: Everyone = False,
    default: Default = False,
    project: Project = False,
    by_agent: Annotated[bool, typer.Option("--by-agent", hidden=True)] = False,
) -> None:
    """Draw an arrow from an agent to a card, or change its options."""
    names = [word for word in words or () if "=" not in word]
    if len(names) > 1:
        raise Refused(f"Name one agent, and write options as OPTION=VALUE; {names[1]!r} is neither.")
    options = dict(word.split("=", 1) for word in words or () if "=" in word)
    drawn = {"options": options, "cwd": os.getcwd(), "by_agent": by_agent}
    agents = _agents(names[0] if names else None, everyone, default or project)
    if names and agents == names:
        _refuse_bare_value(card, names[0])
    if default:
        control("PUT", f"/v1/defaults/{segment(card)}", drawn)
        say(f"new agents → {card}")
    if project:
        control("PUT", f"/v1/defaults/{segment(card)}?project={this_folder()}", drawn)
        say(f"new agents in this project → {card}")

    def draw(name: str) -> None:
        _show(name, control("PUT", f"{agent_path(name)}/arrows/{segment(card)}", drawn))

    _each(*(partial(draw, name) for name in agents))


def off(
    card: CardName,
    agent: AgentName = None,
    everyone: Everyone = False,
    default: Default = False,
    project: Project = False,
) -> None:
    """Remove an arrow."""

    def remove(name: str) -> None:
        if left := control("DELETE", f"{agent_path(name)}/arrows/{segment(card)}"):
            _show(name, left)
        else:
            say(f"{name} → {card}: off")

    agents = _agents(agent, everyone, default or project)
    changes = []
    if default:
        changes.append(partial(_off_by_default, card))
    if project:
        changes.append(partial(_off_in_project, card))
    _each(*changes, *(partial(remove, name) for name in agents))


def _off_by_default(card: str) -> None:
    control("DELETE", f"/v1/defaults/{segment(card)}")
    say(f"new agents → {card}: off")


def _off_in_project(card: str) -> None:
    """The project opts out only if it has to, so that `on` and then `off` leave nothing behind."""
    general = any((one["project"], one["card"]) == ("", card) for one in control("GET", "/v1/defaults"))
    planned = control("GET", f"/v1/new-agent?folder={this_folder()}")["arrows"]
    if general or any((one["card"], one["by"]) == (card, "project") for one in planned):
        control("PUT", f"/v1/opt-outs/{segment(card)}?project={this_folder()}")
    else:
        control("DELETE", f"/v1/defaults/{segment(card)}?project={this_folder()}")
    say(f"new agents in this project → {card}: off")


def _refuse_bare_value(card: str, word: str) -> None:
    """`plugloom on caveman lite` is an option without its name, unless an agent is called that."""
    fields: Json = next((one["schema"]["properties"] for one in control("GET", "/v1/cards") if one["name"] == card), {})
    meant = next((name for name, field in fields.items() if word in field.get("enum", ())), None)
    if meant and word not in [agent["name"] for agent in running()]:
        raise Refused(f"No agent is named {word!r}. Did you mean {meant}={word}?")


def _agents(name: str | None, everyone: bool, for_new_agents: bool) -> list[str]:
    if name and (everyone or for_new_agents):
        raise Refused(f"Name an agent or use --all, --default or --project, but not both ({name!r} was given).")
    if not everyone:
        return [] if for_new_agents else [name or agent_here()]
    names = [agent["name"] for agent in running()]
    if not names and not for_new_agents:
        say("No agent is running. --default is for those that you start from now on.")
    return names


def _each(*changes: Callable[[], None]) -> None:
    """One refusal does not hold up the other changes."""
    refusals = []
    for change in changes:
        try:
            change()
        except HostError as error:
            refusals.append(str(error))
    for refusal in dict.fromkeys(refusals):
        complain(refusal)
    if refusals:
        raise typer.Exit(1)


def _show(name: str, arrow: Json) -> None:
    state = styled(arrow["state"], STYLES[arrow["state"]])
    say(f"{name} → {arrow['card']}: ", state, f". {arrow['reason']}" if arrow["reason"] else "")
