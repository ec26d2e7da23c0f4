"""Shorten the output of shell commands: by running them through RTK, or else once the result is there."""

import asyncio
import re
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, field_validator

from plugloom import (
    Aside,
    Block,
    Capability,
    Column,
    Event,
    OwnHook,
    Partly,
    Plugin,
    Prompted,
    Replace,
    Rewrite,
    Table,
    Text,
    ToolCalled,
    ToolFinished,
    View,
    Why,
    estimate_tokens,
    query,
)
from plugloom.shell import Invocation, read_only

from . import handled, originals
from .line import MAX_CHARACTERS, Line
from .rtk import INSTALL, Answer, Rtk, RtkError
from .savings import CAVEAT, COLUMNS, READ_WHOLE, RUN_AGAIN, SHORTENED, Savings, by_command, forget_arguments
from .shorten import NOTE, SHORTEST, LeftAlone, shorten

REST = 30
"""Seconds for which a slow RTK is not asked again."""
KEEP_HISTORY = 90 * 86400
_EXPLAINED = 60
_WORDS = re.compile(r"[\w.+-]+")
_RTK_HOOK = re.compile(r"""\brtk["']? +(hook|rewrite)\b|\brtk[-_](rewrite|hook)|/rtk\.[jt]s\b""")


class TokenSaver(Plugin):
    """Shorten the output of shell commands, mostly with RTK. It adds or removes no prompt, and changes no meaning."""

    title = "Token saver"
    needs: tuple[Capability, ...] = (Capability.REWRITE,)
    wants = (Capability.REWRITE, Capability.REPLACE)
    shortest_result = SHORTEST
    result_words = ("Bash",)
    programs: frozenset[str]
    consults = ("rtk", "git")
    cli = "plugloom.plugins.tokensaver.cli:app"

    class Options(BaseModel):
        keep: list[str] = Field([], description="More commands to leave alone, such as `git diff` or `pytest -x`.")
        rewrite: list[str] = Field([], description="Commands to hand to RTK although it may change their meaning.")
        rtk: Path | None = Field(None, description="The RTK program, if it is not on the agent's PATH.")
        seconds: float = Field(1.5, gt=0, description="How long to wait for RTK before the original runs.")

        @field_validator("keep", "rewrite")
        @classmethod
        def _simple_commands(cls, patterns: list[str]) -> list[str]:
            for pattern in patterns:
                Invocation.parse(pattern)
            return patterns

    async def connected(self) -> None:
        if self.agent.can(Capability.REPLACE):  # either way of shortening will do
            self.needs = (Capability.EVENTS,)
        database = self.data_dir / f"{self.agent.id}.db"
        self._rtk = Rtk(str(self.options.rtk or "rtk"), self.agent.env, database)
        self._savings = Savings(database, self.agent.output_limit)
        self._trouble: str | None = None
        self._rests_until = 0.0
        self._reasons: dict[tuple[str, str], list[str]] = {}
        self._rewritten: set[str] = set()
        self._just_shortened: dict[str | None, str] = {}
        """For the agent and each subagent, its last call's command, if that was shortened in either way."""
        more = _WORDS.findall(" ".join(self.options.rewrite))
        self.programs = handled.PROGRAMS.union(more) if more else handled.PROGRAMS
        self._enrol()
        self.spawn(self._count())
        self.spawn(asyncio.to_thread(_tidy, self.data_dir))
        await self._ask_rtk(None, self.agent.cwd)

    def disconnected(self, why: Why) -> None:
        if why != "reloaded":
            originals.delete(self._history["files"])

    def tool_called(self, event: ToolCalled) -> Any:
        """A plain `def`, so that a command that RTK does not handle costs no trip through the event loop."""
        if (command := event.call.command) is None or not self._may_handle(command):
            return None
        if not self.agent.can(Capability.REWRITE):
            return None
        if refusal := self.agent.why_no_rewrite(event):
            return self._remember(event, [f"left alone: {refusal}"])
        line = Line(command, self.options.keep, self.options.rewrite)
        if not line.open:
            return self._remember(event, line.reasons)
        cwd = event.cwd or self.agent.cwd
        if reason := self._unsafe(event, command, cwd):
            return self._remember(event, [f"left alone: {reason}"])
        return self._rewrite(event, line, cwd)

    def tool_finished(self, event: ToolFinished) -> Any:
        command, before = event.call.command, self._just_shortened.pop(event.subagent, "")
        is_repeat = bool(before) and command == before
        if command and event.call.id in self._rewritten:
            self._rewritten.discard(event.call.id)
            self._just_shortened[event.subagent] = command
            self.spawn(self._count(is_repeat=is_repeat))
            return None
        if is_repeat or self._reads_an_original(event):
            self._book(RUN_AGAIN if is_repeat else READ_WHOLE, 0, estimate_tokens(event.text))
            return self._remember(event, ["result left alone: the model seems to want all of it"])
        if not command or event.status == "pending" or len(event.text) < SHORTEST:
            return None
        return self._shorten(event, command)

    def prompted(self, event: Prompted) -> None:
        self._just_shortened.pop(event.subagent, None)  # a run that is asked for is no second look

    def answers(self, event: type[Event]) -> bool:
        return self.agent.can(Capability.REPLACE if event is ToolFinished else Capability.REWRITE)

    def problem(self) -> str | None:
        if hook := self._rtk_hook():
            return Partly(f"RTK's own hook is installed ({hook.source}), so this arrow stands aside from rewriting.")
        if not self._trouble and (hook := self._shell_hook()):
            return Partly(f"Your hook on shell commands ({hook.source}) limits rewrites to read-only commands.")
        if self._trouble and self.agent.can(Capability.REPLACE):
            return Partly(f"{self._trouble} Test output is still shortened.")
        return self._trouble

    def explain(self, event: Event) -> Iterable[str]:
        if isinstance(event, ToolFinished):
            return self._reasons.get((event.handler, event.call.id), ())
        if not isinstance(event, ToolCalled):
            return ()
        if event.call.command is None:
            return [Aside("left alone: only shell commands are rewritten")]
        if not self._may_handle(event.call.command):
            return [Aside("left alone: RTK has no safe filter for it")]
        unknown = [Aside("this call came before the arrow, or before its last change")]
        return self._reasons.get((event.handler, event.call.id), unknown)

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View | None:
        if not arrows:
            return None
        commands = by_command([arrow._savings for arrow in arrows])[:8]
        return Column(
            Table(("agent", *COLUMNS), [(arrow.agent.name, *arrow._savings.total.cells()) for arrow in arrows]),
            Table(("command", *COLUMNS), [(name, *tally.cells()) for name, tally in commands]) if commands else None,
            Text(CAVEAT, dim=True),
        )

    @classmethod
    @query
    def histories(cls, shared: dict[str, Any]) -> list[dict[str, Any]]:
        """Each agent that has had the arrow, with its RTK database."""
        return list(shared.values())

    @property
    def _history(self) -> dict[str, Any]:
        history: dict[str, Any] = self.shared[self.agent.id]
        return history

    def _may_handle(self, command: str) -> bool:
        return not self.programs.isdisjoint(_WORDS.findall(command, 0, MAX_CHARACTERS))

    def _unsafe(self, event: ToolCalled, command: str, cwd: Path) -> str | None:
        if self._rtk_hook():
            return "RTK's own hook is installed"
        hook, background = self._shell_hook(), event.call.args.get("run_in_background")
        if (hook or background) and not read_only(command, cwd, self.agent.root):
            if hook:
                return f"your hook ({hook.source}) would see the rewritten text, and it is not on the read-only list"
            return "it runs in the background, and RTK holds the output back until the command ends"
        return self._trouble if self.now() < self._rests_until else None

    async def _rewrite(self, event: ToolCalled, line: Line, cwd: Path) -> Rewrite | Block | None:
        answer = await self._ask_rtk(line, cwd)
        if answer.refusal:
            self._remember(event, ["a rule in your RTK pipeline refuses it"])
            return Block(answer.refusal)
        rewritten = line.take(answer.rewritten, self._rtk)
        self._remember(event, [f"left alone: {self._trouble}"] if self._trouble else line.reasons)
        if rewritten == line.text:
            return None
        self._rewritten.add(event.call.id)
        return Rewrite(command=rewritten, reason="rtk " + ", ".join(dict.fromkeys(step.kind for step in line.open)))

    async def _shorten(self, event: ToolFinished, command: str) -> Replace | None:
        try:
            if refusal := self.agent.why_no_replace(event):
                raise LeftAlone(refusal)
            if not (folder := self.agent.readable_folder):
                raise LeftAlone("the model could not read the whole text without a dialog")
            shorter = await shorten(command, event.text, self._pipe, self.options.keep)
            file = originals.save(event.text, folder, self._history["files"])
        except (LeftAlone, OSError) as reason:
            self._remember(event, [f"result left alone: {reason}"])
            return None
        # In front, as a CLI states the exit code at the very end.
        text = f"{NOTE.format(file=file)}\n{shorter}"
        self._just_shortened[event.subagent] = command
        self._book(SHORTENED, estimate_tokens(event.text), estimate_tokens(text))
        return Replace(text, f"{len(event.text):,} characters to {len(text):,}")

    async def _pipe(self, name: str, text: str) -> str | None:
        if self._trouble:
            return None
        with suppress(RtkError, TimeoutError):
            async with asyncio.timeout(self.options.seconds):
                return await self._rtk.pipe(name, text)
        return None

    def _reads_an_original(self, event: ToolFinished) -> bool:
        asked = str(event.call.args)
        return "rtk recall" in asked or ("plugloom-" in asked and any(file in asked for file in self._history["files"]))

    async def _ask_rtk(self, line: Line | None, cwd: Path) -> Answer:
        """With no line, only find out whether RTK works."""
        answer, trouble = Answer(), None
        try:
            async with asyncio.timeout(self.options.seconds):
                await self._rtk.check()
                if line:
                    await asyncio.to_thread(line.look_at_files, cwd, self._rtk)
                if line and line.open:
                    answer = await self._rtk.rewrite(line.text, cwd)
        except RtkError as error:
            trouble = str(error)
        except TimeoutError:
            trouble = f"RTK gave no answer in {self.options.seconds:g} s, so commands run as written. {INSTALL}"
            self._rests_until = self.now() + REST if line else 0
        if trouble and trouble != self._trouble:
            self.record("trouble", trouble)
        self._trouble = trouble
        return answer

    def _book(self, name: str, without: int, shown: int) -> None:
        """What RTK's history does not hold."""
        self._savings.book(name, 1, without, shown)
        self._history["booked"][name] = astuple(self._savings.by_command[name])

    async def _count(self, *, is_repeat: bool = False) -> None:
        with suppress(sqlite3.Error):  # busy or damaged; `plugloom tokensaver stats` says which
            rows = await asyncio.to_thread(self._savings.new_rows)
            before = self._savings.total.without
            self._savings.count(rows)
            if is_repeat:  # this run saved nothing, and what it showed is a cost
                self._book(RUN_AGAIN, 0, self._savings.total.without - before)
            await asyncio.to_thread(forget_arguments, self._savings.database)

    def _remember(self, event: ToolCalled | ToolFinished, reasons: list[str]) -> None:
        self._reasons[event.handler, event.call.id] = reasons
        if len(self._reasons) > _EXPLAINED:
            del self._reasons[oldest := next(iter(self._reasons))]
            self._rewritten.discard(oldest[1])

    def _enrol(self) -> None:
        """Let `stats` find this agent's history after it has ended, and delete those that have grown old."""
        history = {"name": self.agent.name, "database": str(self._savings.database), "limit": self._savings.limit}
        earlier = {"booked": {}, "files": []} | self.shared.get(self.agent.id, {})
        self.shared[self.agent.id] = earlier | history | {"time": self.now()}
        for name, numbers in self._history["booked"].items():
            self._savings.book(name, *numbers)
        running = {agent.id for agent in self.agents}
        for name in self.shared.keys() - running:  # it may have ended while no host ran
            originals.delete(self.shared[name].get("files", []))
            if self.shared[name]["time"] >= self.now() - KEEP_HISTORY:
                continue
            del self.shared[name]
            for file in self.data_dir.glob(f"{name}.db*"):
                file.unlink(missing_ok=True)
            shutil.rmtree(self.data_dir / name, ignore_errors=True)

    def _rtk_hook(self) -> OwnHook | None:
        return next((hook for hook in self.agent.own_hooks() if _RTK_HOOK.search(hook.command)), None)

    def _shell_hook(self) -> OwnHook | None:
        return next((hook for hook in self.agent.own_hooks() if hook.sees_shell), None)


def _tidy(folder: Path) -> None:
    """Take the arguments out of the histories that have grown unwatched, such as those of an earlier release."""
    mark = folder / "tidied"
    with suppress(OSError):
        since = mark.stat().st_mtime if mark.exists() else 0
        grown = {folder / f"{file.stem}.db" for file in folder.glob("*.db*") if file.stat().st_mtime >= since}
        mark.touch()
        for database in grown:
            try:
                forget_arguments(database)
            except sqlite3.Error:
                database.touch()  # so that it is tried again
