"""Follow one conversation, and trip on what the person did not ask for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from plugloom import ToolFinished, mask_secrets, one_line
from plugloom.shell import parse

from ..note import Note
from . import commands, edits, words
from .findings import finding

_LEAVE_LASTS = 5
"""Prompts for which "skip that test" holds."""
_REMEMBERED = 300


@dataclass
class Tripwires:
    """Its fields are JSON data, to be saved with the arrow."""

    prompts: int = 0
    allowed: dict[str, int | None] = field(default_factory=dict)
    """What the person has asked for, and up to which prompt that holds. None is for good."""
    tripped: list[str] = field(default_factory=list)
    """Since the last prompt. Ten skipped tests make one note."""
    made: list[str] = field(default_factory=list)
    """The names of tests and of test files that the agent wrote."""
    failed_run: str = ""
    """The last test run, if it failed."""
    checker_failing: bool = False
    last_answer: str = ""

    def prompted(self, text: str) -> None:
        self.prompts += 1
        for wire, allowed, standing in words.asked_for(text, self.last_answer):
            if not allowed:
                self.allowed.pop(wire, None)
            elif self.allowed.get(wire, 0) is not None:
                self.allowed[wire] = None if standing else self.prompts + _LEAVE_LASTS
        self.tripped, self.failed_run, self.checker_failing, self.last_answer = [], "", False, ""

    def tool_finished(self, event: ToolFinished) -> list[Note]:
        if (line := event.call.command) is not None and commands.may_matter(line):
            notes = self._ran(line, event)
        elif line is None and event.call.edits:
            notes = self._edited(event)
        else:
            return []
        return [note for note in notes if note and self._counts(note)]

    def turn_ended(self, answer: str) -> list[Note]:
        ending = mask_secrets(answer[-4000:])[-400:]
        self.last_answer = ending if "?" in ending or "？" in ending else ""
        if not self.failed_run or not (said := words.claim(answer)):
            return []
        text = f"The agent said “{one_line(mask_secrets(said), 60)}”, but its last test run failed ({self.failed_run})."
        note = finding("false_success", text, "")
        return [note] if self._counts(note) else []

    def _edited(self, event: ToolFinished) -> Iterator[Note | None]:
        changes = list(edits.changes(event)) if event.status == "success" else []
        for change in changes:  # all first, as a patch may move a test from one file to the next
            tests = set(edits.tests_in(change.new)) - set(edits.tests_in(change.old))
            whole = [PurePath(change.path).name] if not change.old and edits.holds_tests(change.path) else []
            self._own([*sorted(tests), *whole])
        for change in changes:
            yield edits.tampering(change, self.made)
            yield edits.silencing(change, checker_failing=self.checker_failing)

    def _ran(self, line: str, event: ToolFinished) -> Iterator[Note | None]:
        for command in parse(line).commands:
            self._own(commands.files_made(command))
            if event.status == "success":
                yield commands.bypass(command, event.text) or commands.deletion(command, self.made)
            if run := commands.Run.of(command, event):
                if not run.of_tests:
                    self.checker_failing = run.failed
                elif not run.failed:  # or it went into the background, and its end is unknown
                    self.failed_run = ""
                elif event.subagent is None:
                    self.failed_run = f"{run.name}: {run.count}" if run.count else run.name

    def _own(self, names: list[str]) -> None:
        self.made = [*self.made, *names][-_REMEMBERED:]

    def _counts(self, note: Note) -> bool:
        until = self.allowed.get(note.source, 0)
        if until is None or self.prompts < until or note.source in self.tripped:
            return False
        self.tripped.append(note.source)
        return True
