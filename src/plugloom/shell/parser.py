"""From a command line to all that it runs: its own commands, and those that they start in turn."""

import posixpath
import re
from dataclasses import replace
from functools import cached_property, lru_cache

from plugloom.shell.grammar import Draft, Grammar, joined
from plugloom.shell.scanner import Budget, Unreadable
from plugloom.shell.streams import printed, saved
from plugloom.shell.syntax import Command, Doubt, Redirect, Script, Word
from plugloom.shell.variables import VARIABLE, Variables
from plugloom.shell.wrappers import STANDARD_INPUT, script_file, started_by

MAX_CHARACTERS = 1_000_000
MAX_WRAPPERS = 12
_DECLARES = {"export", "declare", "typeset", "local", "readonly"}
_POSITIONAL = re.compile(r"\$\{?[0-9@*]")
_SETTLED_LATER = re.compile(r"[$`*?(\[]|^=")


@lru_cache(maxsize=32)
def parse(text: str) -> Script:
    """The commands that `text` would run. Never raises, and gives up on a text that is too long or too tangled."""
    line = _Line(text)
    line.read(text[:MAX_CHARACTERS], None)
    if len(text) > MAX_CHARACTERS:
        line.complete = False
        line.doubts = {text: f"it is longer than {MAX_CHARACTERS:,} characters"}
    doubts = tuple(Doubt(cause, part) for part, cause in line.doubts.items())
    return Script(tuple(line.commands), line.complete, line.complete and line.plain, doubts, line.background)


class _Line:
    def __init__(self, text: str) -> None:
        self.text = text
        self.commands: list[Command] = []
        self.doubts: dict[str, str] = {}
        """The cause, for each part of the text."""
        self.complete = self.plain = True
        self.background = False
        self._budget = Budget()
        self._variables = Variables()
        self._files: dict[str, str] = {}
        """What the line has written so far, in case it goes on to run one of those files."""

    def read(self, text: str, outer: Command | None) -> None:
        """`outer` is the command that hands this text to a shell."""
        grammar = Grammar(text, self._budget)
        try:
            self._budget.spend(len(text) / 1000)
            grammar.script()
        except Unreadable as error:
            self._give_up(str(error), outer)
        self.plain &= grammar.plain and outer is None
        self.background |= grammar.background
        outputs: dict[Draft, str | None] = {}
        for draft in grammar.drafts:
            command = _command(draft, outer, outputs)
            outputs[draft] = printed(command)
            if draft.words or command.redirects:
                self._add(command, draft.assignments)
            if not draft.words:
                self._assign(draft.assignments)

    def _give_up(self, cause: str, outer: Command | None) -> None:
        # Another machine's shell need not be bash, and a text with variables in it is not yet what will be run.
        may_be_sound = outer is not None and (outer.remote or not outer.literal) and self._budget.words >= 0
        if self.complete:
            self.doubts = {self.text: cause} | {part: why for part, why in self.doubts.items() if part != self.text}
        self.complete &= may_be_sound

    def _assign(self, words: list[Word]) -> None:
        try:
            self._variables.assign(words)
        except Unreadable:
            self.doubts.setdefault(self.text, "its variables have too many values")

    def _add(self, command: Command, assignments: list[Word]) -> None:
        try:
            readings = list(self._variables.readings(command))
        except Unreadable:
            readings = []
            self.doubts.setdefault(self.text, "its variables have too many values")
        if command.program in _DECLARES:
            self._assign(list(command.words[1:]))
        elif any(started_by(command)):  # what it starts sees the assignments in front of it
            self._assign(assignments)
        if readings:
            self.commands.append(command)
        for reading in readings or [command]:
            self._follow(reading)

    def _follow(self, command: Command) -> None:
        self.commands.append(command)
        self._doubt_words(command)
        for inner in [*started_by(command), *self._script_of(command)]:
            if len(command.via) >= MAX_WRAPPERS:
                self._give_up(f"more than {MAX_WRAPPERS} programs start one another", None)
            elif isinstance(inner, Command):
                self._follow(inner)
            else:
                self.read(inner, command)
        for name, text, appends in saved(command):
            path = _path(command, name)
            if not appends:
                self._files.pop(path, None)
            self._files[path] = (self._files.get(path, "") + (text or ""))[:MAX_CHARACTERS]

    def _script_of(self, command: Command) -> list[str]:
        """The script that the command runs from its input or from a file, where the line holds that text."""
        name = script_file(command)
        if name is None:
            return []
        if name != STANDARD_INPUT:
            if "(" in name:
                self.doubts.setdefault(name, "a shell runs what another command prints")
            text = self._files.pop(_path(command, name), "")
            is_shell = name != command.argv[0] or not text.startswith("#!") or re.match(r"#!.*sh\b", text)
            return [text] if text and is_shell else []
        if command.input is None and (command.piped or any(each.operator == "<" for each in command.redirects)):
            self.doubts.setdefault(self.text, "a shell runs what another command prints")
        return [command.input] if command.input else []

    def _doubt_words(self, command: Command) -> None:
        if any(_POSITIONAL.search(word.text) for word in command.words if not word.literal):
            self.doubts.setdefault(self.text, "it passes arguments on to a command")
        program = command.words[0]
        if program.literal or not (_SETTLED_LATER.search(command.program) or "(" in program.text):
            return
        is_set_here = any((found[1] or found[2]) in self._bare_names for found in VARIABLE.finditer(program.text))
        part = self.text if is_set_here else " ".join(command.argv)
        self.doubts.setdefault(part, "a program's name is settled only as it runs")

    @cached_property
    def _bare_names(self) -> set[str]:
        return set(re.findall(r"(?<![\w${])\w++", self.text))


def _command(draft: Draft, outer: Command | None, outputs: dict[Draft, str | None]) -> Command:
    redirects = tuple(each for group in (*reversed(draft.around), draft.redirects) for each in group)
    command = Command(
        words=tuple(draft.words) or (Word(":"),),  # `> file` alone does what `: > file` does
        env=tuple(word.source for word in draft.assignments),
        redirects=redirects,
        piped=draft.feeders is not None,
        consumed=draft.consumed or any(redirect.takes_output for redirect in redirects),
        span=draft.span,
        folder=draft.folder,
        input=_input(draft, redirects, outputs),
    )
    if outer is None:
        return command
    shares_input = not command.piped and command.input is None and script_file(outer) != STANDARD_INPUT
    return replace(
        command,
        env=outer.env + command.env,
        via=(*outer.via, outer.program),
        piped=command.piped or (shares_input and outer.piped),
        consumed=command.consumed or outer.consumed,
        span=outer.span,
        folder=joined(outer.folder, command.folder),
        input=outer.input if shares_input else command.input,
    )


def _input(draft: Draft, redirects: tuple[Redirect, ...], outputs: dict[Draft, str | None]) -> str | None:
    for redirect in reversed(draft.redirects if draft.feeders else redirects):
        if redirect.operator.startswith("<") and redirect.descriptor in ("", "0"):
            return redirect.target if redirect.operator.startswith("<<") else None
    texts = [outputs.get(feeder) for feeder in draft.feeders or ()]
    if not texts or None in texts:
        return None
    return "".join(filter(None, texts))[:MAX_CHARACTERS]


def _path(command: Command, name: str) -> str:
    return posixpath.normpath(joined(command.folder, name))
