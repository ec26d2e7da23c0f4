"""Claude Code's ask and deny rules. The mod can ask Claude about a call, but not about what the call hides."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.common.files import Files
from plugloom.adapters.common.launch import Launch
from plugloom.adapters.common.rules import Rule, RuleSet, RulesReader, split_rule
from plugloom.adapters.common.rules.rule import Says, command_pattern, host_pattern, path_pattern, rules_in
from plugloom.model.events import ToolCall, Verdict

from .allowed import Allowed
from .own_hooks import front_matter
from .settings import Settings, SettingsReader, Written

_MODES_THAT_REFUSE = ("plan", "dontAsk", "auto")
_DISALLOWED = re.compile(r"^disallowed-?tools *:(.*(?:\n[ \t\-\]].*|\n(?=\n))*)", re.IGNORECASE | re.MULTILINE)
_FRONT_MATTER = ("skills/*/SKILL.md", "commands/**/*.md", "agents/**/*.md")


class ClaudeRules(RulesReader):
    def __init__(self, launch: Launch, project: Path) -> None:
        self.holds_rules = launch.notes.hooks  # the mod is told of a rule that Claude still holds
        self._reader = SettingsReader(launch, project)
        self.config = self._reader.config
        super().__init__(launch, project)

    def settings(self) -> Settings:
        self.refresh()
        return self._settings

    def read(self, files: Files) -> RuleSet:
        settings = self._settings = self._reader.read(files)
        rules = [self._of("deny", one) for one in settings.deny] + [self._of("ask", one) for one in settings.ask]
        for pattern in settings.unsandboxed:
            text = f"that runs `{pattern}` outside the sandbox"
            rules.append(Rule("unsure", "command", command_pattern(pattern), text, "your settings", only_rewrites=True))
        reading = RuleSet(rules, settings.own_hooks, settings.files)
        if self.launch.notes.hooks:
            reading.overruled = settings.dialog_hooks  # Claude takes the first answer
            rules += [replace(self._of("unsure", one), only_rewrites=True) for one in self._in_front_matter(files)]
            for source, managed in settings.managed.items():
                if managed.get("policyHelper"):
                    files.unread[f"The policyHelper of {source}"] = "only Claude Code gets its answer"
        return reading

    def verdict(self, call: ToolCall, cwd: Path, project: Path, mode: str) -> tuple[Verdict, bool]:
        """`ToolCalled.verdict` and `ruled` on hooks. `project` is the folder that Claude works in."""
        if call.args.get("dangerouslyDisableSandbox") or self.judge(call, cwd, rewriting=False).objects:
            return "unknown", True
        guards_reading = any(rule.about == "read" for rule in self.rules())
        allowed = Allowed([one.text for one in self.settings().allow], guards_reading, cwd, project, mode)
        if call.command and allowed.covers(call.command):
            return "allow", False
        return "unknown", mode in _MODES_THAT_REFUSE

    def _of(self, says: Says, written: Written) -> Rule:
        text, source = written.text, written.source
        tool, specifier = split_rule(text)
        path = path_pattern(specifier, written.anchor, self.home)
        if tool == "Bash" and not re.match(r"(run_in_background|timeout|description|dangerously\w+) *:[^*]", specifier):
            return Rule(says, "command", command_pattern(specifier), text, source)
        if tool == "Read" or (tool in ("Grep", "Glob") and specifier):
            return Rule(says, "read", path, text, source)
        if tool == "Edit" or (tool in ("Write", "MultiEdit", "NotebookEdit") and specifier):
            return Rule(says, "write", path, text, source)
        if specifier.startswith("domain:"):
            return Rule(says, "host", host_pattern(specifier), text, source)
        return Rule(says, "tool", specifier, text, source, "Agent" if tool == "Task" else tool)

    def _in_front_matter(self, files: Files) -> Iterator[Written]:
        """What skills and subagents deny. No hook says which are active, so all of them count against a rewrite.

        One that denies a whole tool denies the rewritten call too, and needs no help.
        """
        folders = [self.config, *(at / ".claude" for at in (self.launch.cwd, *self.launch.cwd.parents, self.project))]
        for folder in dict.fromkeys([*folders, *self._settings.plugins]):
            for kind, _, pattern in (one.partition("/") for one in _FRONT_MATTER):
                for file in files.glob(folder / kind, pattern):
                    texts = rules_in(" ".join(_DISALLOWED.findall(front_matter(files.read(file)))))
                    yield from (Written(one.lstrip("['\""), str(file), self.launch.cwd) for one in texts if "(" in one)
