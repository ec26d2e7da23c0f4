"""Take snapshots around agents' calls, and send what they find as `FilesChanged`."""

import asyncio
import hashlib
import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from plugloom.model.capabilities import LIVE, Support
from plugloom.model.changes import FileChange
from plugloom.model.decide import Decision
from plugloom.model.errors import Refused
from plugloom.model.events import (
    Author,
    Ended,
    Event,
    FilesChanged,
    PermissionAsked,
    SubagentEnded,
    ToolCall,
    ToolCalled,
    ToolFinished,
    TurnEnded,
)
from plugloom.model.writing import writes_nothing
from plugloom.runtime import guard, pipeline
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.files import Files

from .authors import Writer, writer_for
from .worktree import Batch, Worktree

LONGEST_WAIT = guard.LOAD_DEADLINE
"""Seconds for which a call waits for its snapshot. After that it runs, and what it changes is in doubt."""
DIALOG_PAUSE = guard.DEADLINE
"""Seconds between two looks while a dialog is open, and more in a large worktree."""
RETRY = 60.0
"""Seconds before a worktree that cannot be followed gets another try."""


@dataclass
class _Look:
    """A snapshot that has been asked for, and the calls that begin or end with it."""

    opening: Writer | None
    closing: Collection[Writer]
    task: asyncio.Task[None] = field(init=False)
    handed_out: asyncio.Future[None] = field(default_factory=asyncio.Future)
    """It is stored, and the plugins have been given its changes, but may still be at work on them."""


@dataclass
class _Followed:
    worktree: Worktree
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    """One snapshot at a time, in the order asked for."""
    delivery: asyncio.Lock = field(default_factory=asyncio.Lock)
    is_open: bool = False
    trouble: str = ""
    troubled_at: float = 0
    unseen: set[str] = field(default_factory=set)
    """Agents that may have written since the last snapshot, in calls that nobody followed."""
    newest: "_Look | None" = None
    """The last in the queue, until it is done."""


class Worktrees(Files):
    def __init__(self, board: Board, state_dir: Path) -> None:
        self._board, self._state_dir = board, state_dir.resolve()
        self._followed: dict[Path, _Followed] = {}
        self._roots: dict[Agent, Path] = {}
        """The agents that have an arrow which needs snapshots."""
        self._closed = False

    def rewire(self, agent: Agent) -> None:
        root = Path(os.path.realpath(agent.root)) if agent.follows_files else None
        if self._closed or root == self._roots.get(agent):
            return
        if earlier := self._roots.pop(agent, None):
            self._board.start(self._release(earlier, agent))
        agent.files = LIVE
        if root is not None:
            self._roots[agent] = root
            if root not in self._followed:
                self._followed[root] = _Followed(Worktree(root, self._folder(root), self._state_dir))
            if agent.in_turn:
                self._followed[root].unseen.add(agent.id)
            self._start_look(agent)

    async def before(self, agent: Agent, event: Event, *, waiting: bool) -> None:
        if isinstance(event, ToolCalled | ToolFinished) and writes_nothing(event.call):
            return
        if isinstance(event, ToolCalled):
            self.rewire(agent)  # a plugin may have begun to follow files a moment ago
        if agent not in self._roots:
            self._note_unseen(agent, event)
        elif isinstance(event, ToolCalled):
            await self._open_call(agent, event, waiting)
        elif isinstance(event, ToolFinished):
            await self._close_call(agent, event, waiting)
        elif isinstance(event, TurnEnded | SubagentEnded | Ended):
            await self._close_all(agent, event)

    def after(self, agent: Agent, event: Event, decision: Decision) -> None:
        if agent not in self._roots or not isinstance(event, ToolCalled | PermissionAsked):
            return
        for writer in self._writers(agent):
            is_meant = writer.call == event.call.id or (not event.call.id and writer.subagent == event.subagent)
            if writer.has_returned or not is_meant:
                continue
            if decision.block is not None:
                self._close_unrun(agent, writer)
            elif isinstance(event, PermissionAsked) and not decision.approve:
                writer.had_dialog = writer.may_be_waiting = True
                self._board.start(self._keep_up_during_dialog(agent, writer, event.dialog))

    def drop_leftovers(self) -> None:
        """Delete the snapshots of worktrees in which no agent runs any more."""
        needed = {self._folder(root) for root in self._followed}
        for folder in set(self._state_dir.glob("snapshots/*")) - needed:
            shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        """The host is ending. The snapshots stay for the next one."""
        self._closed = True

    async def _open_call(self, agent: Agent, event: ToolCalled, waiting: bool) -> None:
        cwd = event.cwd or agent.cwd
        writer = await asyncio.to_thread(writer_for, agent.id, event.call, event.subagent, cwd, time.time())
        if agent not in self._roots:
            return
        followed = self._followed[self._roots[agent]]
        if not waiting:
            followed.unseen.add(agent.id)
        newest = followed.newest
        if waiting and newest and newest.closing and not newest.opening:
            # The call begins when that one is done, so it is as fresh as a snapshot of its own would be.
            newest.opening, look = writer, newest
        else:
            look = self._start_look(agent, opening=writer)
        is_judged = any(ToolCalled in arrow.awaited() for arrow in agent.arrows.values())  # perhaps by those changes
        if not await _wait(look, for_plugins=is_judged) and writer not in followed.worktree.writers:
            writer.is_unsure = True
        writer.began = time.time()

    async def _close_call(self, agent: Agent, event: ToolFinished, waiting: bool) -> None:
        closing = [one for one in self._writers(agent) if one.call == event.call.id and not one.has_returned]
        if not closing:  # it began while the host or the arrow was away
            self._followed[self._roots[agent]].unseen.add(agent.id)
        elif event.status == "error" and event.call.edits and not event.call.parts:
            self._close_unrun(agent, closing[0])
            return
        for writer in closing:
            writer.goes_on |= event.status == "pending"
        look = self._start_look(agent, closing=closing)
        if waiting and any(FilesChanged in arrow.awaited() for arrow in agent.arrows.values()):
            await _wait(look)  # so that an answer goes with this result

    async def _close_all(self, agent: Agent, end: Event) -> None:
        if any(one.goes_on and one.has_ended for one in self._followed[self._roots[agent]].worktree.writers):
            await _wait(self._start_look(agent))  # after which what is left of that call is on the list
            if agent not in self._roots:
                return
        unfinished = [one for one in self._writers(agent) if isinstance(end, Ended) or one.subagent == end.subagent]
        for writer in unfinished:
            writer.is_unsure |= writer.had_dialog  # the person may have said no, and made the edit by hand
            writer.goes_on = False
        await _wait(self._start_look(agent, closing=unfinished))

    async def _keep_up_during_dialog(self, agent: Agent, writer: Writer, dialog: str) -> None:
        """The person may go on editing while a call waits for them, and the call may then destroy that.

        A link that names a dialog says when it closes. Any other may be open until the call has ended.
        """
        if agent not in self._roots:
            return
        followed = self._followed[self._roots[agent]]
        worktree, pause = followed.worktree, DIALOG_PAUSE
        with suppress(Refused, OSError):  # the next snapshot will meet the same trouble, and report it
            while followed.is_open:
                await asyncio.sleep(pause)
                async with followed.queue:
                    if writer.has_ended or not (followed.is_open and writer in worktree.writers):
                        return
                    if dialog and not agent.dialogs.named(dialog):
                        writer.may_be_waiting = False
                        return
                    unseen = followed.unseen | self._unfollowed_at_work(worktree.root)
                    began = time.monotonic()
                    # Had the call begun before the last peek, a named dialog would be known to be closed by now.
                    batches = await asyncio.to_thread(worktree.peek, unseen, writer if dialog else None)
                pause = max(DIALOG_PAUSE, 10 * (time.monotonic() - began))
                await self._deliver_all(followed, batches)

    def _close_unrun(self, agent: Agent, writer: Writer) -> None:
        writer.named, writer.writes_only_named, writer.goes_on = {}, True, False
        self._start_look(agent, closing=[writer])

    def _note_unseen(self, agent: Agent, event: Event) -> None:
        if not (self._followed and isinstance(event, ToolCalled | ToolFinished)):
            return
        if followed := self._followed.get(Path(os.path.realpath(agent.root))):
            followed.unseen.add(agent.id)

    def _writers(self, agent: Agent) -> list[Writer]:
        writers = self._followed[self._roots[agent]].worktree.writers
        return [writer for writer in writers if writer.agent == agent.id and not writer.has_ended]

    def _start_look(self, agent: Agent, *, opening: Writer | None = None, closing: Collection[Writer] = ()) -> _Look:
        for writer in closing:
            writer.has_ended = True
        followed = self._followed[self._roots[agent]]
        followed.newest = look = _Look(opening, closing)
        look.task = self._board.start(self._look(followed, look))
        return look

    async def _look(self, followed: _Followed, look: _Look) -> None:
        if followed.trouble and time.monotonic() - followed.troubled_at < RETRY:
            followed.newest = None
            self._report_support(followed)
            return
        worktree, batches = followed.worktree, []
        async with followed.queue:
            try:
                if not followed.is_open:
                    batches += await asyncio.to_thread(worktree.open)
                    followed.is_open, followed.trouble = True, ""
                unseen, followed.unseen = followed.unseen | self._unfollowed_at_work(worktree.root), set()
                batches += await asyncio.to_thread(worktree.look, unseen, opening=look.opening, closing=look.closing)
                if followed.newest is look:
                    followed.newest = None
                worktree.save_calls(look.opening)  # it may have joined meanwhile
            except (Refused, OSError) as error:
                followed.is_open, followed.trouble, followed.troubled_at = False, str(error), time.monotonic()
                followed.newest = None
                await asyncio.to_thread(worktree.remove)
            self._report_support(followed)
        await self._deliver_all(followed, batches, look)

    async def _deliver_all(self, followed: _Followed, batches: list[Batch], look: _Look | None = None) -> None:
        async with followed.delivery:  # apart from the queue, so that a slow plugin holds up no snapshot
            for batch in batches:
                if look and batch is batches[-1]:
                    look.handed_out.set_result(None)
                await self._deliver(followed.worktree, batch)
        if batches:
            self._board.start(self._mark_delivered(followed, batches))

    async def _deliver(self, worktree: Worktree, batch: Batch) -> None:
        changes = worktree.changes(batch)
        agents = [agent for agent, root in self._roots.items() if root == worktree.root]
        await asyncio.gather(*(pipeline.handle(self._board, one, self._event(one, batch, changes)) for one in agents))

    async def _mark_delivered(self, followed: _Followed, batches: list[Batch]) -> None:
        async with followed.queue:
            if followed.is_open:
                with suppress(Refused):
                    await asyncio.to_thread(followed.worktree.delivered, batches)

    def _event(self, reader: Agent, batch: Batch, changes: tuple[FileChange, ...]) -> FilesChanged:
        suspects, is_sure = batch.author
        names = tuple(self._board.agents[one].name for one in suspects if one in self._board.agents)
        by: Author = "unknown"
        if is_sure and not suspects:
            by = "person"
        elif is_sure:
            by = "self" if reader.id in suspects else "other agent"
        writers = [writer for writer in batch.writers if writer.agent in suspects]
        subagents = {writer.subagent for writer in writers if writer.agent == reader.id}
        subagent = subagents.pop() if len(subagents) == 1 else None
        return FilesChanged(
            changes,
            by,
            author=names[0] if is_sure and names else None,
            suspects=() if is_sure else names,
            calls=tuple(map(self._call_of, writers)),
            head_moved=batch.head_moved,
            left_out=tuple(map(Path, dict.fromkeys(batch.left_out))),
            goes_on=batch.goes_on,
            subagent=subagent,
        )

    def _call_of(self, writer: Writer) -> ToolCall:
        agent = self._board.agents.get(writer.agent)
        call = agent.find_call(writer.call) if agent else None
        return call.called.call if call and call.called else ToolCall(writer.tool, id=writer.call)

    def _unfollowed_at_work(self, root: Path) -> set[str]:
        others = [agent for agent in self._board.agents.values() if agent not in self._roots]
        return {one.id for one in others if one.status == "working" and os.path.realpath(one.root) == str(root)}

    def _report_support(self, followed: _Followed) -> None:
        snapshot = followed.worktree.snapshot
        inner = [*snapshot.submodules, *snapshot.repositories] if snapshot else []
        support = LIVE
        if followed.trouble:
            support = Support("no", followed.trouble)
        elif inner:
            support = Support("partly", f"Changes in the repositories inside this one are left out: {_some(inner)}.")
        for agent, root in list(self._roots.items()):
            if root == followed.worktree.root and agent.files != support:
                agent.files = support
                self._board.rewire(agent)

    async def _release(self, root: Path, agent: Agent) -> None:
        """An agent has left a worktree. When the last has, its snapshots go."""
        if (followed := self._followed.get(root)) is None:
            return
        async with followed.queue:
            if self._roots.get(agent) != root:
                worktree = followed.worktree
                worktree.writers = [writer for writer in worktree.writers if writer.agent != agent.id]
            if root not in self._roots.values() and self._followed.get(root) is followed:
                del self._followed[root]
                followed.is_open = False
                followed.worktree.remove()

    def _folder(self, root: Path) -> Path:
        return self._state_dir / "snapshots" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


async def _wait(look: _Look, *, for_plugins: bool = True) -> bool:
    """Whether it was done in time. It goes on in any case."""
    enough = [look.task] if for_plugins else [look.task, look.handed_out]
    done, _ = await asyncio.wait(enough, timeout=LONGEST_WAIT, return_when=asyncio.FIRST_COMPLETED)
    return bool(done)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
