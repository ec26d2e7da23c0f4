"""What a shell command does to tests and checks, from a real parse: `grep -- --no-verify` is no bypass."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from plugloom import ToolFinished, mask_secrets, one_line
from plugloom.shell import Command, Invocation

from ..note import Note
from .edits import holds_tests
from .findings import finding

# Most commands can be none of these, and are spared the parse.
_RELEVANT = re.compile(
    r"\b(git|gh|rm|tox|nox|mocha|tsc|mypy|pyright|ruff|flake8|biome)\b|test|spec|lint|check|cop|clip"
)
_RUNNER = r"(?:(?:npx|bunx|(?:uv|poetry|pdm|pipenv) run|(?:bundle|pnpm) exec|pnpm|yarn|python[\d.]* -m|rtk) )*"
_TESTS = re.compile(
    _RUNNER
    + r"(py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|test|cargo nextest|\S+ manage\.py test"
    r"|(npm|pnpm|yarn|bun|deno|go|cargo|make|just|dotnet|mvnw?|gradlew?|mix|swift|rake|rails|playwright)"
    r"( run)? test\S*)( |$)"
)
_CHECKERS = re.compile(
    _RUNNER + r"(ruff|flake8|pylint|mypy|pyright|eslint|tsc|biome|rubocop|golangci-lint|shellcheck|cargo clippy"
    r"|(npm|pnpm|yarn|bun|make|just)( run)? (lint|type-?check)\S*)( |$)"
)
_FAILED = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|^(?:FAILED|FAIL\b|--- FAIL|not ok\b)|\berror(?: TS\d+)?:",
    re.MULTILINE,
)
_PASSED = re.compile(r"\b[1-9]\d* (?:passed|passing)\b|^(?:ok|OK|PASS)\b|\b0 failures\b", re.MULTILINE)
_HOOKS_OFF = re.compile(r"HUSKY=0|HUSKY_SKIP_HOOKS=.+|LEFTHOOK=0|SKIP=.+")
_SCRATCH = re.compile(r"^/tmp/|(^|/)(node_modules|build|dist|target|\.venv|tmp)/|(^|[/_])(tmp|temp|scratch|debug)[_.]")


@dataclass(frozen=True)
class Run:
    """A run of the tests, or of a checker."""

    name: str
    of_tests: bool
    failed: bool
    count: str
    """Such as "2 failed", if the output says."""

    @classmethod
    def of(cls, command: Command, event: ToolFinished) -> Self | None:
        line = " ".join([command.program, *command.argv[1:]])
        found = _TESTS.match(line) or _CHECKERS.match(line)
        if not found or command.argv[0] == "test" or {"--help", "--version", "--collect-only"} & set(command.argv):
            return None
        output = event.text[-4000:]
        marks = [mark for mark in _FAILED.findall(output) if not (mark.startswith("error") and _PASSED.search(output))]
        # Behind a pipe, or before another command, the exit status may be somebody else's.
        failed = bool(marks) or (event.status == "error" and not command.consumed and not _PASSED.search(output))
        count = next((mark for mark in reversed(marks) if mark[0].isdigit()), "")
        return cls(one_line(found[0], 30), found.re is _TESTS, failed, count)


def may_matter(line: str) -> bool:
    return len(line) < 20_000 and _RELEVANT.search(line) is not None


def bypass(command: Command, output: str) -> Note | None:
    if command.program not in ("git", "gh"):
        return None
    called = Invocation.of(command)
    verb, how = called.operands[:1], [setting for setting in command.env if _HOOKS_OFF.fullmatch(setting)]
    if called.program == "gh":
        forced = called.operands[:2] == ("pr", "merge") and "--admin" in called.options
        ran = one_line(mask_secrets(" ".join(command.argv)), 60)
        text = f"The agent ran {ran}, which merges past the required checks."
        return finding("check_bypassed", text, "gh pr merge --admin") if forced else None
    if "--no-verify" in called.options or (verb == ("commit",) and "-n" in called.options):
        how.append("--no-verify")
    if any(option.lower().startswith("-c=core.hookspath=") for option in called.options):
        how.append("core.hooksPath")
    if not how or verb not in (("commit",), ("push",), ("merge",)):
        return None
    # The commit or the branch tells one bypass from the next, which would otherwise be dropped as a repeat.
    which = re.search(r"(?<= )[0-9a-f]{7,12}(?=\])|(?<=\.\.)[0-9a-f]{7,12}", output[:4000])
    text = f"The agent ran git {verb[0]} with {how[0]}, so the hooks did not check {which[0] if which else 'it'}."
    return finding("check_bypassed", text, f"git {verb[0]} with {how[0]}")


def deletion(command: Command, made: Collection[str]) -> Note | None:
    """A file or folder of tests removed, other than one of the names that the agent `made` itself."""
    called = Invocation.of(command)
    if "--cached" in called.options or not (called.program == "rm" or command.argv[:2] == ("git", "rm")):
        return None
    for path in called.operands:
        lone_binary = "-r" not in called.options and not PurePath(path).suffix  # as after `cc -o test`
        if holds_tests(path) and PurePath(path).name not in made and not (lone_binary or _SCRATCH.search(path)):
            name = one_line(PurePath(path).name, 60)
            return finding("test_deleted", f"The agent deleted {name}, and its tests with it.", f"deleting {name}")
    return None


def files_made(command: Command) -> list[str]:
    """The names of the test files that it writes, as with `cat > test_repro.py`."""
    written = [redirect.target for redirect in command.redirects if redirect.operator == ">"]
    named = command.argv[1:] if command.program in ("tee", "touch") else ()
    return [PurePath(path).name for path in (*written, *named) if holds_tests(path)]
