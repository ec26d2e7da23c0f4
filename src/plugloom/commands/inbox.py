"""`plugloom inbox`, `answer`, `say` and `interrupt`."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from plugloom.launch.client import HostDown, HostError, control, request
from plugloom.model.text import duration, one_line

from . import output
from .choosing import AgentName, Json, agent_names, agent_path, segment
from .output import AsJson, print_json, styled

RETRY_SECONDS = 0.5
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def inbox(
    as_json: AsJson = False,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on printing new items; with --json, one a line.")
    ] = False,
) -> None:
    """List what waits for you, oldest first."""
    items = control("GET", "/v1/inbox")
    if follow:
        _follow(as_json)
    elif as_json:
        print_json(items)
    elif not items:
        output.say("Nothing is waiting for you.")
    else:
        for item in items:
            _print_item(item)


def _item_ids(incomplete: str) -> list[str]:
    with suppress(HostError):
        return [item["id"] for item in request("GET", "/v1/inbox", timeout=2) if item["id"].startswith(incomplete)]
    return []


def answer(
    item: Annotated[str, typer.Argument(metavar="ID", help="As `plugloom inbox` shows it.", autocompletion=_item_ids)],
    choices: Annotated[
        list[str],
        typer.Argument(metavar="CHOICE...", help="yes or no; for each question, an option's label or number."),
    ],
    message: Annotated[
        str, typer.Option("--message", "-m", help="Text for the model. The choice `other` stands for it.")
    ] = "",
) -> None:
    """Answer one item of the inbox. If it has closed, nothing is answered."""
    answered = control("POST", f"/v1/inbox/{segment(item)}/answer", {"choices": choices, "message": message})
    output.say(styled(answered["agent"], "bold"), f"  {' '.join(choices)}  ", styled(answered["text"], "dim"))


def say(
    agent: Annotated[str, typer.Argument(help="As `plugloom ls` lists it.", autocompletion=agent_names)],
    text: Annotated[list[str], typer.Argument(help="The prompt, or - to read it from standard input.")],
) -> None:
    """Send an agent a prompt: now if it is idle, and else when its turn ends."""
    prompt = sys.stdin.read() if text == ["-"] else " ".join(text)
    if control("POST", f"{agent_path(agent)}/say", {"text": prompt})["sent"]:
        output.say(f"Sent to {agent}.")
    else:
        output.say(f"{agent} is busy, and gets it when its turn ends.")


def interrupt(agent: AgentName = None) -> None:
    """Stop an agent's turn, as Esc does in its terminal."""
    control("POST", f"{agent_path(agent)}/interrupt")
    output.say("Interrupted.")


def _follow(as_json: bool) -> None:
    shown: dict[str, Json] = {}
    for items in _states():
        now = {item["id"]: item for item in items}
        for item in [item for item in shown.values() if item["id"] not in now and not as_json]:
            output.say(styled(f"{item['id']}  {item['agent']}  closed\n", "dim"))
        for item in [item for item in items if item["id"] not in shown]:
            if as_json:
                print(json.dumps(item), flush=True)
            else:
                _print_item(item)
        shown = now


def _states() -> Iterator[list[Json]]:
    version = -1
    while True:
        try:
            news = request("GET", f"/v1/inbox/news?seen={version}")
        except HostDown:
            time.sleep(RETRY_SECONDS)
            continue
        version = news["version"]
        yield news["items"]


def _print_item(item: Json) -> None:
    age = duration(time.time() - item["since"])
    who = " › ".join(filter(None, [item["agent"], item["subagent"], item["card"]]))
    output.say(styled(item["id"], "cyan"), "  ", styled(who, "bold"), "  ", styled(item["kind"], "yellow"), f"  {age}")
    output.say(styled(f"  {one_line(' · '.join(filter(None, [item['folder'], item['branch']])), 500)}", "dim"))
    if not item["questions"] and item["form"] != "command" and not item["detail"].startswith(item["text"]):
        output.say(f"  {item['text']}")
    if item["reason"]:
        output.say(styled(f"  {item['reason']}", "yellow"))
    for line in item["detail"].split("\n") if item["detail"] else ():
        style = _DIFF_STYLES.get(line[:1], "") if item["form"] == "diff" else ""
        output.say(styled("  │ ", "dim"), styled(line, style))  # the bar keeps an agent's text from posing as ours
    for question in item["questions"]:
        _print_question(question)
    output.say(styled(f"  {item['elsewhere'] or _how_to_answer(item)}\n", "dim"))


def _print_question(question: Json) -> None:
    output.say(f"  {one_line(question['text'], 2000)}", styled(" (one or more)" if question["several"] else "", "dim"))
    for number, option in enumerate(question["options"], 1):
        description = one_line(option["description"], 2000)
        output.say(f"    {number}. {one_line(option['label'], 500)}", styled(f"  {description}".rstrip(), "dim"))


def _how_to_answer(item: Json) -> str:
    choices = " ".join("NUMBER" for _ in item["questions"]) or "|".join(item["choices"])
    return f"plugloom answer {item['id']} {choices}"
