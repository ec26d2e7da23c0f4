"""The person's Codex configuration: flags, and `config.toml` at each level."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.base import Json, Launch
from plugloom.adapters.common.files import Files, Layers, merged, section

SYSTEM = Path("/etc/codex")
HEADLESS = ("exec", "e", "review")
"""The subcommands that hold a conversation with no terminal interface."""
_WITH_VALUE = """-c --config --enable --disable --remote --remote-auth-token-env --env -m --model --local-provider -p
    --profile -s --sandbox -C --cd --add-dir -a --ask-for-approval --thread-source --cyber-access-program --color
    --output-schema -o --output-last-message --base --commit --title"""
GRAMMAR = Grammar(one=_WITH_VALUE.split(), many=("-i", "--image"))


def home(launch: Launch) -> Path:
    return launch.cli_folder("CODEX_HOME", ".codex")


def overrides(args: Sequence[str]) -> Json:
    """What the person's `-c` flags set."""
    found = []
    for given in GRAMMAR.values(args, "-c", "--config"):
        key, _, value = given.partition("=")
        for text in (given, f"{key}={json.dumps(value.strip())}"):  # what is not TOML is taken for plain text
            with suppress(ValueError):
                found.append(tomllib.loads(text))
                break
    return merged(*found)


def overriding(args: Sequence[str], settings: Json) -> list[str]:
    """The arguments with these settings right after the person's last `-c`, so that ours win."""
    read = list(GRAMMAR.read(args))
    at = max((index for index, one in enumerate(read, 1) if one.flag in ("-c", "--config")), default=0)
    before, after = ([word for one in part for word in one.words] for part in (read[:at], read[at:]))
    return [*before, *(word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")), *after]


def hooks_off(launch: Launch) -> str | None:
    if GRAMMAR.has(launch.args, "--remote", "--cloud"):
        return "This Codex runs elsewhere, out of the reach of plugloom's hooks."
    if Files().toml(SYSTEM / "requirements.toml").get("allow_managed_hooks_only"):
        return f"{SYSTEM}/requirements.toml allows only managed hooks."
    features = section(merged(*layers(launch, Files()).values()), "features")
    in_settings = features.get("hooks", features.get("codex_hooks", True))
    enabled = in_settings or "hooks" in GRAMMAR.values(launch.args, "--enable")
    if not enabled or "hooks" in GRAMMAR.values(launch.args, "--disable"):
        return "Codex's hooks feature is switched off."
    return None


def folders(launch: Launch) -> list[Path]:
    """The weakest first."""
    cwd = launch.cwd / GRAMMAR.last_value(launch.args, "-C", "--cd")
    projects = [at / ".codex" for at in reversed([cwd, *cwd.parents])]
    return list(dict.fromkeys([SYSTEM, home(launch), *projects]))


def layers(launch: Launch, files: Files) -> Layers:
    profiles = [home(launch) / f"{name}.config.toml" for name in GRAMMAR.values(launch.args, "-p", "--profile")]
    system, user, *projects = [at / "config.toml" for at in folders(launch)]
    found = {str(file): files.toml(file) for file in (system, user, *profiles, *projects)}
    return found | {"-c": overrides(launch.args)}


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
