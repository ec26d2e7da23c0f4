"""Programs that start other programs, and where in their arguments the other program is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from plugloom.shell.syntax import Command, Word

SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass(frozen=True)
class _Wrapper:
    valued: str = ""
    """Its options that take the next word."""
    operands: int = 0
    """How many words of its own follow the options."""
    inert: str = ""
    """Options with which it starts nothing."""


_WRAPPERS = {
    "sudo": _Wrapper("-u -g -h -p -C -D -R -T -U --user --group --chdir", inert="-l -e -v"),
    "doas": _Wrapper("-u -C"),
    "env": _Wrapper("-u -C -P --unset --chdir"),
    "timeout": _Wrapper("-s -k --signal --kill-after", operands=1),
    "gtimeout": _Wrapper("-s -k --signal --kill-after", operands=1),
    "xargs": _Wrapper("-a -d -E -I -J -L -n -P -s --max-args --max-procs --delimiter --arg-file"),
    "nice": _Wrapper("-n --adjustment"),
    "ionice": _Wrapper("-c -n"),
    "stdbuf": _Wrapper("-i -o -e"),
    "time": _Wrapper("-f -o"),
    "watch": _Wrapper("-n --interval"),
    "flock": _Wrapper("-w -E", operands=1),
    "command": _Wrapper(inert="-v -V"),
    "exec": _Wrapper("-a"),
    "npx": _Wrapper("-p --package"),
    "uvx": _Wrapper("-p --from --with --python"),
    "uv run": _Wrapper("-p --with --python --project --directory --group --extra --package --env-file"),
    **dict.fromkeys(["builtin", "nohup", "setsid", "caffeinate", "noglob", "bunx", "rtk proxy", "rtk"], _Wrapper()),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec", "npm exec"], _Wrapper()),
    **dict.fromkeys(["python -m", "python3 -m"], _Wrapper()),
}


def started_by(command: Command) -> Iterator[Command | str]:
    """What the command starts in turn: other commands, or shell text to be parsed."""
    program, argv = command.program, command.argv
    if program in SHELLS:
        yield from _shell_text(argv)
    elif program == "eval":
        yield " ".join(argv[1:])
    elif program == "find":
        yield from (_inner(command, words) for words in _find_actions(command.words) if words)
    elif len(argv) > 1 and (wrapper := _WRAPPERS.get(f"{program} {argv[1]}")):
        yield from _wrapped(command, wrapper, 2)
    elif wrapper := _WRAPPERS.get(program):
        yield from _wrapped(command, wrapper, 1)


def _inner(outer: Command, words: tuple[Word, ...], env: tuple[str, ...] = ()) -> Command:
    return replace(outer, words=words, env=outer.env + env, via=(*outer.via, outer.program))


def _wrapped(command: Command, wrapper: _Wrapper, at: int) -> Iterator[Command]:
    argv, valued = command.argv, wrapper.valued.split()
    while at < len(argv) and argv[at].startswith("-"):
        if argv[at] in wrapper.inert.split():
            return
        at += 2 if argv[at] in valued else 1
    at = assignments = at + wrapper.operands
    while at < len(argv) and _ASSIGNMENT.match(argv[at]):
        at += 1
    if at < len(argv):
        yield _inner(command, command.words[at:], argv[assignments:at])


def _shell_text(argv: tuple[str, ...]) -> Iterator[str]:
    has_text = False
    arguments = iter(argv[1:])
    for argument in arguments:
        if not argument.startswith(("-", "+")):
            if has_text:
                yield argument
            return
        if not argument.startswith("--"):
            has_text |= "c" in argument
            if argument.endswith(("o", "O")):  # as in -euo pipefail
                next(arguments, None)


def _find_actions(words: tuple[Word, ...]) -> Iterator[tuple[Word, ...]]:
    start = None
    for at, word in enumerate(words):
        if start is None and word.text in ("-exec", "-execdir", "-ok", "-okdir"):
            start = at + 1
        elif start is not None and word.text in (";", "+"):
            yield words[start:at]
            start = None
