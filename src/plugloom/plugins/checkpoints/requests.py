"""What the person asks of the history: to see it, to undo and to redo. Everything here blocks."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from plugloom import Facts, Refused, suggest

from . import files
from .diffs import FileDiff, diffs_of, name_of
from .history import Change, History, Turn, opened
from .plans import Choice, Plan, joined, plan_redo, plan_undo


class TurnReply(BaseModel):
    turn: int
    prompt: str
    time: float
    undone: bool
    """All of its changes have been taken back."""
    commits: bool
    """The repository went to another commit during it."""
    files: list[FileDiff]
    """Without their patches."""
    left_out: list[str]


class DiffReply(BaseModel):
    agent: str
    turns: list[TurnReply]
    files: list[FileDiff]
    can_redo: bool


class Obstacle(BaseModel):
    path: str
    reason: str
    doubt: bool
    """Its author is in doubt. Otherwise it is a conflict."""


class PlanReply(BaseModel):
    agent: str
    agent_id: str
    root: str
    turn: int
    prompt: str
    files: list[FileDiff]
    """What would be written, or was."""
    obstacles: list[Obstacle]
    """With any, nothing is written."""
    notes: list[str]
    token: str
    """Send it back as `confirm` to have exactly this plan carried out."""
    done: bool = False


def diff(folder: Path, agents: Sequence[Facts], name: str, number: int | None, paths: Sequence[Path] = ()) -> DiffReply:
    with opened(folder) as history:
        agent, turns = _find(history, agents, name)
        chosen = [turn for turn in turns if number in (None, turn.number)]
        if number is not None and not chosen:
            numbers = ", ".join(str(turn.number) for turn in turns[-20:]) or "none"
            raise Refused(f"Turn {number} changed no file. Those that did: {numbers}.")
        choice = Choice(only=paths)
        can_redo = history.last_undo(turns) is not None
        reply = DiffReply(agent=agent.name if agent else name, turns=[], files=[], can_redo=can_redo)
        shown = []
        for turn in chosen:
            changes = [change for change in history.changes(turn.id) if choice.covers(change.path)]
            if changes or not paths:
                reply.turns.append(_turn_reply(history, turn, changes))
            shown += [change for change in changes if number or not change.undone]
        if chosen:
            reply.files = diffs_of(_by_path(shown), chosen[-1].root, history.content)
        return reply


def undo(
    folder: Path, agents: Sequence[Facts], name: str, number: int | None, choice: Choice, confirm: str | None
) -> tuple[PlanReply, Plan]:
    with opened(folder) as history:
        plan = plan_undo(history, _turns_at_rest(history, agents, name), number, choice)
        reply = _plan_reply(plan)
        if not _is_confirmed(reply, confirm):
            return reply, plan
        for file in plan.versions():
            history.keep(file.side.id, file.content)
        if plan.undo:  # it was cut short
            begun = plan.undo.id
        else:
            begun = history.begin_undo(plan.turn.id, plan.taken_back, plan.writes(), time.time())
    _write(plan, reply)  # only now, when what it replaces is safe
    with opened(folder) as history:
        history.finish_undo(begun)
    return reply, plan


def redo(folder: Path, agents: Sequence[Facts], name: str, confirm: str | None) -> tuple[PlanReply, Plan]:
    with opened(folder) as history:
        plan = plan_redo(history, _turns_at_rest(history, agents, name))
        reply = _plan_reply(plan)
        if plan.undo and _is_confirmed(reply, confirm):
            _write(plan, reply)
            history.forget_undo(plan.undo.id)
    return reply, plan


def _find(history: History, agents: Sequence[Facts], name: str) -> tuple[Facts | None, list[Turn]]:
    """The history outlives the board, so it may know an agent that has been cleared."""
    named = [agent for agent in agents if name in (agent.id, agent.name)]
    if agent := max(named, key=lambda one: (one.status != "ended", one.started), default=None):
        return agent, history.turns(agent.id, agent.session)
    if agent_id := history.agent_named(name):
        return None, history.turns(agent_id, "")
    raise Refused(f"No agent is named {name!r}. {suggest(name, {one.name for one in agents})}")


def _turns_at_rest(history: History, agents: Sequence[Facts], name: str) -> list[Turn]:
    agent, turns = _find(history, agents, name)
    if agent and agent.status in ("working", "waiting"):
        raise Refused(f"{agent.name} is in the middle of a turn. Let it end, or interrupt it, and try again.")
    return turns


def _is_confirmed(reply: PlanReply, confirm: str | None) -> bool:
    if confirm is None or reply.obstacles:
        return False
    if confirm != reply.token:
        raise Refused("The files have changed since this was shown, so nothing was written. Look again.")
    return True


def _write(plan: Plan, reply: PlanReply) -> None:
    try:
        files.write_all(plan.goal, plan.turn.root)
    except OSError as error:
        way_on = "Mend that and ask again, and the rest will be written."
        raise Refused(f"{error.filename} cannot be written: {error.strerror}. {way_on}") from None
    reply.done = True


def _by_path(changes: Sequence[Change]) -> list[Change]:
    return sorted(joined(changes), key=lambda change: change.path)


def _turn_reply(history: History, turn: Turn, changes: Sequence[Change]) -> TurnReply:
    diffs = diffs_of(_by_path(changes), turn.root, history.content)
    return TurnReply(
        turn=turn.number,
        prompt=turn.prompt,
        time=turn.time,
        undone=bool(changes) and all(change.undone for change in changes),
        commits=turn.head_moved,
        files=[one.model_copy(update={"patch": ""}) for one in diffs],
        left_out=[name_of(path, turn.root) for path in history.left_out(turn.id)],
    )


def _plan_reply(plan: Plan) -> PlanReply:
    turn, root = plan.turn, plan.turn.root
    contents = {file.side.id: file.content for file in plan.versions()}
    conflicts = [Obstacle(path=name_of(path, root), reason=why, doubt=False) for path, why in plan.conflicts.items()]
    doubts = [
        Obstacle(path=name_of(path, root), reason=f"may have been changed by {who}", doubt=True)
        for path, who in plan.doubts.items()
    ]
    return PlanReply(
        agent=turn.agent,
        agent_id=turn.agent_id,
        root=os.fsencode(root).decode(errors="replace"),
        turn=turn.number,
        prompt=turn.prompt,
        files=diffs_of(plan.writes(), root, contents.get),
        obstacles=conflicts + doubts,
        notes=_notes(plan),
        token=plan.token(),
    )


def _notes(plan: Plan) -> list[str]:
    notes = []
    if plan.undo and not plan.undo.finished:
        notes.append("The last undo was cut short, and this is about the files that it set out to write.")
    if plan.turn.head_moved:
        notes.append("The turn made a commit, or went to another. Commits and branches stay: only files are changed.")
    if plan.turn.goes_on:
        notes.append("The turn started a command in the background. What that wrote after the turn had ended stays.")
    for path in plan.unmatched:
        notes.append(f"The turn changed nothing in {name_of(path, plan.turn.root)}, so leaving it makes no difference.")
    if plan.not_kept:
        names = ", ".join(name_of(path, plan.turn.root) for path in plan.not_kept[:20])
        more = f" and {len(plan.not_kept) - 20} more" if len(plan.not_kept) > 20 else ""
        why = "ignored, over 10 MB, in a submodule or outside the worktree"
        notes.append(f"Not kept ({why}), so not taken back: {names}{more}.")
    return notes
