"""Codex's rules: `prefix_rule`s, the approval modes of MCP tools, and an organisation's requirements."""

import ast
import base64
import itertools
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from plugloom.adapters.common.files import Files, Layers, items, managed_preferences, section
from plugloom.adapters.common.rules import Rule, RuleSet, RulesReader, hooks_in_layers
from plugloom.adapters.common.rules.rule import Says, host_pattern

from . import config

_DECISIONS: dict[str, Says] = {"prompt": "ask", "forbidden": "deny", "deny": "deny"}
_ASKING_MODES = ("prompt", "writes")
_PARAMETERS = {"prefix_rule": ("pattern", "decision"), "network_rule": ("host", "protocol", "decision")}
_OWN_CHECK = Rule("unsure", "command", "rm *", "on `rm`", "Codex itself", only_rewrites=True)


class CodexRules(RulesReader):
    def read(self, files: Files) -> RuleSet:
        home, folders = config.home(self.launch), config.folders(self.launch)
        tables = config.layers(self.launch, files) | _of_organisation(home, files)
        hook_files = [at / "hooks.json" for at in folders]
        hook_files += files.glob(home / "plugins/cache", "*/*/*/hooks/hooks.json")
        tables |= files.layers(hook_files)
        rules = [_OWN_CHECK]
        for source, table in tables.items():
            rules += [*_required(table, source), *_on_mcp_tools(table, source)]
        for file in (file for at in folders for file in files.glob(at / "rules", "*.rules")):
            calls = files.parse(str(file), files.read(file), _calls_in).get("calls", ())
            rules += [rule for given in calls for rule in _rules_of(given, str(file))]
        settings_files = [Path(source) for source in tables if source.startswith("/")]
        return RuleSet(rules, hooks_in_layers(tables), [home / "rules", *settings_files])


def _of_organisation(home: Path, files: Files) -> Layers:
    """From the machine's files, from device management, and from the copy that Codex keeps of its server's."""
    named = (config.SYSTEM / "requirements.toml", config.SYSTEM / "managed_config.toml", home / "managed_config.toml")
    tables: Layers = {str(file): files.toml(file) for file in named}
    for file in managed_preferences("com.openai.codex"):
        profile = files.plist(file)
        for key in ("requirements_toml_base64", "config_toml_base64"):
            source = f"{key} of {file}"
            tables[source] = files.parse(source, str(profile.get(key, "")), _from_base64)
    cache = home / "cloud-config-bundle-cache.json"
    saved = files.json(cache)
    if saved and "bundle" not in section(saved, "signed_payload"):
        files.unread[str(cache)] = "its form is not known"
    for kind, layers in section(saved, "signed_payload", "bundle").items():
        fragments = [section(one) for layer in section(layers).values() for one in items(layer)]
        for number, fragment in enumerate(fragments, 1):
            source = f"{kind} {number} of {cache}"
            tables[source] = files.parse(source, str(fragment.get("contents")), tomllib.loads)
    return tables


def _from_base64(text: str) -> object:
    return tomllib.loads(base64.b64decode(text).decode("utf-8-sig"))


def _calls_in(source: bytes) -> object:
    """The arguments of each rule in a Starlark file. Raises ValueError unless they are written out."""
    try:
        nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    except SyntaxError as error:
        raise ValueError(f"{error.msg} in line {error.lineno}") from None
    calls = []
    for node in nodes:
        if parameters := _PARAMETERS.get(getattr(node.func, "id", "")):
            given = dict(zip(parameters, node.args, strict=False)) | {str(one.arg): one.value for one in node.keywords}
            try:
                call = {name: ast.literal_eval(given[name]) for name in parameters if name in given}
            except (ValueError, TypeError):
                call = {}
            if parameters[0] not in call or "None" in given:
                raise ValueError(f"the rule in line {node.lineno} is computed, and only Codex can work it out")
            calls.append(call)
    return {"calls": calls}


def _rules_of(given: Mapping[str, Any], source: str) -> Iterator[Rule]:
    """An allow rule lets its command out of the sandbox, which a rewritten command would stay in."""
    says = _DECISIONS.get(str(given.get("decision")))
    if "host" in given:
        if says:
            yield Rule(says, "host", host_pattern(str(given["host"])), f"on {given['host']}", source)
        return
    for words in itertools.product(*map(items, items(given.get("pattern")))):
        prefix = " ".join(map(str, words))
        yield Rule(says or "unsure", "command", f"{prefix} *", f"on `{prefix}`", source, only_rewrites=not says)


def _required(table: Mapping[str, Any], source: str) -> Iterator[Rule]:
    for rule in map(section, items(section(table, "rules").get("prefix_rules"))):
        words = [section(word).get("any_of") or section(word).get("token", "*") for word in items(rule.get("pattern"))]
        yield from _rules_of({"pattern": words, "decision": rule.get("decision", "prompt")}, source)


def _on_mcp_tools(table: Mapping[str, Any], source: str) -> Iterator[Rule]:
    """Servers may come with a plugin. The tools of all apps are on one server, with the app's name in theirs."""
    groups = [
        section(table, "mcp_servers"),
        *(section(one, "mcp_servers") for one in section(table, "plugins").values()),
    ]
    servers = [(f"mcp__{name}__", name, section(server)) for group in groups for name, server in group.items()]
    servers += [("mcp__codex_apps*", name, section(app)) for name, app in section(table, "apps").items()]
    for prefix, name, server in servers:
        modes = {tool: section(own).get("approval_mode") for tool, own in section(server, "tools").items()}
        modes["*"] = server.get("default_tools_approval_mode")
        for tool, mode in modes.items():
            if mode in _ASKING_MODES:
                says: Says = "ask"
            elif mode in (None, "auto", "approve"):
                continue
            else:  # a slip of the pen, or a mode of a later Codex
                says = "unsure"
            yield Rule(says, "tool", "", f'"{mode}" for {name}.{tool}', source, prefix + tool.replace("/", "*"))
