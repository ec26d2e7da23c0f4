"""The person's Codex configuration: flags, `config.toml` at each level, hooks, and rules."""

import ast
import itertools
import json
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from plugloom.adapters.base import Json, Launch
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.files import Files, items, merged, section
from plugloom.adapters.common.hooks.adapter import home_of
from plugloom.adapters.common.hooks.theirs import Theirs, hooks_in

SYSTEM = Path("/etc/codex")
_WITH_VALUE = """-c --config --enable --disable --remote --remote-auth-token-env --env -m --model --local-provider -p
    --profile -s --sandbox -C --cd --add-dir -a --ask-for-approval --thread-source --cyber-access-program --color
    --output-schema -o --output-last-message --base --commit --title"""
GRAMMAR = Grammar(one=_WITH_VALUE.split(), many=("-i", "--image"))


def home(launch: Launch) -> Path:
    return home_of(launch, "CODEX_HOME", ".codex")


def overrides(args: Sequence[str]) -> Json:
    """What the person's `-c` flags set."""
    layers = []
    for given in GRAMMAR.values(args, "-c", "--config"):
        try:
            layers.append(tomllib.loads(given))
        except ValueError:
            continue  # Codex takes such a value for plain text, and nothing that is read here is
    return merged(*layers)


def overriding(args: Sequence[str], settings: Json) -> list[str]:
    """The arguments with these settings right after the person's last `-c`, so that ours win."""
    read = list(GRAMMAR.read(args))
    at = max((index for index, one in enumerate(read, 1) if one.flag in ("-c", "--config")), default=0)
    before, after = ([word for one in part for word in one.words] for part in (read[:at], read[at:]))
    return [*before, *(word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")), *after]


def hooks_off(launch: Launch, files: Files) -> str | None:
    if GRAMMAR.has(launch.args, "--remote", "--cloud"):
        return "This Codex runs elsewhere, out of the reach of plugloom's hooks."
    if files.toml(SYSTEM / "requirements.toml").get("allow_managed_hooks_only"):
        return f"{SYSTEM}/requirements.toml allows only managed hooks."
    features = section(merged(*(settings for _, settings in _layers(launch, files))), "features")
    wanted = features.get("hooks", features.get("codex_hooks", True)) or "hooks" in GRAMMAR.values(
        launch.args, "--enable"
    )
    off = not wanted or "hooks" in GRAMMAR.values(launch.args, "--disable")
    return "Codex's hooks feature is switched off." if off else None


def theirs(launch: Launch, files: Files) -> Theirs:
    folders = _folders(launch)
    tables = [*_layers(launch, files), *((str(at / "hooks.json"), files.json(at / "hooks.json")) for at in folders)]
    packed = files.glob(home(launch) / "plugins/cache", "*/*/*/hooks/hooks.json")
    tables += [(str(file), files.json(file)) for file in packed]
    rules = [
        rule for at in folders for file in files.glob(at / "rules", "*.rules") for rule in _rules(files.read(file))
    ]
    rules += _required(files.toml(SYSTEM / "requirements.toml"))
    return Theirs(
        hooks=tuple(hook for source, table in tables for hook in hooks_in(section(table, "hooks"), source)),
        asks=tuple(pattern for pattern, decision in rules if decision == "prompt"),
        # An allow rule lets its command out of the sandbox, so it counts as much as a refusal does.
        others=tuple(pattern for pattern, decision in rules if decision != "prompt"),
    )


def _folders(launch: Launch) -> list[Path]:
    """The weakest first."""
    cwd = launch.cwd.joinpath(*GRAMMAR.values(launch.args, "-C", "--cd")[-1:])
    projects = [at / ".codex" for at in reversed([cwd, *cwd.parents])]
    return list(dict.fromkeys([SYSTEM, home(launch), *projects]))


def _layers(launch: Launch, files: Files) -> Iterator[tuple[str, Mapping[str, Any]]]:
    profiles = [home(launch) / f"{name}.config.toml" for name in GRAMMAR.values(launch.args, "-p", "--profile")]
    system, user, *projects = [at / "config.toml" for at in _folders(launch)]
    for file in (system, user, *profiles, *projects):
        yield str(file), files.toml(file)
    yield "-c", overrides(launch.args)


def _rules(source: bytes) -> list[tuple[str, str]]:
    """Each `prefix_rule` as patterns with their decision. A file that cannot be made out could ask on anything."""
    rules = []
    try:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "prefix_rule":
                given = dict(zip(("pattern", "decision"), map(ast.literal_eval, node.args), strict=False))
                given |= {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in node.keywords}
                rules += _spelled_out(given["pattern"], given.get("decision", "allow"))
    except (SyntaxError, ValueError, KeyError, TypeError):
        return [("*", "prompt")]
    return rules


def _required(requirements: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for rule in map(section, items(section(requirements, "rules").get("prefix_rules"))):
        words = [section(word).get("any_of") or section(word).get("token", "*") for word in items(rule.get("pattern"))]
        yield from _spelled_out(words, rule.get("decision", "prompt"))


def _spelled_out(pattern: list[Any], decision: str) -> list[tuple[str, str]]:
    return [(" ".join(map(str, words)), decision) for words in itertools.product(*map(items, pattern))]


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
