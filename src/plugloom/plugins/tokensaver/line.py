"""A command line in steps, so that one step can go through RTK while its neighbours stay as they were written."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from plugloom import mask_secrets
from plugloom.shell import Command, Invocation, parse, read_only

from . import handled, meaning
from .rtk import Rtk

MAX_CHARACTERS = 10_000
_CONSTRUCTS = re.compile(r"<<|\$\(|`|[<>]\(|[\0\ud800-\udfff]")
_DETACHES = re.compile(r"(\s|[)};]|\d?>&\d)*&(?![&>])")


@dataclass
class Step:
    """One command as it stands in the line, with those that it starts."""

    text: str
    commands: list[Command]
    forced: bool = False
    """The person wants it rewritten whatever that changes."""
    kept: str | None = None
    """Why it stays as it is."""

    @property
    def kind(self) -> str:
        return next(filter(None, map(handled.kind, self.commands)), self.commands[0].program)


class Line:
    def __init__(self, text: str, keep: Sequence[str], force: Sequence[str]) -> None:
        """Judge by the words alone, which takes no process and no file."""
        self.text = text
        self.steps = [] if len(text) > MAX_CHARACTERS or _CONSTRUCTS.search(text) else _steps(text)
        redirected = any(redirect.touches_file for step in self.steps for redirect in step.commands[0].redirects)
        detached = any(_DETACHES.match(text, step.commands[0].span[1]) for step in self.steps)
        for step in self.steps:
            step.forced = _covered(step, force)
            step.kept = _by_words(step, keep, last=step is self.steps[-1])
            if redirected and not step.kept:
                step.kept = "RTK does not handle a line that redirects to or from a file"
            if detached and not (step.kept or step.forced):
                step.kept = "the line starts something in the background, and RTK holds output back until it ends"

    @property
    def open(self) -> list[Step]:
        """The steps that may still be rewritten."""
        return [step for step in self.steps if step.kept is None]

    @property
    def reasons(self) -> list[str]:
        if not self.steps:
            return ["left alone: RTK does not handle here-documents, substitutions, or a line that cannot be parsed"]
        return [f"left `{mask_secrets(step.text)[:80]}` alone: {step.kept}" for step in self.steps if step.kept]

    def look_at_files(self, cwd: Path, rtk: Rtk) -> None:
        """Keep the steps that RTK would get wrong on these files. It reads them, so it belongs in a thread."""
        here: Path | None = cwd
        for step in self.steps:
            first = step.commands[0]
            if step.kept is None and not step.forced:
                reasons = (meaning.of_files(each, here) for each in step.commands)
                step.kept = next(filter(None, reasons), None)
                needed = next(each for each in step.commands if handled.kind(each)).argv[0]
                if "/" not in needed and not rtk.which(needed):
                    step.kept = f"RTK would not find {needed}, which is not on the PATH"
            if here and first.program == "cd" and len(first.argv) == 2 and os.path.isdir(here / first.argv[1]):
                here /= first.argv[1]
            elif not (first.program in ("echo", "pwd") or first.piped or read_only(step.text, here or "/", "/")):
                here = None

    def take(self, proposal: str | None, rtk: Rtk) -> str:
        """The line with those of RTK's changes that are safe."""
        proposed = _steps(proposal or self.text)
        pairs = zip(self.steps, proposed if len(proposed) == len(self.steps) else self.steps, strict=True)
        text = self.text
        for step, new in reversed(list(pairs)):
            if step.kept is None:
                step.kept = _by_proposal(step, new)
            if step.kept is None:
                start, end = step.commands[0].span
                text = text[:start] + _runnable(new.text, rtk) + text[end:]
        return text


def _steps(text: str) -> list[Step]:
    script = parse(text)
    groups = groupby(script.commands if script.complete else (), lambda command: command.span)
    return [Step(text[slice(*span)], list(commands)) for span, commands in groups]


def _covered(step: Step, patterns: Sequence[str]) -> bool:
    return any(meaning.pattern(one).covers(Invocation.of(command)) for one in patterns for command in step.commands)


def _by_words(step: Step, keep: Sequence[str], *, last: bool) -> str | None:
    if step.commands[0].program == "rtk":
        return "it runs through RTK already"
    if _covered(step, keep):
        return "your keep= option names it"
    if mask_secrets(step.text) != step.text:
        return "it holds a secret, which RTK would store"
    if step.forced:
        return None
    if not any(map(handled.kind, step.commands)) or step.commands[0].program in ("sudo", "xargs"):
        return "RTK has no safe filter for it"
    return next(filter(None, (meaning.of_form(command, last=last) for command in step.commands)), None)


def _by_proposal(step: Step, new: Step) -> str | None:
    if new.text == step.text or not any(command.program == "rtk" for command in new.commands):
        return "RTK offers no rewrite"
    return None if step.forced else meaning.of_rewrite(step.commands[0], new.commands[0])


def _runnable(text: str, rtk: Rtk) -> str:
    """With the full path of RTK's starter, or with its folder on the PATH where another program starts it."""
    if text.startswith("rtk "):
        return shlex.quote(str(rtk.starter)) + text.removeprefix("rtk")
    keyword = re.match(r"(time +(-p +)?)?", text)  # behind an assignment, `time` would be a program
    assert keyword
    return f'{keyword[0]}PATH={shlex.quote(str(rtk.starter.parent))}:"$PATH" {text[keyword.end() :]}'
