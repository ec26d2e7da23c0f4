"""OpenCode's permission rules: of those that match, the last one counts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from plugloom.adapters.base import Json
from plugloom.model.events import ToolCall
from plugloom.shell import parse

OUTSIDE = "external_directory"
_OUTSIDE_WORD = re.compile(r"(^|=)[/~]|\.\.")


class Rule(NamedTuple):
    permission: str
    pattern: str
    action: str

    @property
    def stands(self) -> bool:
        """A deny, or an ask with a pattern of its own. An ask for everything is only the way to get dialogs at all."""
        return self.action == "deny" or (self.action == "ask" and self.pattern != "*")


@dataclass(frozen=True)
class Rules:
    rules: list[Rule]
    sandboxed: bool = False

    @classmethod
    def read(cls, told: Json) -> Self:
        rules = [Rule(rule["permission"], rule["pattern"], rule["action"]) for rule in told["rules"]]
        return cls(rules, bool(told.get("sandbox")))

    def stand_against(self, permission: str, subjects: Iterable[str]) -> bool:
        """Whether a rule that dangerous mode leaves in force decides on any of these."""
        own = [rule for rule in reversed(self.rules) if _fits(permission, rule.permission)]
        deciding = (next((rule for rule in own if _fits(subject, rule.pattern)), None) for subject in subjects)
        return any(rule and rule.stands for rule in deciding)

    def could_refuse(self, call: ToolCall) -> bool:
        """Whether a rewrite might get past such a rule or run into one. In doubt it might."""
        if call.command is None:
            return self._any_stands("edit" if call.edits else (call.raw or {}).get("tool", ""), OUTSIDE)
        script = parse(call.command)
        if self.sandboxed or not script.complete:  # Kilo's sandbox has a dialog that only a person can answer
            return True
        if self.stand_against("bash", ["", *_subjects(call.command)]):  # "" stands for a command that no rule names
            return True
        if any(redirect.touches_file for command in script.commands for redirect in command.redirects):
            return self._any_stands("bash", OUTSIDE)
        # The CLI looks for paths only in the commands that it knows, and would not know the rewritten one.
        words = [word for command in script.commands for word in command.words[1:]]
        leaves = "workdir" in call.args or any(not word.literal or _OUTSIDE_WORD.search(word.text) for word in words)
        return leaves and self._any_stands(OUTSIDE)

    def _any_stands(self, *permissions: str) -> bool:
        return any(rule.stands and _fits(one, rule.permission) for rule in self.rules for one in permissions)


def _subjects(text: str) -> Iterator[str]:
    """Each command as the CLI may see it: with and without its assignments, and with its redirections."""
    for command in parse(text).commands:
        start, end = command.span
        yield text[start:end]
        yield " ".join([*command.env, text[start:end]])
        if command.redirects:
            yield text[start:].strip()
            yield " ".join([*command.env, text[start:].strip()])


def _fits(subject: str, pattern: str) -> bool:
    """`git *` also fits a bare `git`."""
    subject, pattern = subject.replace("\\", "/"), pattern.replace("\\", "/")
    patterns = (pattern, pattern.removesuffix(" *"))
    return any(fnmatchcase(subject, one.replace("[", "[[]")) for one in patterns)
