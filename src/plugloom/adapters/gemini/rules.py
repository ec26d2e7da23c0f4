"""Gemini CLI's policies, and its older lists of tools."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from plugloom.adapters.common.files import Files, Layers, items, section, strings
from plugloom.adapters.common.rules import Rule, RuleSet, RulesReader, hooks_in_layers, split_rule
from plugloom.adapters.common.rules.calls import subjects_of
from plugloom.adapters.common.rules.rule import Says, fits, prefix_pattern, rules_in
from plugloom.adapters.common.rules.subjects import Run, Subject, covers
from plugloom.model.events import ToolCall
from plugloom.model.rules import NO_RULE, Ruling

from . import settings
from .overlay import real_home

_SHELL = ("run_shell_command", "ShellTool")
_DECISIONS: dict[str, Says] = {"deny": "deny", "ask_user": "ask"}


class GeminiRules(RulesReader):
    def read(self, files: Files) -> RuleSet:
        layers, home = settings.layers(self.launch, files), real_home(self.launch) / ".gemini"
        named = self._named_policies(layers)
        folders = [*named, *(at / "policies" for at in (settings.SYSTEM, home, self.launch.cwd / ".gemini"))]
        policies = [*named, *(file for at in folders for file in files.glob(at, "*.toml"))]
        policies += files.glob(home / "extensions", "*/policies/*.toml")
        rules = [one for file in policies for rule in items(files.toml(file).get("rule")) for one in _of(rule, file)]
        rules += [rule for file, data in layers.items() for rule in _listed(section(data, "tools"), file)]
        flagged = rules_in(" ".join(settings.GRAMMAR.values(self.launch.args, "--allowed-tools")))
        rules += _listed({"allowed": flagged}, "--allowed-tools")
        extensions = files.layers(files.glob(home / "extensions", "*/hooks/hooks.json"))
        return RuleSet(rules, hooks_in_layers(layers | extensions, _SHELL), [*folders, *map(Path, layers)])

    def missed_by_yolo(self, call: ToolCall, cwd: Path) -> Ruling:
        """Why to bring back the dialog of a call that `--approval-mode=yolo` would run.

        A hook's "ask" replaces a deny, so a call that a policy plainly names is left to Gemini CLI.
        """
        subjects = list(subjects_of(call, cwd, self.launch.env))
        for rule in self.rules():
            covered = [one for one in subjects if covers(rule, one) and not rule.only_rewrites]
            if any(_plainly_names(rule, one) for one in covered):
                return NO_RULE
        return self.ruling(call, cwd)

    def _named_policies(self, layers: Layers) -> list[Path]:
        given = settings.GRAMMAR.values(self.launch.args, "--policy", "--admin-policy")
        for data in layers.values():
            given += [*strings(data.get("policyPaths")), *strings(data.get("adminPolicyPaths"))]
        names = [name.strip() for names in given for name in names.split(",") if name.strip()]
        return [self.launch.cwd / re.sub(r"^~(?=/|$)", lambda _: str(self.home), name) for name in names]


def _plainly_names(rule: Rule, subject: Subject) -> bool:
    if rule.says == "ask" and rule.tool.startswith("mcp__"):
        return False  # Gemini CLI can let such a call through
    if not (rule.pattern and isinstance(subject, Run)):
        return True
    if (command := subject.command) is None or command.env or not {"bash", "sh"}.issuperset(command.via):
        return False
    return fits(" ".join(word.source for word in command.words), rule.pattern)


def _of(given: object, file: Path) -> Iterator[Rule]:
    """A rule with a regular expression could be about any call of its tool, and an unknown decision could be a no."""
    rule, source = section(given), str(file)
    if rule.get("decision") == "allow":
        return
    says = _DECISIONS.get(str(rule.get("decision")), "unsure")
    if "commandRegex" in rule or "argsPattern" in rule:
        says = "unsure"
    for tool in strings(rule.get("toolName")) or ["*"]:
        if "mcpName" in rule:
            yield Rule(says, "tool", "", f"on {rule['mcpName']}.{tool}", source, f"mcp__{rule['mcpName']}__{tool}")
        elif prefixes := strings(rule.get("commandPrefix")):
            yield from (Rule(says, "command", f"{one.strip()} *", f"on `{one}`", source) for one in prefixes)
        else:
            yield Rule(says, "tool", "", f"on {tool}", source, tool)


def _listed(tools: Mapping[str, Any], source: str) -> Iterator[Rule]:
    lists: dict[str, Says] = {"exclude": "deny", "confirmationRequired": "ask"}
    for key, says in lists.items():
        for text in strings(tools.get(key)):
            tool, specifier = split_rule(text)
            if tool in _SHELL:
                yield Rule(says, "command", prefix_pattern(specifier), text, source)
            else:
                yield Rule(says, "tool", "", text, source, tool)
    for text in strings(tools.get("core")) + strings(tools.get("allowed")):
        tool, specifier = split_rule(text)
        if tool in _SHELL and specifier:  # a list that names some commands refuses all others
            yield Rule("unsure", "command", "", f"that allows only {text}", source, only_rewrites=True)
