"""`plugloom feedback`."""

import sys
from typing import Annotated
from urllib.parse import urlencode, urlsplit

import typer

from plugloom import feedback as reports
from plugloom.launch.client import HostError, request
from plugloom.model.text import one_line

from .desktop import browse, copy
from .output import say


def feedback(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="What you want to say.")] = None,
    idea: Annotated[bool, typer.Option("--idea", help="Suggest an idea, and report no problem.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Open or copy it without asking.")] = False,
    tracker: Annotated[
        str | None, typer.Option(metavar="URL", help="Only set where reports open. An empty one unsets it.")
    ] = None,
) -> None:
    """Report a problem or suggest an idea, with the versions filled in.

    You see the report first. It opens at the tracker, or is copied where none is set.
    """
    if tracker is not None:
        reports.set_tracker(tracker)
        say(f"Reports open at {reports.tracker()}" if reports.tracker() else "Reports are copied.")
        return
    text = " ".join(words or ())
    body = reports.draft("idea" if idea else "problem", _clis_in_use(), text)
    say(body)
    if tracker := reports.tracker():
        if yes or _agrees(f"Open this at {tracker}?"):
            _open(tracker, one_line(text, 80), body)
    elif yes or _agrees("No tracker is set. Copy this?"):
        say("Copied." if copy(body) else "There is no clipboard here, so copy it from above.")


def _agrees(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(question, default=True)


def _open(tracker: str, title: str, body: str) -> None:
    parts = urlsplit(tracker)
    filled = urlencode({"title": title, "body": body}, errors="replace")
    address = parts._replace(query="&".join(filter(None, [parts.query, filled]))).geturl()
    if browse(address):
        say("Opened. Nothing is filed until you submit it there.")
    else:
        say(f"Open {address}")


def _clis_in_use() -> set[str]:
    """The problem may be that the host does not run."""
    try:
        return {agent["cli"] for agent in request("GET", "/v1/agents", timeout=5)}
    except HostError:
        return set()
