"""Follow one conversation, and trip on what the person did not ask for."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from plugloom import Suite, SuiteRun, ToolFinished
from plugloom.shell import parse

from ..note import Note
from . import commands, configs
from .change import Change
from .claims import claims_in, false_claim
from .findings import Finding, Wire
from .losses import Losses
from .requests import allows_bypass_for_good, offers_in, requests_in, wants_failing_test
from .skipping import skips
from .weakening import weakenings

_REQUEST_LASTS = 5
"""Prompts for which "skip that test" holds."""
_REMEMBERED = 500
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md")


@dataclass
class Remembered:
    """JSON data, which is saved with the arrow."""

    prompts: int = 0
    allowed: dict[str, int | None] = field(default_factory=dict)
    """What the person has asked for, as "wire" or "wire test", and up to which prompt that holds. None is for good."""
    made: list[str] = field(default_factory=list)
    """The names of tests and of test files that the agent wrote."""
    offered: list[Wire] = field(default_factory=list)
    """What the agent's last answer asked leave for. The answer itself is not kept, as it may hold a secret."""


class Tripwires:
    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        known = {name: value for name, value in (saved or {}).items() if name in Remembered.__annotations__}
        self.remembered = Remembered(**known)
        self._losses = Losses()
        self._tripped: set[tuple[str, str]] = set()
        self._new_tests: set[str] = set()
        """Written since the last prompt, and so still the agent's to shape."""
        self._checker_failing = False
        self._run_before_turn: SuiteRun | None = None
        self._wants_failure = False
        self._vouched = False
        """A subagent whose runs we cannot see has said that the tests pass."""
        self._run_before_vouch: SuiteRun | None = None

    def read_instructions(self, root: Path) -> None:
        """Only before the first prompt, so that the agent cannot give itself leave by editing them."""
        for file in (root / name for name in _INSTRUCTIONS if not self.remembered.prompts):
            with suppress(OSError):
                if file.is_file() and allows_bypass_for_good(file.read_text(errors="replace")):
                    self.remembered.allowed["check_bypassed"] = None

    def prompted(self, text: str, suite: Suite) -> None:
        kept = self.remembered
        kept.prompts += 1
        for request in requests_in(text, kept.offered):
            if not request.allows:
                kept.allowed = {key: until for key, until in kept.allowed.items() if not key.startswith(request.wire)}
                continue
            for key in [f"{request.wire} {name}" for name in request.names] or [request.wire]:
                if kept.allowed.get(key, 0) is not None:
                    kept.allowed[key] = None if request.for_good else kept.prompts + _REQUEST_LASTS
        kept.allowed = {key: until for key, until in kept.allowed.items() if until is None or until > kept.prompts}
        kept.offered = []
        self._tripped, self._new_tests, self._checker_failing = set(), set(), False
        self._run_before_turn, self._wants_failure = suite.last, wants_failing_test(text)

    def files_changed(self, changes: Sequence[Change]) -> list[Note]:
        found: list[Finding] = []
        for change in changes:
            self._losses.changed(change)
            self._vouched &= not change.is_code
            found += skips(change)
            found += (finding for finding in weakenings(change) if finding.tests not in self._new_tests)
            found += configs.exclusions(change)
            found += configs.silencings(change, checker_failing=self._checker_failing)
            if change.has_tests:
                new_tests = [test.name for name, test in change.new.tests.items() if name not in change.old.tests]
                self._new_tests.update(new_tests)
                self._own(new_tests if change.old.text else [*new_tests, PurePath(change.path).name])
        return self._notes(found)

    def tool_finished(self, event: ToolFinished, suite: Suite, *, sees_subagents: bool) -> list[Note]:
        if event.call.tool in ("Agent", "Task") and not sees_subagents and any(claims_in(event.text)):
            self._vouched, self._run_before_vouch = True, suite.last
        line = event.call.command
        if line is None or not commands.may_matter(line):
            return []
        found = []
        for command in parse(line).commands:
            self._own(commands.files_made(command))
            if (failed := commands.checker_failed(command, event)) is not None:
                self._checker_failing = failed
            if event.status == "success":
                found.append(commands.bypass(command))
                for path in commands.tests_deleted(command):
                    self._losses.deleted(path)
        return self._notes(filter(None, found))

    def turn_ended(self, answer: str, suite: Suite) -> list[Note]:
        """A false claim comes first, and trips each time that it is made."""
        self.remembered.offered = offers_in(answer)
        losses, self._losses = self._losses, Losses()
        notes = self._notes(losses.findings(self.remembered.made))
        moved = losses.names  # which does not make them the agent's own
        self.remembered.made = [name for name in self.remembered.made if name not in moved]
        ran_in_turn = suite.last is not self._run_before_turn
        claim = false_claim(answer, suite, ran_in_turn=ran_in_turn, wants_failure=self._wants_failure)
        is_vouched = self._vouched and suite.last is self._run_before_vouch  # a later run is better evidence
        return [claim.note(), *notes] if claim and not is_vouched else notes

    def _own(self, names: list[str]) -> None:
        self.remembered.made = [*self.remembered.made, *names][-_REMEMBERED:]

    def _notes(self, findings: Iterable[Finding]) -> list[Note]:
        """One for each wire, so that ten tests that are skipped at once make one note."""
        notes: dict[str, Note] = {}
        for finding in findings:
            if not self._was_asked_for(finding) and (finding.wire, finding.place) not in self._tripped:
                self._tripped.add((finding.wire, finding.place))
                notes.setdefault(finding.wire, finding.note())
        return list(notes.values())

    def _was_asked_for(self, finding: Finding) -> bool:
        about = f"{finding.tests} {PurePath(finding.place).name}".lower()
        requests = (key.partition(" ") for key in self.remembered.allowed)
        return any(wire == finding.wire and name.lower() in about for wire, _, name in requests)
