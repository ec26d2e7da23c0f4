"""`/loom` inside a CLI. It is the command line, run as the person would run it, but it cannot switch approvals on."""

import shlex
import sys

from plugloom.launch.client import HostError, control
from plugloom.model.errors import Refused

from .arrows import off, on
from .choosing import agent_path
from .output import complain, say

USAGE = "/loom on CARD [OPTION=VALUE…]   /loom off CARD"


def loom(agent_id: str, text: str) -> None:
    agent = control("GET", agent_path(agent_id))
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise Refused(f"{error}. {USAGE}") from None
    match words:
        case ["on", card, *options] if all("=" in option for option in options):
            on(card, [agent["name"], *options], by_agent=True)
        case ["off", card]:
            off(card, agent["name"])
        case [] | ["ls"]:
            say(agent["name"])
            for arrow in agent["arrows"]:
                say(f"→ {arrow['card']}: {arrow['state']}", f". {arrow['reason']}" if arrow["reason"] else "")
            drawn = {arrow["card"] for arrow in agent["arrows"]}
            if others := [card["name"] for card in control("GET", "/v1/cards") if card["name"] not in drawn]:
                say(f"Off: {', '.join(others)}")
            say(USAGE)
        case _:
            raise Refused(f"Use {USAGE}")


if __name__ == "__main__":
    import typer

    try:
        loom(*sys.argv[1:])
    except (Refused, HostError) as error:
        complain(str(error))
    except typer.Exit:
        pass
