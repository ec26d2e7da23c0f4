"""`plugloom replay`"""

import asyncio
import atexit
import math
import shutil
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn
from rich.text import Text

from plugloom.host import loading
from plugloom.model.errors import Refused
from plugloom.model.text import one_line, suggest
from plugloom.replay import finding
from plugloom.replay.report import Report
from plugloom.replay.runner import Replay
from plugloom.replay.seal import seal
from plugloom.runtime.card import Card
from plugloom.runtime.options import settle

from .output import AsJson, print_json

_DAY = 24 * 60 * 60
_MOST_NAMES = 50


def replay(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CARD|FILE OPTION=VALUE",
            help="A card, a rules file or a plugin's file. Without one: the rules that apply in each conversation.",
        ),
    ] = None,
    days: Annotated[float | None, typer.Option(min=0, help="Only the last N days.")] = None,
    folder: Annotated[
        Path | None, typer.Option("--in", help="Only conversations held in or below this folder, or its worktrees.")
    ] = None,
    places: Annotated[
        list[Path] | None, typer.Option("--from", exists=True, help="A transcript, or a folder of them.")
    ] = None,
    examples: Annotated[int, typer.Option(min=0, max=100, help="How many to show for each rule.")] = 3,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long. The newest go first.")] = None,
    as_json: AsJson = False,
) -> None:
    """See what rules or a plugin would have done in your past conversations."""
    card, options = _subject(words or [])
    since = 0 if days is None else time.time() - days * _DAY
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    uncounted = [] if places else finding.uncounted()
    places = places or finding.usual_places()
    found, others = finding.find(places, since)
    if folder:
        found = finding.within(folder.resolve(), found)
    report = Report(examples, skipped_files=others, uncounted=uncounted)
    seal(getattr(card.plugin, "consults", ()))
    errors = Console(stderr=True)
    columns = ("Replaying", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("", total=sum(each.conversation.size for each in found))
        run = Replay(
            card, options, report, _scratch(), since, deadline, lambda read: progress.update(task, completed=read)
        )
        asyncio.run(run.run(found))
    if found and not report.worked:
        raise Refused(next(iter(report.problems)))
    if as_json:
        print_json(report.as_json())
    elif found:
        _show(report)
    else:
        raise Refused(f"There are no conversations to replay. Looked in: {', '.join(map(str, places))}")


def _scratch() -> Path:
    """A folder that is removed at exit, by when Python has waited for the plugin's threads."""
    folder = tempfile.mkdtemp(prefix="plugloom-replay-")
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def _subject(words: list[str]) -> tuple[Card, dict[str, object]]:
    if not words or "=" in words[0]:
        words = ["reminders", *words]
    name, *rest = words
    if stray := [word for word in rest if "=" not in word]:
        raise Refused(f"{stray[0]!r} is not OPTION=VALUE. To name transcripts, use --from.")
    given = dict(word.split("=", 1) for word in rest)
    if Path(name).suffix in (".json", ".jsonc", ".md"):
        name, given = "reminders", {"file": name, "inherit": "false"} | given
    card = _load(name)
    return card, settle(card, given, cwd=str(Path.cwd()))


def _load(name: str) -> Card:
    known = {name: loading.Source(Path(name).stem, "", Path(name))} if name.endswith(".py") else loading.sources()
    if name not in known:
        raise Refused(f"No card is named {name!r}. {suggest(name, known)}")
    card = known[name].load()
    if card.plugin is None:
        raise Refused(f"{name} did not load. {card.error}")
    return card


def _show(report: Report) -> None:
    console = Console(highlight=False)
    clis = ", ".join(f"{count:,} {cli}" for cli, count in report.transcripts.items())
    console.print(Text(f"Conversations: {clis}. Tool calls: {report.calls:,}."))
    fired = sorted((row for row in report.rows.values() if row.count), key=lambda row: -row.count)
    for row in fired:
        cost = f", about {row.tokens:,} tokens" if row.tokens else ""
        console.print(
            Text.assemble(f"\n{row.count:>6,}× ", (one_line(row.name, 200), "bold"), f"  ({row.effect}{cost})")
        )
        for example in sorted(row.examples, reverse=True):
            line = Text(f"{'':8}{datetime.fromtimestamp(example.time):%Y-%m-%d %H:%M}  {example.on}", "dim")
            console.print(line, no_wrap=True, overflow="ellipsis")
    if notes := list(_notes(report)):
        console.print(Text("\n" + "\n".join(notes)))


def _notes(report: Report) -> Iterator[str]:
    if never := [one_line(row.name, 80) for row in report.rows.values() if not row.count]:
        more = f" and {len(never) - _MOST_NAMES:,} more" if len(never) > _MOST_NAMES else ""
        yield f"Never fired: {', '.join(never[:_MOST_NAMES])}{more}"
    if not report.rows:
        yield "Nothing would have happened."
    if report.damaged:
        yield f"Damaged lines skipped: {report.damaged:,}"
    if report.unread_calls:
        yield f"Records whose tool calls cannot be read: {report.unread_calls:,}"
    if report.skipped_files:
        yield f"Files that hold no conversation or cannot be read: {report.skipped_files:,}"
    if report.uncounted:
        yield f"Not counted, as replay cannot read their conversations: {', '.join(report.uncounted)}"
    if not report.complete:
        yield "Time ran out before the older conversations."
    for problem, count in report.problems.items():
        yield f"{problem} ({count:,}×)"
