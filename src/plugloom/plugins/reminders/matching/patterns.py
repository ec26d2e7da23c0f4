"""Tool patterns: `Bash`, `Edit|Write`, `mcp__*`, `/regex/`, `Bash(git *)`, `Edit(file_path ~ '*.toml')`."""

import re
from dataclasses import dataclass

from ..problems import RuleError, quote
from . import matchers
from .conditions import Check
from .facts import ANY_ELEMENT, MAIN_ARGUMENT, TOOL, Step, argument
from .matchers import Matcher

_OPS = {"~": "glob", "=": "exact", "=~": "regex", "!~": "not_glob", "!=": "not_exact", "!=~": "not_regex"}
_OP = r"!=~|=~|!=|!~|~|="
_NAME = r"(?:[\w-]++|\*)"
_INDEX = r"\[\s*+(?:[0-9]{1,9}|\*)\s*+\]"
_PATH = rf"{_NAME}(?:\.{_NAME}|{_INDEX}|(?!))*+"
# The second form is a condition with a broken path, which should not pass for a glob.
_STARTS_CONDITION = re.compile(rf"""{_PATH}\s*+(?:{_OP})|[\w.*\[\]-]*+\s*+(?:{_OP})\s*+["']""")
_STARTS_COMMAND = re.compile(r"""[a-z0-9-]++ +~/|[A-Z][A-Z0-9_]++=[^\s"'~]""")  # `cat ~/x` and `CI=1 make`
_STEP = re.compile(rf"{_NAME}|{_INDEX}")
_BRACKETING = re.compile(r"\\.|[()/]", re.DOTALL)
_SPACE = re.compile(r"\s*")
_EXAMPLE = "as in Edit(file_path ~ '*.toml')"


@dataclass(frozen=True, slots=True)
class ToolPattern:
    names: frozenset[str]
    """The tools that it can match, where it names them outright. Empty if a check decides."""
    checks: tuple[Check, ...]


def parse(text: str) -> ToolPattern:
    """Raises RuleError with the offset of the fault."""
    matchers.check_length(text)
    return _Parser(text).pattern()


def parse_path(text: str) -> tuple[Step, ...]:
    """`items[0].id` as steps. In any other text only dots count, so that every key can be named."""
    if not re.fullmatch(_PATH, text):
        return tuple(text.split("."))
    return tuple(map(_read_step, _STEP.findall(text)))


def _read_step(step: str) -> Step:
    if not step.startswith("["):
        return step
    return ANY_ELEMENT if "*" in step else int(step[1:-1])


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def pattern(self) -> ToolPattern:
        names, checks = self._regex_name() if self._take("/") else self._names()
        if self._take(r"\("):
            checks += self._arguments()
        if self._skip_spaces() < len(self.text):
            raise self._error(f"unexpected {quote(self.text[self.at :])}", f"Arguments go in parentheses, {_EXAMPLE}.")
        return ToolPattern(frozenset(names), tuple(checks))

    def _regex_name(self) -> tuple[list[str], list[Check]]:
        start, body = self.at, self._until("/", "the regex is not closed")
        if not body:
            raise self._error("the regex is empty", "For every tool, write *.")
        return [], [Check(TOOL, self._matcher("regex", body, start))]

    def _names(self) -> tuple[list[str], list[Check]]:
        start = self.at
        names: list[str] = []
        while not names or self._take(r"\|"):
            names.append(self._expect(r"[^\s()|]+", "a tool's name", "Write one such as Bash, or * for every tool."))
        if "*" in names:
            return [], []
        if not any(wildcard in name for name in names for wildcard in "*?["):
            return names, []
        glob = names[0] if len(names) == 1 else f"{{{','.join(names)}}}"
        return [], [Check(TOOL, self._matcher("glob", glob, start))]

    def _arguments(self) -> list[Check]:
        start = self._skip_spaces()
        if _STARTS_CONDITION.match(self.text, start) and not _STARTS_COMMAND.match(self.text, start):
            checks = [self._condition()]
            while self._take(","):
                checks.append(self._condition())
            self._expect(r"\)", "a comma or )", "Join conditions with commas, and close the parenthesis.")
            return checks
        glob = self._until(")", "the parenthesis is not closed").strip()
        if not glob:
            raise self._error("the parentheses are empty", "Remove them, or write (*).", start)
        return [] if glob == "*" else [Check(MAIN_ARGUMENT, self._matcher("glob", glob, start))]

    def _condition(self) -> Check:
        path = self._expect(_PATH, "a field's name", f"Start the condition with one, {_EXAMPLE}.")
        op = self._expect(_OP, "an operator", f"A field such as a.b or a[0] is followed by one of {' '.join(_OPS)}.")
        mark = self._expect("[\"']", "a quoted value", f"Put the value in straight quotes, {_EXAMPLE}.")
        start = self.at
        closed = re.compile(rf"((?:[^\\{mark}]|\\.)*+){mark}", re.DOTALL).match(self.text, start)
        if not closed:
            raise self._error("the quote is not closed", f"End the value with {mark}.", start - 1)
        self.at = closed.end()
        value = re.sub(rf"\\([\\{mark}])", r"\1", closed[1])
        return Check(argument(parse_path(path)), self._matcher(_OPS[op], value, start))

    def _matcher(self, op: str, value: str, start: int) -> Matcher:
        try:
            return matchers.named(op)(value)
        except RuleError as error:
            raise self._error(error.message, error.fix, start) from None

    def _until(self, end: str, fault: str) -> str:
        """The text up to the first `end` that is neither escaped nor inside parentheses."""
        depth, start = 0, self.at
        for token in _BRACKETING.finditer(self.text, start):
            if token[0] == end and depth <= 0:
                self.at = token.end()
                return self.text[start : token.start()]
            depth += {"(": 1, ")": -1}.get(token[0], 0)
        raise self._error(fault, f"End it with {end}, and put a backslash before a lone parenthesis.", len(self.text))

    def _skip_spaces(self) -> int:
        self.at = space.end() if (space := _SPACE.match(self.text, self.at)) else self.at
        return self.at

    def _take(self, token: str) -> str:
        found = re.compile(token).match(self.text, self._skip_spaces())
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def _expect(self, token: str, what: str, fix: str) -> str:
        if taken := self._take(token):
            return taken
        rest = self.text[self.at :]
        raise self._error(f"expected {what}, found {quote(rest, 20) if rest else 'nothing'}", fix)

    def _error(self, message: str, fix: str, offset: int | None = None) -> RuleError:
        return RuleError("InvalidPattern", message, fix, self.at if offset is None else offset)
