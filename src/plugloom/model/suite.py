"""The account of an agent's tests: which ran, with what result, and what it has changed since."""

from dataclasses import dataclass
from typing import Literal

Result = Literal["passed", "failed", "empty", "unknown"]

_VERDICTS: dict[Result, str] = {
    "passed": "tests passed",
    "failed": "tests failed",
    "empty": "no tests found",
    "unknown": "tests ran, result not seen",
}


@dataclass(frozen=True, slots=True)
class SuiteRun:
    """One run of some tests."""

    command: str
    """The command, shortened and with secrets masked."""
    result: Result
    """`empty` found no tests. `unknown` went into the background, or its result was piped away."""
    evidence: str = ""
    """The line of its output that gives the result, if there is one."""
    targets: tuple[str, ...] = ()
    """The files, folders or packages that it was limited to."""
    filters: tuple[str, ...] = ()
    """The options that picked tests by name, such as `-k login`."""
    language: str = ""
    """Such as `python`, where the output shows it."""

    @property
    def whole(self) -> bool:
        """Nothing in the command limited it to some of the tests."""
        return not (self.targets or self.filters)

    def covers(self, other: "SuiteRun") -> bool:
        """Whether it has run the other's tests again, as far as the commands tell."""
        if self.language and other.language and self.language != other.language:
            return False
        if self.filters and not other.filters:
            return False
        if not self.targets:
            return True
        if not other.targets:
            return bool(other.filters)
        return all(target.startswith(self.targets) for target in other.targets)


@dataclass(frozen=True, slots=True)
class Suite:
    """What an agent and its subagents have changed and tested. Paths are from the top of its worktree."""

    last: SuiteRun | None = None
    """The latest run."""
    failing: tuple[SuiteRun, ...] = ()
    """The failed runs that no later run has covered, oldest first. Passing one file does not mend a failed suite."""
    files: tuple[str, ...] = ()
    """The files that it has changed in this conversation."""
    untested: tuple[str, ...] = ()
    """The source files that it has changed since tests last ran. Comments, layout and styling do not count."""
    due: bool = False
    """It has changed source in this turn, and no test has run since."""
    added: tuple[str, ...] = ()
    """Internal: the files that it has made, whose deletion is no change."""
    carried_over: bool = False
    """Internal: a subagent was at work when the last turn ended, so the next one goes on with it."""
    last_call: str = ""
    """Internal: the id of the call that held the latest run."""

    @property
    def passing(self) -> bool:
        """The latest run passed, no failure is left, and no source has changed since."""
        return self.last is not None and self.last.result == "passed" and not (self.failing or self.untested)

    @property
    def verdict(self) -> str:
        """Such as `7 files · tests passed, then 2 files changed`. Empty while there is nothing to say."""
        parts = [_files(len(self.files)) if self.files else "", self.outcome]
        return " · ".join(filter(None, parts))

    @property
    def outcome(self) -> str:
        """The verdict without the count of files."""
        if self.last is None:
            return "no tests run" if self.untested else ""
        outcome = _VERDICTS["failed" if self.failing else self.last.result]
        if outcome == _VERDICTS["passed"] and not self.last.whole:
            outcome = f"some {outcome}"
        if self.untested:
            return f"{outcome}, then {_files(len(self.untested))} changed"
        return outcome


def _files(count: int) -> str:
    return "1 file" if count == 1 else f"{count} files"
