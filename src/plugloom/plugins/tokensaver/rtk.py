"""The person's own RTK program: find it, make sure that it is the right one, and ask it."""

import asyncio
import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from plugloom import save_file

INSTALL = "Install RTK from github.com/rtk-ai/rtk, or name it with rtk=PATH."
LS_NOTE = "[owners and dates left out; /bin/ls shows them]"
_REWRITTEN = (0, 3)  # they differ in RTK's guess at a verdict, which is not needed
_NO_REWRITE, _DENIED = 1, 2
_STARTER = """#!/bin/sh
# RTK with one agent's settings. plugloom's token saver wrote this.
export {settings}
case "$*" in "ls -"*l* | "ls "*" -"*l*) {rtk} "$@" && echo '{note}'; exit ;; esac
exec {rtk} "$@"
"""
_ANSWERS_KEPT = 200
_ANSWERS_LAST = 300  # seconds, after which a change to RTK's own config counts


class RtkError(Exception):
    """Why RTK cannot be used, and the remedy."""


class Answer(NamedTuple):
    rewritten: str | None = None
    refusal: str = ""
    """What a rule in the person's RTK pipeline says, if it denies the command or sends the model elsewhere."""


class Rtk:
    """RTK as one agent sees it, with that agent's own database."""

    def __init__(self, name: str, env: Mapping[str, str], database: Path) -> None:
        self._name = name
        self._settings = {"RTK_DB_PATH": str(database), "RTK_TELEMETRY_DISABLED": "1", "RTK_SUPPRESS_HOOK_WARNING": "1"}
        self.env = {name: value for name, value in env.items() if name != "RTK_REWRITE_HOST"} | self._settings
        self._checked: tuple[str, int] | None = None
        self._answers: dict[object, Answer] = {}
        self._forget_at = 0.0
        self.path = ""
        self.starter = database.with_suffix("") / "rtk"
        """What a rewritten command runs, so that RTK's settings stay out of the person's sight."""

    def which(self, program: str) -> str | None:
        """Where the agent's shell finds a program."""
        return shutil.which(program, path=self.env.get("PATH", os.defpath))

    async def check(self) -> None:
        """Raises RtkError unless the program is there and is RTK. It is run only when it is new."""
        if not (found := self.which(self._name)):
            raise RtkError(f"{self._name} was not found, so commands run as written. {INSTALL}")
        self.path = os.path.abspath(found)
        if self._checked != (version := (self.path, os.stat(found).st_mtime_ns)):
            _, summary, _ = await self._run(Path("/"), "gain", "--format", "json")
            try:
                json.loads(summary)["summary"]["total_saved"]
            except (ValueError, LookupError, TypeError):
                raise RtkError(f"{found} is broken, or another program of that name. {INSTALL}") from None
            self._checked = version
            self._write_starter()
        elif not self.starter.exists():
            self._write_starter()

    async def rewrite(self, command: str, cwd: Path) -> Answer:
        """What RTK would run instead. Agents repeat their commands, so an answer is kept for a while."""
        if time.monotonic() > self._forget_at or len(self._answers) > _ANSWERS_KEPT:
            self._answers, self._forget_at = {}, time.monotonic() + _ANSWERS_LAST
        if (key := (self._checked, cwd, command)) not in self._answers:
            self._answers[key] = await self._ask(command, cwd)
        return self._answers[key]

    async def pipe(self, name: str, text: str) -> str | None:
        """The text as one of RTK's filters leaves it. None if this RTK lacks the filter."""
        status, output, _ = await self._run(Path("/"), "pipe", "--filter", name, given=text)
        return output.rstrip() if status == 0 else None

    def _write_starter(self) -> None:
        settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in self._settings.items())
        try:
            self.starter.parent.mkdir(exist_ok=True)
            save_file(self.starter, _STARTER.format(settings=settings, rtk=shlex.quote(self.path), note=LS_NOTE))
            self.starter.chmod(0o700)
        except OSError as error:
            self._checked = None
            raise RtkError(f"{self.starter} cannot be written: {error.strerror}. Commands run as written.") from None
        if not os.access(self.starter, os.X_OK):
            self._checked = None
            raise RtkError(f"No program may run from {self.starter.parent}, so commands run as written.")

    async def _ask(self, command: str, cwd: Path) -> Answer:
        status, output, errors = await self._run(cwd, "rewrite", "--", command)
        if status in _REWRITTEN and output.strip():
            return Answer(output)
        misused = errors.lower().startswith("error")  # a bad argument has status 2 as well
        if status == _NO_REWRITE and not misused:
            return Answer()
        if status == _DENIED and not misused:
            return Answer(refusal=output.strip())  # without a message, it is a rule that the CLI applies itself
        said = f": {errors.strip().splitlines()[0][:200]}" if errors.strip() else ""
        raise RtkError(f"`rtk rewrite` failed with status {status}{said}. Commands run as written. {INSTALL}")

    async def _run(self, cwd: Path, *args: str, given: str = "") -> tuple[int, str, str]:
        try:  # not the event loop's own way, which copies the whole host for each process
            process = subprocess.Popen(
                [self.path, *args],
                cwd=cwd if cwd.is_dir() else "/",
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise RtkError(f"{self.path} does not start: {error.strerror}. {INSTALL}") from None
        try:
            output, errors = await asyncio.to_thread(process.communicate, given.encode(errors="replace"))
        except BaseException:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
        return process.returncode, output.decode(errors="replace"), errors.decode(errors="replace")
