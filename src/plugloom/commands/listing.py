"""`plugloom ls` and `plugloom cards`."""

import json
import time
from typing import Annotated

import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from plugloom.launch.client import control
from plugloom.model.errors import Refused
from plugloom.model.text import duration, one_line, suggest

from .completion import card_names
from .output import STYLES, AsJson, Json, print_json, print_table, say, styled

SHOWN_ENDED = 5


def ls(as_json: AsJson = False) -> None:
    """List the agents, and the true state of each arrow."""
    agents = control("GET", "/v1/agents")
    if as_json:
        print_json(agents)
        return
    ended = [agent for agent in agents if agent["status"] == "ended" and time.time() - agent["started"] < 86400]
    running = [agent for agent in agents if agent["status"] != "ended"]
    for agent in running:
        _print_agent(agent)
    if not running:
        say("No agent is running. Start one with `plugloom claude`.")
    if ended:
        say(styled(f"Ended: {', '.join(agent['name'] for agent in ended[-SHOWN_ENDED:])}", "dim"))
    _print_defaults()


def _print_agent(agent: Json) -> None:
    cli = f"{agent['cli']} (untested)" if agent["untested"] else agent["cli"]
    where = " · ".join(filter(None, [cli, agent["provider"], agent["model"]]))
    status = styled(agent["status"], STYLES[agent["status"]])
    say(styled(agent["name"], "bold"), "  ", status, styled(f"  {where}", "dim"))
    _print_doings(agent)
    if agent["verdict"]:
        say("  ", styled(agent["verdict"]))
    for arrow in agent["arrows"]:
        options = typed_options(arrow["options"])
        state = styled(arrow["state"], STYLES[arrow["state"]])
        say(f"  → {arrow['card']:<12} ", state, styled(f"  {one_line(options, 200)}".rstrip(), "dim"))
        if arrow["reason"]:
            _indented(arrow["reason"])


def _print_doings(agent: Json) -> None:
    width = Console().width if Console().is_terminal else 400
    if agent["task"]:
        say("  ", one_line(f"task: {agent['task']}", width - 2))
    for item in agent["waits_for"]:
        line = f"{item['kind']} for {duration(time.time() - item['since'])}: {item['text']}"
        say("  ", styled(item["id"], "cyan"), " ", styled(one_line(line, width - 11), "yellow"))
    if agent["prompts_waiting"]:
        say(styled(f"  prompts that wait for the turn's end: {agent['prompts_waiting']}", "dim"))


def _print_defaults() -> None:
    places: dict[str, list[str]] = {}
    for default in control("GET", "/v1/defaults"):
        places.setdefault(default["project"], []).append(default["card"])
    everywhere = list(places.get("", ()))
    for opt_out in control("GET", "/v1/opt-outs"):
        if opt_out["card"] in everywhere:
            places.setdefault(opt_out["project"], []).append(f"no {opt_out['card']}")
    for project, names in places.items():
        who = f"New agents in {project}" if project else "New agents"
        say(styled(f"{who} → {', '.join(names)}", "dim"))
    for file in control("GET", "/v1/trust/waiting"):
        cards = ", ".join(arrow["card"] for arrow in file["arrows"])
        say(styled(f"{file['file']} asks for {cards}. To allow that, run `plugloom trust` there.", "yellow"))


def typed_options(options: Json) -> str:
    return " ".join(f"{name}={_typed(value)}" for name, value in options.items())


def cards(
    card: Annotated[str | None, typer.Argument(help="Show this card's options.", autocompletion=card_names)] = None,
    as_json: AsJson = False,
) -> None:
    """List what an arrow can point at, or one card's options."""
    known = {one["name"]: one for one in control("GET", "/v1/cards")}
    if card is not None and card not in known:
        raise Refused(f"No card is named {card!r}. {suggest(card, known)}")
    if as_json:
        print_json(known[card] if card else list(known.values()))
    elif card is None:
        print_table(["CARD", "KIND", "WHAT IT DOES"], [[name, one["kind"], _about(one)] for name, one in known.items()])
    else:
        say(styled(card, "bold"), "  ", _about(known[card]), f"\n{known[card]['traceback']}".rstrip(), "\n")
        fields = known[card]["schema"]["properties"]
        print_table(["OPTION", "MEANING"], [[f"{name}=", _meaning(field)] for name, field in fields.items()])


def _about(card: Json) -> Text:
    trouble = card["error"] or card["unavailable"]
    return Text(" ").join(filter(None, [styled(card["summary"]), styled(trouble or "", "red")]))


def _meaning(field: Json) -> Text:
    meaning = Text.assemble(styled(field.get("description", field.get("title", ""))))
    if "enum" in field:
        meaning += styled(f" One of {', '.join(map(str, field['enum']))}.", "dim")
    if field.get("default") not in (None, [], ""):
        meaning += styled(f" Default: {_typed(field['default'])}.", "dim")
    return meaning


def _typed(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ",".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _indented(text: str) -> None:
    console = Console()
    if console.is_terminal:
        console.print(Padding(styled(text, "dim"), (0, 0, 0, 6), expand=False))
    else:
        say(f"      {text}")
