"""Run shell commands through RTK, which shortens their output. Core keeps permissions as they were."""

import asyncio
import re
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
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
    Rewrite,
    Table,
    Text,
    ToolCalled,
    ToolFinished,
    View,
    query,
)
from plugloom.shell import Invocation, read_only

from . import handled
from .line import MAX_CHARACTERS, Line
from .rtk import INSTALL, Answer, Rtk, RtkError
from .savings import CAVEAT, COLUMNS, Savings, by_command, forget_arguments

REST = 30
"""Seconds for which a slow RTK is not asked again."""
KEEP_HISTORY = 90 * 86400
_EXPLAINED = 30
_WORDS = re.compile(r"[\w.+-]+")
_RTK_HOOK = re.compile(r"""\brtk["']? +(hook|rewrite)\b|\brtk[-_](rewrite|hook)|/rtk\.[jt]s\b""")


class TokenSaver(Plugin):
    """Shorten the output of shell commands with RTK. It adds no prompt, removes none, and changes no meaning."""

    title = "Token saver"
    needs = (Capability.REWRITE,)
    programs: frozenset[str]
    consults = ("rtk", "git", "grep", "rg")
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
        database = self.data_dir / f"{self.agent.id}.db"
        self._rtk = Rtk(str(self.options.rtk or "rtk"), self.agent.env, database)
        self._savings = Savings(database, self.agent.output_limit)
        self._trouble: str | None = None
        self._rests_until = 0.0
        self._reasons: dict[str, list[str]] = {}
        self._unrecorded: set[str] = set()
        more = _WORDS.findall(" ".join(self.options.rewrite))
        self.programs = handled.PROGRAMS.union(more) if more else handled.PROGRAMS
        self._enrol()
        self.spawn(self._count())
        self.spawn(asyncio.to_thread(_tidy, self.data_dir))
        await self._ask_rtk(None, self.agent.cwd)

    def tool_called(self, event: ToolCalled) -> Any:
        """A plain `def`, so that a command that RTK does not handle costs no trip through the event loop."""
        if (command := event.call.command) is None or not self._may_handle(command):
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

    def tool_finished(self, event: ToolFinished) -> None:
        if event.call.id in self._unrecorded:
            self._unrecorded.discard(event.call.id)
            self.spawn(self._count())

    def problem(self) -> str | None:
        if hook := self._rtk_hook():
            return Partly(f"RTK's own hook is installed ({hook.source}), so this arrow stands aside.")
        if not self._trouble and (hook := self._shell_hook()):
            return Partly(f"Your hook on shell commands ({hook.source}) limits rewrites to read-only commands.")
        return self._trouble

    def explain(self, event: Event) -> Iterable[str]:
        if not isinstance(event, ToolCalled):
            return ()
        if event.call.command is None:
            return [Aside("left alone: only shell commands are rewritten")]
        if not self._may_handle(event.call.command):
            return [Aside("left alone: RTK has no filter for it")]
        return self._reasons.get(event.call.id, [Aside("this call came before the arrow, or before its last change")])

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
        self._unrecorded.add(event.call.id)
        return Rewrite(command=rewritten, reason="rtk " + ", ".join(dict.fromkeys(step.kind for step in line.open)))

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

    async def _count(self) -> None:
        with suppress(sqlite3.Error):  # busy or damaged; `plugloom tokensaver stats` says which
            self._savings.count(await asyncio.to_thread(self._savings.new_rows))
            await asyncio.to_thread(forget_arguments, self._savings.database)

    def _remember(self, event: ToolCalled, reasons: list[str]) -> None:
        self._reasons[event.call.id] = reasons
        if len(self._reasons) > _EXPLAINED:
            del self._reasons[oldest := next(iter(self._reasons))]
            self._unrecorded.discard(oldest)

    def _enrol(self) -> None:
        """Let `stats` find this agent's history after it has ended, and delete those that have grown old."""
        history = {"name": self.agent.name, "database": str(self._savings.database), "limit": self._savings.limit}
        self.shared[self.agent.id] = history | {"time": self.now()}
        for name in [name for name, old in self.shared.items() if old["time"] < self.now() - KEEP_HISTORY]:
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
