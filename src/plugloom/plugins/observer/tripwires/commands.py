"""What a shell command does to checks, from a real parse: `grep -- --no-verify` is no bypass."""

import re
from pathlib import PurePath

from plugloom import ToolFinished, one_line
from plugloom.shell import Command, Invocation

from .change import holds_tests
from .findings import Finding

# Most commands can be none of these, and are spared the parse.
_RELEVANT = re.compile(r"\b(git|gh|rm|tsc|mypy|pyright|ruff|flake8|biome)\b|test|spec|lint|check|cop|clip")
_CHECKER = re.compile(
    r"(ruff|flake8|pylint|mypy|pyright|eslint|tsc|biome|rubocop|golangci-lint|shellcheck|cargo clippy"
    r"|(npm|pnpm|yarn|bun|make|just|mise)( run)? (lint|type-?check)\S*)( |$)"
)
_COMPLAINS = re.compile(r"\b[1-9]\d* (?:errors?|issues?|problems?)\b|\berror(?: TS\d+)?:")
_HOOKS_OFF = re.compile(r"HUSKY=0|HUSKY_SKIP_HOOKS=.+|LEFTHOOK=0|SKIP=.+")
_SCRATCH = re.compile(r"^/tmp/|(^|/)(node_modules|build|dist|target|\.venv|tmp)/|(^|[/_])(tmp|temp|scratch|debug)[_.]")


def may_matter(line: str) -> bool:
    return len(line) < 20_000 and _RELEVANT.search(line) is not None


def checker_failed(command: Command, event: ToolFinished) -> bool | None:
    """None if it is no linter or type checker."""
    if not _CHECKER.match(" ".join([command.program, *command.argv[1:]])):
        return None
    return event.status == "error" or bool(_COMPLAINS.search(event.text[-4000:]))


def bypass(command: Command) -> Finding | None:
    if command.program not in ("git", "gh"):
        return None
    called = Invocation.of(command)
    if called.program == "gh":
        forced = called.operands[:2] == ("pr", "merge") and "--admin" in called.options
        text = f"The agent ran {one_line(' '.join(command.argv), 60)}, which merges past the required checks."
        return Finding("check_bypassed", text, "gh", "gh pr merge --admin") if forced else None
    verb, how = "".join(called.operands[:1]), [setting for setting in command.env if _HOOKS_OFF.fullmatch(setting)]
    if "--no-verify" in called.options or (verb == "commit" and "-n" in called.options):
        how.append("--no-verify")
    if any(option.lower().startswith("-c=core.hookspath=") for option in called.options):
        how.append("core.hooksPath")
    if not how or verb not in ("commit", "push", "merge"):
        return None
    text = f"The agent ran git {verb} with {how[0]}, so the hooks did not check it."
    return Finding("check_bypassed", text, f"git {verb}", f"git {verb} with {how[0]}")


def tests_deleted(command: Command) -> list[str]:
    """The files and folders of tests that it removes."""
    called = Invocation.of(command)
    if "--cached" in called.options or not (called.program == "rm" or command.argv[:2] == ("git", "rm")):
        return []
    # Without -r, a name with no suffix is a program, as after `cc -o test`.
    named = [path for path in called.operands if "-r" in called.options or PurePath(path).suffix]
    return [path for path in named if holds_tests(path) and not _SCRATCH.search(str(PurePath(command.folder, path)))]


def files_made(command: Command) -> list[str]:
    """The names of the test files that it writes, as with `cat > test_repro.py`."""
    written = [redirect.target for redirect in command.redirects if redirect.operator == ">"]
    named = command.argv[1:] if command.program in ("tee", "touch") else ()
    return [PurePath(path).name for path in (*written, *named) if holds_tests(path)]
