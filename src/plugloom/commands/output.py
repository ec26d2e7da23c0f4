"""Print for people and for programs. Text from agents and plugins is never taken for markup or escapes."""

import json
import sys
import time
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from plugloom.model.text import clean

Json = dict[str, Any]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

STYLES = {
    "live": "green",
    "partly": "yellow",
    "needs restart": "yellow",
    "failing": "red",
    "unsupported": "dim",
    "not connected": "yellow",
    "working": "cyan",
    "waiting": "bold yellow",
    "idle": "",
    "running": "",
    "ended": "dim",
}


def styled(text: object, style: str = "") -> Text:
    return Text(clean(str(text)), style)


def say(*parts: str | Text) -> None:
    line = Text.assemble(*(styled(part) if isinstance(part, str) else part for part in parts))
    Console(highlight=False).print(line, soft_wrap=True)


def say_wrapped(label: Text, text: Text) -> None:
    """Text that wraps beside its label, at the terminal's width or in a pipe at 80 columns."""
    console = Console(highlight=False)
    indent = Text(" " * label.cell_len)
    for number, line in enumerate(text.wrap(console, max(console.width - label.cell_len, 20))):
        line.rstrip()
        say(indent if number else label, line)


def clock(moment: float) -> str:
    """The time of day, and the date unless it is today's."""
    today = time.strftime("%F") == time.strftime("%F", time.localtime(moment))
    return time.strftime("%T  " if today else "%F %T  ", time.localtime(moment))


def complain(message: str) -> None:
    print(f"plugloom: {clean(message)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str | Text]]) -> None:
    """Only the last column wraps, and nothing does in a pipe."""
    table = Table(box=None, pad_edge=False, header_style="dim", show_header=any(header))
    for number, title in enumerate(header, 1):
        table.add_column(title, no_wrap=number < len(header), overflow="fold")
    for row in rows:
        table.add_row(*(styled(cell) if isinstance(cell, str) else cell for cell in row))
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
