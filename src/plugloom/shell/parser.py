"""From a syntax tree to the simple commands in it."""

import re
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from plugloom.shell.grammar import syntax_tree
from plugloom.shell.syntax import Command, Redirect, Script, Word
from plugloom.shell.wrappers import SHELLS, started_by

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CHARACTERS = 100_000
CPU_SECONDS = 0.04
_MAX_WRAPPERS = 8
_COMMANDS = {"command", "declaration_command", "unset_command"}
_REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_PLAIN = {
    *("program", "list", "pipeline", "redirected_statement", "command", "command_name", "file_redirect", "comment"),
    *("file_descriptor", "word", "number", "string", "string_content", "raw_string", "ansi_c_string", "concatenation"),
    *("variable_name", "simple_expansion", "special_variable_name", "variable_assignment"),
}
_SPACES = re.compile(r"(?:[ \t]|\\\n)*")


@lru_cache(maxsize=32)
def parse(text: str) -> Script:
    """The commands that `text` would run. Never raises, and gives up on a text that is too long or too tangled."""
    syntax_tree("", 0)  # loading the grammar is not charged to the text
    reader = _Reader(text[:MAX_CHARACTERS], Command(()), time.thread_time() + CPU_SECONDS)
    complete = reader.complete and len(text) <= MAX_CHARACTERS
    return Script(tuple(reader.commands), complete, complete and reader.plain)


@dataclass(frozen=True, slots=True)
class _Place:
    """What the constructs around a node do to the commands in it."""

    piped: bool
    consumed: bool
    redirects: tuple["Node", ...] = ()


class _Reader:
    """Walks one tree without recursion. `outer` is the shell that was handed this text, if any."""

    def __init__(self, text: str, outer: Command, deadline: float) -> None:
        self.text, self.outer, self.deadline = text, outer, deadline
        self.commands: list[Command] = []
        self.plain = True
        root, self.complete = syntax_tree(text, deadline - CPU_SECONDS / 2)
        pending = [(root, _Place(outer.piped, outer.consumed))]
        while pending and self._in_time():
            pending.extend(reversed(self._visit(*pending.pop())))

    def _in_time(self) -> bool:
        in_time = time.thread_time() < self.deadline
        self.complete &= in_time
        return in_time

    def _visit(self, node: "Node", place: _Place) -> list[tuple["Node", _Place]]:
        kind, children = node.type, node.named_children
        if kind not in _PLAIN or (kind == "program" and any(child.type == "&" for child in node.children)):
            self.plain = False
        bare = replace(place, redirects=()) if place.redirects else place
        if kind in _COMMANDS:
            self._add(node, place)
            return [(child, bare) for child in children]
        if kind in ("command_substitution", "process_substitution"):
            return [(child, _Place(piped=False, consumed=True)) for child in children]
        if kind == "redirected_statement":
            redirects = tuple(child for child in children if child.type in _REDIRECTS)
            self.plain &= len(redirects) < len(children)
            inside = replace(place, redirects=redirects + place.redirects)
            return [(child, bare if child.type in _REDIRECTS else inside) for child in children]
        if kind in ("pipeline", "list"):
            # The grammar hangs the redirect in `a && b > file` on the whole list; the shell gives it to b.
            places = [bare] * (len(children) - 1) + [place]
            if kind == "pipeline":
                fed = node.children[0].type in ("|", "|&")  # the rest of a line that opens a here-document
                places = [
                    _Place(each.piped or fed or at > 0, each.consumed or at < len(places) - 1, each.redirects)
                    for at, each in enumerate(places)
                ]
            return list(zip(children, places, strict=False))
        if kind == "variable_assignment":
            self.plain &= any(self._leads(command, node) for command in self.commands[-2:])
        return [(child, place) for child in children]

    def _leads(self, command: Command, assignment: "Node") -> bool:
        return self._source(assignment) in command.env and assignment.end_byte < command.span[0]

    def _source(self, node: "Node") -> str:
        return self.text[node.start_byte : node.end_byte]

    def _add(self, node: "Node", place: _Place) -> None:
        env: list[str] = []
        parts: list[Node] = []
        redirects = list(place.redirects)
        for child in node.children:
            if child.type in _REDIRECTS:
                redirects.append(child)
            elif child.type == "variable_assignment" and not parts:
                env.append(self._source(child))
            else:
                parts.append(child)
        for redirect in redirects:
            # In `rm 2>/dev/null -rf x` the grammar takes the last two words for more targets.
            strays = redirect.children_by_field_name("destination")[1:] + redirect.children_by_field_name("argument")
            self.plain &= not strays
            parts += strays
        if not (spans := self._word_spans(parts)):
            return
        read = tuple(map(self._redirect, redirects))
        feeds_pipe = any(child.type == "pipeline" for redirect in redirects for child in redirect.children)
        command = Command(
            words=tuple(Word.read(self.text[start:end]) for start, end in spans if self._in_time()),
            env=(*self.outer.env, *env),
            redirects=read,
            via=(*self.outer.via, self.outer.program) if self.outer.words else (),
            piped=place.piped,
            consumed=place.consumed or feeds_pipe or any(redirect.takes_output for redirect in read),
            span=self.outer.span if self.outer.words else (spans[0][0], spans[-1][1]),
        )
        if command.words:
            self._follow(command)

    def _word_spans(self, parts: list["Node"]) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for part in parts:
            start, end = part.start_byte, part.end_byte
            gap = self.text[spans[-1][1] : start] if spans else " "
            self.plain &= bool(_SPACES.fullmatch(gap)) and not self.text[start:end].startswith("\n")
            if not gap.replace("\\\n", ""):  # the grammar splits some words that the shell does not
                start = spans.pop()[0]
            if start < end:
                spans.append((start, end))
        return spans

    def _redirect(self, node: "Node") -> Redirect:
        descriptor = node.child_by_field_name("descriptor")
        operator = next((child.type for child in node.children if not child.is_named), "")
        kinds = ("heredoc_body",) if node.type == "heredoc_redirect" else None
        targets = [child for child in node.named_children if child != descriptor and (not kinds or child.type in kinds)]
        target = self._source(targets[0]) if targets else ""
        return Redirect(
            self._source(descriptor) if descriptor else "", operator, target if kinds else Word.read(target).text
        )

    def _follow(self, command: Command) -> None:
        self.commands.append(command)
        started = list(started_by(command))
        if command.program in SHELLS and not started and all(word.startswith("-") for word in command.argv[1:]):
            started = [redirect.target for redirect in command.redirects if redirect.operator.startswith("<<")]
        for inner in started:
            if len(command.via) >= _MAX_WRAPPERS or not self._in_time():
                self.complete = False
            elif isinstance(inner, Command):
                self._follow(inner)
            else:
                nested = _Reader(inner, command, self.deadline)
                self.commands += nested.commands
                self.complete &= nested.complete
                self.plain = False
