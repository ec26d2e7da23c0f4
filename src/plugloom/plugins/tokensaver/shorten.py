"""Whether a command's result can be shorter and give the same answer."""

import re
from collections.abc import Awaitable, Callable, Sequence

from plugloom import find_secrets
from plugloom.shell import Command, Invocation, parse

from . import github, meaning, pipes, repeats
from .line import MAX_CHARACTERS
from .noise import without_noise

SHORTEST, LONGEST = 800, 100_000
"""Characters. A shorter result cannot pay for its note, and no CLI shows the model a longer one."""
NOTE = "[Shortened by plugloom. Whole output: {file}]"
_LEAST_GAIN = 400
"""Characters, of which the note takes about 180."""
_LEAST_SHARE = 0.15

_SHOW_FILES = {"cat", "head", "tail", "sed", "awk", "less", "bat", "nl", "diff", "jq"}
_SHOW_CHANGES = ("git diff", "git show", "git log", "git stash show", "gh pr diff", "glab mr diff")
_PICK_LINES = {"grep", "egrep", "rg", "sed", "awk"}
_SEARCHES = ("grep", "egrep", "rg", "git grep")
_PRINT_NOTHING = {"cd", "export", "source", "."}
_PICKS_TESTS = re.compile(r"\s(?:--?(?:test\.)?run|-[kt]|--test-?[nN]ame-?[pP]attern|--grep)[ =]|\.py::")
_WANTS_LOGS = re.compile(r"(?i)log|debug|journal|no-?capture|\s-v*sv*\b")

Pipe = Callable[[str, str], Awaitable[str | None]]
"""Gives a text as RTK's filter of that name leaves it, or None."""


class LeftAlone(Exception):
    """Why a result stays as it is."""


async def shorten(line: str, text: str, pipe: Pipe, keep: Sequence[str] = ()) -> str:
    """The shorter text, still without its note. Raises LeftAlone."""
    if not SHORTEST <= len(text) <= LONGEST:
        raise LeftAlone(f"it has under {SHORTEST} or over {LONGEST:,} characters")
    if len(line) > MAX_CHARACTERS:
        raise LeftAlone("the command is too long to check")
    commands = parse(line).commands
    if any(_is_any(command, keep) for command in commands):
        raise LeftAlone("your keep= option names it")
    if any(map(_shows_text, commands)):
        raise LeftAlone("it may show a file or a diff, which the model needs to the letter")

    programs = {command.program for command in commands}
    sources = [command for command in commands if not command.piped and command.program not in _PRINT_NOTHING]
    if name := pipes.filter_for(text, programs):
        shorter = await pipe(name, text) or text
        if not pipes.keeps_every_fact(name, text, shorter):
            raise LeftAlone(f"RTK's {name} filter would drop a part of it")
    elif github.is_all_api(commands):
        shorter = github.without_noise(commands, text)
    elif any(_is_any(command, ["gh run view"]) for command in commands):
        shorter = repeats.without_ci_labels(text)
    elif sources and all(_is_any(command, _SEARCHES) or command.program == "echo" for command in sources):
        shorter = repeats.with_files_as_headings(text)
    elif programs & _PICK_LINES:
        raise LeftAlone("the command has picked these lines itself")
    else:
        keep_logs = len(sources) > 1 or bool(_WANTS_LOGS.search(line))  # another program may have printed them
        shorter = without_noise(text, keep_names=bool(_PICKS_TESTS.search(line)), keep_logs=keep_logs)

    if len(text) - len(shorter) < max(_LEAST_GAIN, len(text) * _LEAST_SHARE):
        raise LeftAlone("too little of it is known to say nothing")
    if find_secrets(text):
        raise LeftAlone("it may hold a secret, which must not be put in a file")
    return shorter


def _shows_text(command: Command) -> bool:
    """A `cat` that reads a here-document, as for a commit message, shows no file."""
    reads_a_file = command.program in _SHOW_FILES and not command.piped and command.input is None
    return reads_a_file or _is_any(command, _SHOW_CHANGES)


def _is_any(command: Command, patterns: Sequence[str]) -> bool:
    return any(meaning.pattern(one).covers(Invocation.of(command)) for one in patterns)
