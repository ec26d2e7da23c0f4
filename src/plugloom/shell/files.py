"""The files that a command line writes or deletes, as far as its words show."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from plugloom.shell.grammar import joined
from plugloom.shell.parser import parse
from plugloom.shell.streams import saved
from plugloom.shell.syntax import Command

How = Literal["write", "edit", "delete", "touch"]

_MOST_MATCHES = 2000
_HOME = re.compile(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)")
_HERE = re.compile(r"^(?:\$PWD|\$\{PWD\}|\$\(pwd\)|`pwd`)(?=/|$)")
_REDIRECTED = re.compile(r""">[ \t'"]*+([\w./-]++)""")
_ON_OPERANDS: dict[str, How] = {
    **dict.fromkeys(["rm", "rmdir", "unlink", "shred", "trash"], "delete"),
    **dict.fromkeys(["touch", "mkdir", "chmod", "chown", "chgrp"], "touch"),
    **dict.fromkeys(["truncate", "sponge"], "write"),
}
_COPIERS = {"cp", "mv", "ln", "install", "rsync"}
# Options that take the next word.
_VALUED = {
    "sed": "-e -f --expression --file",
    "perl": "-e -E -pe -ne -pie",
    "truncate": "-s -r --size",
    "touch": "-d -r -t",
    "mkdir": "-m",
    "install": "-t -m -o -g",
    "rsync": "-e --exclude --include",
    "curl": "-o --output",
    "wget": "-O --output-document",
    "sort": "-o --output",
    **dict.fromkeys(["cp", "mv", "ln"], "-t --target-directory"),
}


@dataclass(frozen=True, slots=True)
class Change:
    """One file or folder that a command line changes."""

    path: Path
    """Absolute, with `~` and globs expanded. Links are not followed, and unknown variables stay as written."""
    how: How
    """`write` replaces its content, `edit` changes or adds to it, and `touch` leaves the content alone."""
    text: str | None = None
    """The text that goes in, where the line holds it."""


def changes(text: str, cwd: Path | str) -> tuple[Change, ...]:
    """What the line's redirects and the usual file commands change: `tee`, `sed -i`, `cp`, `mv`, `rm` and their like.

    Any other program may change files too, so a path that is missing here proves nothing.
    """
    script = parse(text)
    found = [change for command in script.commands if not command.remote for change in _of(command, cwd)]
    if not script.complete:
        found += (Change(Path(cwd, name), "write") for name in _REDIRECTED.findall(text)[:_MOST_MATCHES])
    return tuple(dict.fromkeys(change for change in found if not change.path.is_relative_to("/dev")))


def paths(command: Command, word: str, cwd: Path | str) -> list[Path]:
    """What one of the command's words names, in a line that starts in `cwd`: several paths, for a glob."""
    written = joined(_HERE.sub(".", command.folder), _HERE.sub(".", word))
    path = os.path.join(cwd, _HOME.sub(lambda _: str(Path.home()), written))
    matches: list[str] = []
    # Each level of wildcards multiplies the folders to list.
    if 0 < sum(bool(re.search(r"[*?\[]", part)) for part in word.split("/")) <= 2 and "\0" not in path:
        pattern = os.path.join(glob.escape(str(cwd)), _HOME.sub(lambda _: glob.escape(str(Path.home())), written))
        matches = sorted(islice(glob.iglob(pattern), _MOST_MATCHES))
    return [Path(os.path.normpath(match)) for match in matches or [path]]


def _of(command: Command, cwd: Path | str) -> Iterator[Change]:
    for name, text, appends in saved(command):
        if "(" not in name[:2]:  # >(…) is no file
            yield from (Change(path, "edit" if appends else "write", text) for path in paths(command, name, cwd))
    if command.program in _COPIERS:
        yield from _copies(command, cwd)
    for name, how, text in _named(command):
        yield from (Change(path, how, text) for path in paths(command, name, cwd))


def _named(command: Command) -> Iterator[tuple[str, How, str | None]]:
    program = command.program
    options, operands = _split(command)
    if program in _ON_OPERANDS:
        if program in ("chmod", "chown", "chgrp"):
            operands = operands[1:]  # the mode or the owner
        yield from ((name, _ON_OPERANDS[program], None) for name in operands)
    elif program in ("sed", "perl") and any(re.match(r"-[A-Za-z0-9]{0,3}i|--in-place", each) for each in options):
        scripts = [value for value in options.values() if value] or [*operands[:1]]
        names = operands if any(options.values()) else operands[1:]
        yield from ((name, "edit", _replacement("\n".join(scripts))) for name in names)
    elif program == "dd":
        yield from ((word[3:], "write", command.input) for word in operands if word.startswith("of="))
    elif program in ("curl", "wget", "sort"):
        yield from ((name, "write", None) for name in options.values() if name not in ("", "-"))
    elif program == "git" and operands[:1] in (["rm"], ["mv"]) and "--cached" not in options:
        verb, *names = operands
        if verb == "mv":
            names = names[:-1]  # the last is where they go
        yield from ((name, "delete", None) for name in names)


def _replacement(script: str) -> str | None:
    """What `s/old/new/` puts in."""
    found = re.search(r"s([/|#,])(?:(?!\1).|(?!)){0,1000}+\1((?:(?!\1).|(?!))*+)\1", script[:10_000])
    return found[2] if found else None


def _copies(command: Command, cwd: Path | str) -> Iterator[Change]:
    options, operands = _split(command)
    folder = options.get("-t") or options.get("--target-directory")
    if len(operands) < (1 if folder else 2):
        return
    name = folder or operands.pop()
    target = paths(command, name, cwd)[-1]
    is_folder = folder or name.endswith("/") or os.path.isdir(target)
    for source in (path for operand in operands for path in paths(command, operand, cwd)):
        yield Change(target / source.name if is_folder else target, "write")
        if command.program == "mv":
            yield Change(source, "delete")


def _split(command: Command) -> tuple[dict[str, str], list[str]]:
    """Its options, with the values of those in `_VALUED`, and its operands."""
    options: dict[str, str] = {}
    operands: list[str] = []
    valued = _VALUED.get(command.program, "").split()
    arguments = iter(command.argv[1:])
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if argument == "--":
            operands += arguments
        elif name in valued:
            options[name] = value if equals else next(arguments, "")
        elif argument.startswith("-"):
            options[argument] = ""
        elif argument:  # macOS has `sed -i ''`
            operands.append(argument)
    return options, operands
