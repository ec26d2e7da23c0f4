"""The text that a command prints or saves, where the line itself holds it."""

import re
from collections.abc import Iterator

from plugloom.shell.syntax import Command, unescaped

_PLACEHOLDER = re.compile(r"%[-0-9.]*+[a-z]")
_LONGEST = 1_000_000


def printed(command: Command) -> str | None:
    """What `echo`, `printf`, `cat` or `tee` prints. None where that is not known."""
    arguments = list(command.argv[1:])
    if command.program == "echo":
        options = ""
        while arguments and re.fullmatch(r"-[neE]+", arguments[0]):
            options += arguments.pop(0)
        text = " ".join(arguments) + ("" if "n" in options else "\n")
        return unescaped(text) if "e" in options else text
    if command.program == "printf":
        return _formatted(arguments[1:] if arguments[:1] == ["--"] else arguments)
    if command.program == "tee" or (command.program == "cat" and arguments in ([], ["-"])):
        return command.input
    return None


def _formatted(arguments: list[str]) -> str | None:
    if not arguments or len(arguments[0]) * len(arguments) > _LONGEST:
        return None
    form, values = unescaped(arguments[0]), arguments[1:]
    rounds: list[str] = []
    while not rounds or (values and _PLACEHOLDER.search(form)):
        rounds.append(_PLACEHOLDER.sub(lambda _: values.pop(0) if values else "", form))
    return "".join(rounds)


def saved(command: Command) -> Iterator[tuple[str, str | None, bool]]:
    """The files that its redirects or `tee` write: each one's name, the text if known, and whether it is appended."""
    for redirect in command.redirects:
        if ">" in redirect.operator and redirect.touches_file:
            text = printed(command) if redirect.takes_output else None
            yield redirect.target, text, redirect.operator in (">>", "&>>", "<>")
    if command.program == "tee":
        appends = "-a" in command.argv or "--append" in command.argv
        yield from ((name, command.input, appends) for name in command.argv[1:] if not name.startswith("-"))
