"""Work out what an undo or a redo would write. Nothing here writes to the project."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plugloom import Refused

from . import files
from .diffs import name_of
from .files import Conflict, File
from .history import Change, History, Side, Turn, Undo


@dataclass(frozen=True)
class Choice:
    """Which of a turn's files the person means. A folder stands for all that is in it."""

    only: Sequence[Path] = ()
    leave: Sequence[Path] = ()
    also: Sequence[Path] = ()
    """To be taken back although their author is in doubt."""
    mine: Sequence[Path] = ()
    """Their changes in doubt are the person's, and stay. The agent's own are taken back."""

    def covers(self, path: Path) -> bool:
        return not self.only or _is_among(path, [*self.only, *self.also])

    def takes(self, path: Path) -> bool:
        return self.covers(path) and not _is_among(path, self.leave)

    def takes_back(self, change: Change) -> bool:
        is_persons = change.doubt and _is_among(change.path, self.mine)
        return self.takes(change.path) and not is_persons


@dataclass
class Plan:
    turn: Turn
    undo: Undo | None = None
    """The earlier undo that this one takes back, or finishes."""
    taken_back: list[Change] = field(default_factory=list)
    current: dict[Path, File | None] = field(default_factory=dict)
    goal: dict[Path, File | None] = field(default_factory=dict)
    """Only the files that would change."""
    conflicts: dict[Path, str] = field(default_factory=dict)
    doubts: dict[Path, str] = field(default_factory=dict)
    not_kept: list[Path] = field(default_factory=list)
    unmatched: list[Path] = field(default_factory=list)
    """Places that the person wants left, and in which the turn has changed nothing. They may be misspelt."""

    def writes(self) -> list[Change]:
        return [Change(path, _side(self.current[path]), _side(goal)) for path, goal in self.goal.items()]

    def versions(self) -> list[File]:
        """What it would replace, and what it would write."""
        return [file for file in (*self.current.values(), *self.goal.values()) if file]

    def token(self) -> str:
        """It differs if anything has changed since the person saw the plan."""
        return hashlib.sha256(repr((self.turn.id, self.writes())).encode(errors="replace")).hexdigest()[:16]


class _NotKept(Exception):
    pass


def plan_undo(history: History, turns: Sequence[Turn], number: int | None, choice: Choice) -> Plan:
    last = history.last_undo(turns)
    if last and not last.finished:  # the host was killed while it wrote
        return _plan(history, Plan(_turn_of(last, turns), last), last.files)
    turn, standing = _choose(history, turns, number, choice)
    changes = list(filter(choice.takes_back, standing))
    if joined(standing) and not joined(changes):
        raise Refused(f"That leaves nothing of turn {turn.number} to undo.")
    plan = Plan(turn)
    changed = [*(change.path for change in history.changes(turn.id)), *history.left_out(turn.id)]
    plan.unmatched = [place for place in choice.leave if not any(path.is_relative_to(place) for path in changed)]
    _plan(history, plan, [_reversed(change) for change in reversed(joined(changes))])
    at_stake = {*plan.goal, *(change.path for change in changes if not change.doubt)}
    for change in changes:
        if change.doubt and change.path in at_stake and not _is_among(change.path, choice.also):
            plan.doubts[change.path] = change.doubt
    plan.taken_back = [change for change in changes if change.path not in plan.not_kept]
    plan.not_kept += filter(choice.takes, history.left_out(turn.id))
    return plan


def plan_redo(history: History, turns: Sequence[Turn]) -> Plan:
    last = history.last_undo(turns)
    if last is None:
        raise Refused("Nothing of this agent's has been undone.")
    return _plan(history, Plan(_turn_of(last, turns), last), [_reversed(file) for file in last.files])


def joined(changes: Sequence[Change]) -> list[Change]:
    """Each run of changes to one file as one change. A run ends where somebody else has, or may have."""
    runs: list[Change] = []
    latest: dict[Path, int] = {}
    for change in changes:
        place = latest.get(change.path)
        if place is not None and (runs[place].new, runs[place].doubt) == (change.old, change.doubt):
            runs[place] = runs[place]._replace(new=change.new)
        else:
            latest[change.path] = len(runs)
            runs.append(change)
    return [run for run in runs if run.old != run.new]


def _choose(history: History, turns: Sequence[Turn], number: int | None, choice: Choice) -> tuple[Turn, list[Change]]:
    """The turn to undo, and its changes that still stand. What the person leaves must not lead to an earlier turn."""
    for turn in reversed([turn for turn in turns if number in (None, turn.number)]):
        changes = history.changes(turn.id)
        standing = [change for change in changes if not change.undone and choice.covers(change.path)]
        if joined(standing):
            return turn, standing
        kept_nothing = not changes and any(map(choice.takes, history.left_out(turn.id)))
        if kept_nothing and (number or turn is turns[-1] or choice.only):
            return turn, []
    where = ""
    if choice.only and turns:
        where = " in " + ", ".join(name_of(path, turns[-1].root) for path in choice.only)
    if number is None:
        raise Refused(f"This agent has changed nothing{where} that could be undone.")
    raise Refused(f"Turn {number} changed nothing{where} that could be undone.")


def _plan(history: History, plan: Plan, steps: Sequence[Change]) -> Plan:
    """Carry each step over to the files as they are now."""
    by_path: dict[Path, list[Change]] = {}
    for step in steps:
        by_path.setdefault(step.path, []).append(step)
    for path, own_steps in sorted(by_path.items()):
        try:
            pairs = [(_file(history, step.old), _file(history, step.new)) for step in own_steps]
            result = current = files.read(path)
            for start, goal in pairs:
                result = files.carry_over(result, start, goal)
            if result != current:
                plan.current[path], plan.goal[path] = current, result
        except _NotKept:
            plan.not_kept.append(path)
        except Conflict as conflict:
            plan.conflicts[path] = str(conflict)
    for path in [path for path, goal in plan.goal.items() if goal is not None]:
        try:
            files.check_room(path, plan.goal)
        except Conflict as conflict:
            plan.conflicts[path] = str(conflict)
    return plan


def _file(history: History, side: Side | None) -> File | None:
    if side is None:
        return None
    content = history.content(side.id)
    if content is None:
        raise _NotKept
    return File(content, side.mode)


def _side(file: File | None) -> Side | None:
    return file.side if file else None


def _reversed(change: Change) -> Change:
    return change._replace(old=change.new, new=change.old)


def _turn_of(undo: Undo, turns: Sequence[Turn]) -> Turn:
    return next(turn for turn in turns if turn.id == undo.turn)


def _is_among(path: Path, places: Sequence[Path]) -> bool:
    return any(path.is_relative_to(place) for place in places)
