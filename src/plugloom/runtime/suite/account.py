"""How an event changes the account."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from plugloom.model.events import Event, FilesChanged, Prompted, Started, ToolFinished, TurnEnded
from plugloom.model.facts import Facts
from plugloom.model.suite import Suite, SuiteRun
from plugloom.model.text import clean

from . import edits
from .edits import Edit
from .output import summary_of
from .runs import run_of

_MOST_FILES = 1000
_MOST_FAILING = 10
_SHOW_OUTPUT = ("Bash", "TaskOutput", "BashOutput", "write_stdin")


def follow(facts: Facts, event: Event) -> Suite:
    """The account after an event. `facts` are from before it."""
    suite = facts.tests
    match event:
        case Started(source="clear"):
            return Suite()
        case Prompted() if not (facts.in_turn or suite.carried_over):
            return replace(suite, due=False)
        case TurnEnded():
            return replace(suite, carried_over=any(sub.ended is None for sub in facts.subagents.values()))
        case ToolFinished():
            return _after_call(suite, event, facts)
        case FilesChanged(by="self"):
            changed = _after_edits(suite, edits.of_files(event), facts.root)
            if suite.last_call and any(call.id == suite.last_call for call in event.calls):
                return replace(changed, untested=suite.untested, due=suite.due)  # as by a formatter before the tests
            return changed
    return suite


def _after_call(suite: Suite, event: ToolFinished, facts: Facts) -> Suite:
    """What one command line both changes and tests is taken to be changed first."""
    suite = _after_edits(suite, edits.of_call(event, facts.cwd), facts.root)
    if run := run_of(event):
        if run.filters == ("-short",) and not _has_just_failed(suite):
            run = replace(run, filters=())  # many Go projects run their whole suite this way
        suite = replace(_with_run(suite, run), last_call=event.call.id)
        return suite if run.result == "empty" else replace(suite, untested=(), due=False)
    if suite.last and suite.last.result == "unknown" and _shows_output(event):
        summary = summary_of(event.text, of_tests=False)
        if summary:
            return _with_run(suite, replace(suite.last, result=summary.result, evidence=summary.line))
    return suite


def _has_just_failed(suite: Suite) -> bool:
    """With nothing changed since, a pass of fewer tests can only have left the failing one out."""
    return suite.last is not None and suite.last.result == "failed" and not suite.untested


def _shows_output(event: ToolFinished) -> bool:
    """Whether it may show the result of a run that went into the background or into a file."""
    return event.call.tool in _SHOW_OUTPUT or (event.call.path or "").endswith((".output", ".log"))


def _with_run(suite: Suite, run: SuiteRun) -> Suite:
    failing = [failed for failed in suite.failing if run.result == "empty" or not run.covers(failed)]
    if run.result == "failed":
        failing.append(run)
    return replace(suite, last=run, failing=tuple(failing[-_MOST_FAILING:]))


def _after_edits(suite: Suite, changed: Iterable[Edit], root: Path) -> Suite:
    for edit in islice(changed, _MOST_FILES):
        name = _name(edit.path, root)
        if name is None:
            continue
        if edit.deletes and name in suite.added:
            untested = _without(suite.untested, name)
            suite = replace(suite, files=_without(suite.files, name), untested=untested)
            suite = replace(suite, due=suite.due and bool(untested))
            continue
        if edit.adds and name not in suite.files:
            suite = replace(suite, added=_with(suite.added, name))
        suite = replace(suite, files=_with(suite.files, name))
        if edit.matters:
            suite = replace(suite, untested=_with(suite.untested, name), due=True)
    return suite


def _name(path: Path, root: Path) -> str | None:
    """None for a file outside the worktree."""
    if path.is_relative_to(root):
        return clean(str(path.relative_to(root)))
    real_root = os.path.realpath(root)
    return clean(str(path.relative_to(real_root))) if path.is_relative_to(real_root) else None


def _with(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return names if name in names else (*names, name)[-_MOST_FILES:]


def _without(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(other for other in names if other != name)
