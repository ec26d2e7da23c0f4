"""`plugloom inbox`, `answer`, `say` and `interrupt`."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer
from rich.text import Text

from plugloom.launch.client import HostDown, HostError, control, request
from plugloom.model import wording
from plugloom.model.text import duration, one_line

from . import output
from .advice import advising
from .choosing import AgentName, agent_path, segment
from .completion import agent_names
from .output import AsJson, Json, print_json, styled

RETRY_SECONDS = 0.5
_ADVICE = {
    "Nothing waits under": "`plugloom inbox` lists the ids.",
    "Answer it with yes or no": "Words for the model go after --message.",
    "one choice for each": "Several options of one question are written as 1,2.",
}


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
    with advising(_ADVICE):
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
        new = [item for item in items if item["id"] not in shown]
        closed = [item for item in shown.values() if item["id"] not in now]
        if as_json:
            for item in new:
                print(json.dumps(item), flush=True)
        else:
            for item in closed:
                output.say(styled(f"{item['id']}  {item['agent']}  closed\n", "dim"))
            for item in new:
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
    who = styled(wording.asker_of(item), "bold")
    output.say(styled(item["id"], "cyan"), "  ", who, "  ", styled(item["kind"], "yellow"), f"  {age}")
    _print_beside("  ", styled(one_line(wording.place_of(item), 500), "dim"))
    if summary := wording.summary_of(item):
        _print_beside("  ", styled(summary))
    if item["reason"]:
        _print_beside("  ", styled(item["reason"], "yellow"))
    for line, style in wording.detail_of(item):
        _print_beside("  │ ", styled(line, style))  # the bar keeps an agent's text from posing as ours
    for question in item["questions"]:
        _print_question(question)
    _print_beside("  ", styled(item["elsewhere"] or _how_to_answer(item), "dim"))
    output.say()


def _print_question(question: Json) -> None:
    text = styled(one_line(question["text"], 2000))
    if question["several"]:
        text.append(" (one or more, as in 1,2)", "dim")
    _print_beside("  ", text)
    for number, option in enumerate(question["options"], 1):
        description = styled(f"  {one_line(option['description'], 2000)}".rstrip(), "dim")
        _print_beside(f"    {number}. ", styled(one_line(option["label"], 500)) + description)


def _print_beside(margin: str, text: Text) -> None:
    """A terminal would go on with a long line at its left edge, where it could pass for the next item."""
    if sys.stdout.isatty():
        output.say_wrapped(styled(margin, "dim"), text)
    else:
        output.say(margin, text)


def _how_to_answer(item: Json) -> str:
    choices = " ".join("NUMBER" for _ in item["questions"]) or "|".join(item["choices"])
    return f"plugloom answer {item['id']} {choices}"
