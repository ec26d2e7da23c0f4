"""The card: it records its agent's changes, warns of collisions, and serves the person's requests."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field

from plugloom import (
    Capability,
    Event,
    Facts,
    FileChange,
    FilesChanged,
    FileVersion,
    Plugin,
    Prompted,
    Tell,
    action,
    excerpt,
    one_line,
    query,
)

from . import requests
from .diffs import name_of
from .history import Change, History, Side, Turn, opened
from .plans import Choice, Plan
from .requests import DiffReply, PlanReply

_MOST_NAMED = 30
_OWN_WRITES_SECONDS = 60

Record = Callable[[str, str, str], None]


class Checkpoints(Plugin):
    """Keep what the agent changes on disk, so that `plugloom diff` shows it and `plugloom undo` takes it back."""

    title = "Checkpoints"
    needs = (Capability.FILES,)
    deadline = 120

    class Options(BaseModel):
        days: float = Field(
            14, gt=0, description="How long a turn's changes are kept.", json_schema_extra={"person_only": True}
        )
        megabytes: int = Field(
            1000,
            gt=0,
            description="The most that all agents' checkpoints may take.",
            json_schema_extra={"person_only": True},
        )

    options: Options

    def connected(self) -> None:
        self._written: dict[Path, tuple[bytes | None, float]] = {}
        """What an undo has just written, which is nobody's change."""
        self._pass_news_on()

    def answers(self, event: type[Event]) -> bool:
        return any(other != self.agent and other.root == self.agent.root for other in self.agents)

    async def prompted(self, event: Prompted) -> None:
        if event.subagent is None and self.state.get("turn") != self.agent.turn:
            self.state.update(turn=self.agent.turn, prompt=one_line(excerpt(event.text, 200), 200))
        self._pass_news_on()

    async def files_changed(self, event: FilesChanged) -> Tell | None:
        if event.by == "other agent":
            return None
        agent = self.agent
        prompt = self.state.get("prompt", "") if self.state.get("turn") == agent.turn else ""
        turn = Turn(agent.id, agent.name, agent.session, agent.root.resolve(), agent.turn, prompt, self.now())
        others = await asyncio.to_thread(self._store, event, turn._replace(head_moved=event.head_moved))
        running = {other.id: other.name for other in self.agents}
        shared = {path: [running[one] for one in ids if one in running] for path, ids in others.items()}
        return self._warn({name_of(path, turn.root): names for path, names in shared.items() if names})

    @classmethod
    @query
    def diff(
        cls, data_dir: Path, agents: Sequence[Facts], agent: str, turn: int | None = None, paths: Sequence[Path] = ()
    ) -> DiffReply:
        """All that an agent has changed, or one turn. With `paths`, only in those."""
        return requests.diff(data_dir, agents, agent, turn, paths)

    @classmethod
    @action
    async def undo(
        cls,
        data_dir: Path,
        agents: Sequence[Facts],
        arrows: Sequence[Self],
        shared: dict[str, Any],
        record: Record,
        agent: str,
        turn: int | None = None,
        paths: Sequence[Path] = (),
        leave: Sequence[Path] = (),
        also: Sequence[Path] = (),
        mine: Sequence[Path] = (),
        confirm: str | None = None,
    ) -> PlanReply:
        """What undoing a turn would write. With that plan's token as `confirm`, it is written."""
        choice = Choice(paths, leave, also, mine)
        reply, plan = await asyncio.to_thread(requests.undo, data_dir, agents, agent, turn, choice, confirm)
        if reply.done:
            cls._announce("undo", reply, plan, arrows, shared, record)
        return reply

    @classmethod
    @action
    async def redo(
        cls,
        data_dir: Path,
        agents: Sequence[Facts],
        arrows: Sequence[Self],
        shared: dict[str, Any],
        record: Record,
        agent: str,
        confirm: str | None = None,
    ) -> PlanReply:
        """As `undo`, for taking back the last undo."""
        reply, plan = await asyncio.to_thread(requests.redo, data_dir, agents, agent, confirm)
        if reply.done:
            cls._announce("redo", reply, plan, arrows, shared, record)
        return reply

    @classmethod
    def _announce(
        cls, kind: str, reply: PlanReply, plan: Plan, arrows: Sequence[Self], shared: dict[str, Any], record: Record
    ) -> None:
        if not reply.files:
            return
        names = _some([file.path for file in reply.files])
        record(reply.agent_id, kind, f"turn {reply.turn}: {names}")
        what = "undid your changes" if kind == "undo" else "brought back your changes, which had been undone,"
        request = f" (the request was: “{one_line(reply.prompt, 80)}”)" if reply.prompt else ""
        text = f"The user {what} to {names}{request}. Read these files again before you rely on them."
        # By conversation, so that it also reaches an agent that is resumed later.
        news = shared.setdefault("news", {})
        news.setdefault(plan.turn.session or plan.turn.agent_id, []).append(text)
        for old in list(news)[:-100]:
            del news[old]
        for arrow in arrows:
            arrow._written = {path: (file and file.content, arrow.now()) for path, file in plan.goal.items()}
            arrow._pass_news_on()

    def _pass_news_on(self) -> None:
        for key in (self.agent.id, self.agent.session):
            for text in self.shared.get("news", {}).pop(key, ()):
                self.agent.tell_next(text, "what was undone")

    def _store(self, event: FilesChanged, turn: Turn) -> dict[Path, list[str]]:
        """Returns the other agents that have uncommitted work in each file that this one has changed."""
        is_ours = event.by == "self" or turn.agent in event.suspects
        changes = [change for change in event.changes if not self._is_from_an_undo(change)]
        doubt = _who_else(event, turn.agent)
        others = {}
        with opened(self.data_dir) as history:
            author = turn.agent_id if event.by == "self" else None
            for change in changes:
                found = history.others_at_work_on(change.path, author, was_committed=change.was_committed)
                if author:
                    others[change.path] = found
            if is_ours and (changes or event.left_out):
                turn_id = history.begin_turn(turn)
                history.add_left_out(turn_id, event.left_out)
                for change in changes:
                    _add(history, turn_id, change, doubt)
                history.prune(self.now() - self.options.days * 86400, self.options.megabytes << 20)
            if event.goes_on:
                history.note_background(turn)
        return others

    def _is_from_an_undo(self, change: FileChange) -> bool:
        if change.path not in self._written:
            return False
        content, when = self._written.pop(change.path)
        return self.now() - when < _OWN_WRITES_SECONDS and content == (change.new and change.new.read())

    def _warn(self, shared: dict[str, list[str]]) -> Tell | None:
        """Once for each file and agent in a turn."""
        turn, warned = self.state.get("warned", (0, []))
        if turn != self.agent.turn:
            warned = []
        pairs = [[path, name] for path, names in shared.items() for name in names if [path, name] not in warned]
        if not pairs:
            return None
        self.state["warned"] = [self.agent.turn, (warned + pairs)[-200:]]
        paths, names = (_some(list(dict.fromkeys(column))) for column in zip(*pairs, strict=True))
        self.agent.toast(f"{names} has uncommitted work in {paths} too.")
        text = (
            f"Another agent ({names}) has uncommitted work in {paths}, which you have just changed. Keep its changes."
        )
        return Tell(text, f"{names} has uncommitted work in {paths}")


def _who_else(event: FilesChanged, agent: str) -> str:
    """Empty unless the author is in doubt."""
    if not event.suspects:
        return ""
    others = [name for name in event.suspects if name != agent]
    return " or ".join([*others, "you"])


def _add(history: History, turn: int, change: FileChange, doubt: str) -> None:
    old, new = _kept(history, change.old), _kept(history, change.new)
    if change.old_path:
        history.add(turn, Change(change.old_path, old, None, doubt))
        old = None
    history.add(turn, Change(change.path, old, new, doubt))


def _kept(history: History, version: FileVersion | None) -> Side | None:
    if version is None:
        return None
    if not history.has(version.id) and (content := version.read()) is not None:
        history.keep(version.id, content)
    return Side(version.id, version.mode)


def _some(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMED:
        return ", ".join(names)
    return f"{', '.join(names[:_MOST_NAMED])} and {len(names) - _MOST_NAMED} more"
