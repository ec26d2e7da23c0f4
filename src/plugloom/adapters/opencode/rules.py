"""OpenCode's permission rules, as it tells them for a call's session. Of those that match, the last one counts."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, Self

from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.launch import Launch
from plugloom.adapters.common.records import Json, raw_of, remember
from plugloom.adapters.common.rules import Rule, RuleSet, RulesReader
from plugloom.adapters.common.rules.calls import subjects_of
from plugloom.adapters.common.rules.rule import Says
from plugloom.adapters.common.rules.subjects import File, Run, Subject, covers
from plugloom.model.events import ToolCall
from plugloom.model.rules import Ruling
from plugloom.shell import parse

OUTSIDE = "external_directory"
_GENERAL = frozenset(
    f"* {OUTSIDE} bash read edit glob grep list task skill lsp webfetch websearch codesearch todoread todowrite".split()
)
"""A plain ask for one of these is only the way to get dialogs at all."""
_PERMISSIONS = {"command": "bash", "read": "read", "write": "edit"}
_OUTSIDE_WORD = re.compile(r"(^|=)[/~]|\.\.")
_CALLS_KEPT = 200
_SOURCE = "the CLI's settings"


class Permission(NamedTuple):
    name: str
    pattern: str
    action: str
    stands: bool
    """Dangerous mode leaves it in force: a deny, or an ask for a pattern or for a tool that the person has named."""

    def as_rule(self, subject: Subject) -> Rule:
        says: Says = "deny" if self.action == "deny" else "ask"
        pattern = "" if self.pattern == "*" else self.pattern.replace("?", "*")
        return Rule(says, subject.about, pattern, f"{self.name}: {self.pattern}", _SOURCE)


@dataclass(frozen=True)
class SessionRules:
    """The rules of one session, the strongest first."""

    permissions: Sequence[Permission]
    sandboxed: bool = False

    @classmethod
    def read(cls, told: Json) -> Self:
        named = set(told.get("named", ())) - _GENERAL
        permissions = []
        for rule in reversed(told["rules"]):
            name, pattern, action = rule["permission"], rule["pattern"], rule["action"]
            stands = action == "deny" or (action == "ask" and (pattern != "*" or name in named))
            permissions.append(Permission(name, pattern, action, stands))
        return cls(permissions, bool(told.get("sandbox")))

    def against(self, name: str, texts: Iterable[str]) -> Permission | None:
        """A standing rule that decides on one of these, matched as the CLI does."""
        deciding = (next((one for one in self._named(name) if _fits(text, one.pattern)), None) for text in texts)
        return next((one for one in deciding if one and one.stands), None)

    def against_subject(self, subject: Subject) -> Permission | None:
        """The same, however the call spells it. Only an exact match makes an exception to a standing rule."""
        whole_line = isinstance(subject, Run) and subject.command is None
        if subject.about not in _PERMISSIONS or (whole_line and not parse(subject.text).doubts):
            return None
        texts = [subject.text]
        if isinstance(subject, File):
            target = os.path.realpath(subject.path)
            texts = [target, os.path.relpath(target, os.path.realpath(subject.disk.cwd))]
        for one in self._named(_PERMISSIONS[subject.about]):
            if one.stands and covers(one.as_rule(subject), subject):
                return one
            if not one.stands and any(_fits(text, one.pattern) for text in texts):
                break
        return None

    def against_rewrite(self, call: ToolCall) -> Permission | None:
        """A standing rule that only the CLI's view of the call could meet, which a rewrite changes."""
        if call.command is None:
            return self._any_standing("edit" if call.edits else section(call.raw).get("tool", ""), OUTSIDE)
        # "" stands for a command that no rule names.
        if found := self.against("bash", ["", *_as_the_cli_sees(call.command)]):
            return found
        commands = parse(call.command).commands
        if any(redirect.touches_file for command in commands for redirect in command.redirects):
            return self._any_standing("bash", OUTSIDE)
        # The CLI looks for paths only in the commands that it knows, and would not know the rewritten one.
        words = [word for command in commands for word in command.words[1:]]
        leaves = "workdir" in call.args or any(not word.literal or _OUTSIDE_WORD.search(word.text) for word in words)
        return self._any_standing(OUTSIDE) if leaves else None

    def _named(self, name: str) -> Iterator[Permission]:
        return (one for one in self.permissions if _fits(name, one.name))

    def _any_standing(self, *names: str) -> Permission | None:
        return next((one for name in names for one in self._named(name) if one.stands), None)


class OpenCodeRules(RulesReader):
    def __init__(self, launch: Launch, project: Path) -> None:
        super().__init__(launch, project)
        self._told: dict[str, SessionRules] = {}

    def read(self, files: Files) -> RuleSet:
        prefix, env = self.launch.cli.upper(), self.launch.env
        folders = [Path(env.get("XDG_CONFIG_HOME") or self.home / ".config") / self.launch.cli]
        if folder := env.get(f"{prefix}_CONFIG_DIR"):
            folders.append(self.launch.cwd / folder)
        named = [at / f"{self.launch.cli}.{suffix}" for at in folders for suffix in ("json", "jsonc")]
        if file := env.get(f"{prefix}_CONFIG"):
            named.append(self.launch.cwd / file)
        return RuleSet(files=named)

    def take(self, call_id: str, reply: Json | None) -> None:
        """Keep what the bridge's `rules` has said for a call. None if it gave no answer."""
        self._told.pop(call_id, None)
        if reply is not None:
            remember(self._told, call_id, SessionRules.read(reply), most=_CALLS_KEPT)

    def stands_against(self, call_id: str, permission: str, patterns: Iterable[str]) -> bool:
        """Whether a standing rule is what opened a dialog."""
        told = self._told.get(call_id)
        return told is None or told.against(permission, patterns) is not None

    def ruling(self, call: ToolCall, cwd: Path) -> Ruling:
        if call.id not in self._told:
            return Ruling("unsure", "the CLI did not tell its rules")
        return super().ruling(call, cwd)

    def missed_by_auto(self, call: ToolCall, cwd: Path) -> Ruling:
        """Why `--auto` must not approve a call."""
        if (ruling := self.ruling(call, cwd)).objects:
            return ruling
        told, paths = self._told[call.id], [one for one in subjects_of(call, cwd, self.launch.env) if _is_outside(one)]
        found = told.against(OUTSIDE, (os.path.normpath(file.text) for file in paths))
        tool = raw_of(call)["tool"]
        if tool not in _PERMISSIONS.values():  # its rules are on the tool as a whole, or on one of its arguments
            found = found or told.against(tool, ["*", *(arg for arg in call.args.values() if isinstance(arg, str))])
        if found and found.action == "ask":
            return Ruling("ask", f"the ask rule {found.name}: {found.pattern} in {_SOURCE} covers it")
        return ruling

    def rewrite_ruling(self, original: ToolCall, rewritten: ToolCall, cwd: Path) -> Ruling:
        if (told := self._told.get(original.id)) is None:
            return Ruling("unsure", "the CLI takes a rewrite only in dangerous mode, and once it has told its rules")
        if told.sandboxed:
            return Ruling("unsure", "the CLI's sandbox has a dialog that only a person can answer")
        if found := told.against_rewrite(original) or told.against_rewrite(rewritten):
            return Ruling("unsure", f"the rule {found.name}: {found.pattern} in {_SOURCE} may cover it")
        return super().rewrite_ruling(original, rewritten, cwd)

    def covering(self, call: ToolCall, subjects: Sequence[Subject], *, rewriting: bool) -> tuple[Rule, Subject] | None:
        for subject in subjects:
            if found := self._told[call.id].against_subject(subject):
                return found.as_rule(subject), subject
        return None


def _is_outside(subject: Subject) -> bool:
    return isinstance(subject, File) and not Path(os.path.normpath(subject.path)).is_relative_to(subject.disk.cwd)


def _as_the_cli_sees(text: str) -> Iterator[str]:
    """Each command with and without its assignments, and with its redirections."""
    for command in parse(text).commands:
        start, end = command.span
        yield text[start:end]
        yield " ".join([*command.env, text[start:end]])
        if command.redirects:
            yield text[start:].strip()
            yield " ".join([*command.env, text[start:].strip()])


def _fits(text: str, pattern: str) -> bool:
    """`git *` also fits a bare `git`."""
    text, pattern = text.replace("\\", "/"), pattern.replace("\\", "/")
    return any(fnmatchcase(text, one.replace("[", "[[]")) for one in (pattern, pattern.removesuffix(" *")))
