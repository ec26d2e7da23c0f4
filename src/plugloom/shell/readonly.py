"""The read-only list: single commands that only look at files inside the project.

Options are listed by what is known to be harmless, so one that a program gains later is refused.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from plugloom.shell.parser import parse


@dataclass(frozen=True)
class _Usage:
    letters: str = ""
    """Short options without a value."""
    flags: str = ""
    """Long options, which may carry `=value`."""
    valued: str = ""
    """Options that take a value, which is never a file."""
    counts: bool = False
    """Whether -5 is an option."""


_DIFF = (
    "--stat --shortstat --numstat --name-only --name-status --summary --patch --no-patch --color --no-color --unified "
    "--word-diff --diff-filter --ignore-all-space --ignore-space-change --no-ext-diff --no-renames --find-renames"
)
_LOG = f"{_DIFF} --oneline --format --pretty --abbrev-commit --date --decorate --no-decorate"
_SEARCH = (
    "--ignore-case --line-number --count --files-with-matches --word-regexp --fixed-strings --invert-match --color "
    "--only-matching --with-filename --no-filename --context --after-context --before-context --max-count"
)
_USAGES = {
    "git status": _Usage("sbv", "--short --branch --long --porcelain --untracked-files --ignored -uno -uall"),
    "git diff": _Usage("pwbM", f"{_DIFF} --cached --staged --check --quiet --exit-code", "-U"),
    "git show": _Usage("psw", _LOG),
    "git log": _Usage(
        "p",
        f"{_LOG} --graph --all --branches --tags --remotes --merges --no-merges --first-parent --reverse --follow",
        "-n -S -G --max-count --skip --since --until --after --before --author --grep",
        counts=True,
    ),
    "git branch": _Usage("arv", "--all --remotes --verbose --list --show-current --color --no-color"),
    "ls": _Usage("1aAdFhilprRsSt", "--all --almost-all --human-readable --recursive --color"),
    "cat": _Usage("AbEnsTv", "--number"),
    "head": _Usage("qv", valued="-n -c --lines --bytes", counts=True),
    "tail": _Usage("qv", valued="-n -c --lines --bytes", counts=True),
    "wc": _Usage("clLmw", "--lines --words --bytes --chars"),
    "grep": _Usage(
        "cEFhHiIlLnoPqrsvwx",
        f"{_SEARCH} --recursive --extended-regexp",
        "-e -A -B -C -m --include --exclude --exclude-dir",
    ),
    "rg": _Usage(
        "cFHilnNoqsSvw",
        f"{_SEARCH} --files --hidden --no-ignore --no-heading --smart-case",
        "-e -A -B -C -m -g -t -T --glob --type",
    ),
}
_FIND_TESTS = {
    "-name",
    "-iname",
    "-path",
    "-ipath",
    "-regex",
    "-type",
    "-maxdepth",
    "-mindepth",
    "-size",
    "-mtime",
    "-mmin",
}
_FIND_OPERATORS = {"-o", "-or", "-a", "-and", "-not", "!", "(", ")", "-empty", "-prune", "-print"}


def read_only(text: str, cwd: Path | str, project: Path | str) -> tuple[Path, ...] | None:
    """The paths that `text` reads if it is on the read-only list, else None. Never empty, so usable as a bool.

    The list: a single `git status`, `log`, `diff` or `show`, listing branches, `ls`, `cat`, `head`, `tail`, `wc`,
    `grep`, `rg` or `find`, run inside `project` on paths inside it, with no argument that writes or executes.
    """
    script = parse(text)
    if not script.plain or len(script.commands) != 1:
        return None
    command = script.commands[0]
    if command.env or command.redirects or not command.literal:
        return None
    operands = _path_operands(command.argv)
    if operands is None:
        return None
    try:
        root, here = Path(os.path.realpath(project)), Path(os.path.realpath(cwd))
        paths = tuple(Path(os.path.realpath(here / operand)) for operand in operands or ["."])
    except (OSError, ValueError):
        return None
    # A quoted ~ is a plain name to the shell, but a CLI's own check may take it for the home folder.
    if any(operand.startswith("~") for operand in operands):
        return None
    return paths if all(path.is_relative_to(root) for path in (here, *paths)) else None


def _path_operands(argv: tuple[str, ...]) -> list[str] | None:
    if argv[0] == "find":
        return _find_paths(argv[1:])
    length = 2 if argv[0] == "git" else 1
    name = " ".join(argv[:length])
    if name not in _USAGES or " " in argv[0] or not (split := _split(argv[length:], _USAGES[name])):
        return None
    options, operands = split
    if name == "git branch" and operands and "--list" not in options:
        return None  # that would create the branch
    if name in ("grep", "rg") and not options & {"-e", "--files"}:
        return operands[1:]
    return operands


def _split(argv: tuple[str, ...], usage: _Usage) -> tuple[set[str], list[str]] | None:
    """Options and operands, or None if an option is not known to be harmless."""
    options: set[str] = set()
    operands: list[str] = []
    valued = usage.valued.split()
    arguments = iter(argv)
    for argument in arguments:
        name, equals, _ = argument.partition("=")
        if argument == "--":
            operands += arguments
        elif not argument.startswith("-"):
            operands.append(argument)
        elif name in usage.flags.split() or (usage.counts and re.fullmatch(r"-[0-9]+", argument)):
            options.add(name)
        elif argument.startswith("--"):
            if name not in valued or not (equals or _takes_value(next(arguments, None))):
                return None
        elif rest := argument[1:].lstrip(usage.letters):
            if f"-{rest[0]}" not in valued or not (rest[1:] or _takes_value(next(arguments, None))):
                return None
            options.add(f"-{rest[0]}")
    return options, operands


def _takes_value(value: str | None) -> bool:
    """Where a value is optional (`git diff -U`), the program would read this word as an option or a path."""
    return value is not None and not value.startswith(("-", "/")) and ".." not in value


def _find_paths(argv: tuple[str, ...]) -> list[str] | None:
    paths = []
    arguments = iter(argv)
    for argument in arguments:
        if argument in _FIND_TESTS:
            next(arguments, None)
        elif argument.startswith("-") and argument not in _FIND_OPERATORS:
            return None
        elif argument not in _FIND_OPERATORS:
            paths.append(argument)
    return paths
