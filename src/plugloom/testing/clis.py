"""How a user would set each CLI up on the scripted model: a dummy key, no onboarding, no telemetry, no updates."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .model import ScriptedModel
from .model.request import Json
from .terminal import Terminal

DUMMY_KEY = "dummy-key-for-the-scripted-model"


class Machine(Protocol):
    """What setting a CLI up needs of a sandbox."""

    model: ScriptedModel
    env: dict[str, str]
    home: Path
    project: Path
    tmp: Path

    def write(self, path: str | Path, content: object) -> Path: ...


@dataclass(frozen=True)
class Cli:
    name: str
    configure: Callable[[Machine], Json]  # sets the sandbox up, and returns the user's settings
    settings_file: str  # under HOME
    ready: str  # on the screen once the CLI takes a prompt
    one_turn: Sequence[str]  # the arguments that go before a headless prompt
    unasked: Sequence[str]  # the arguments that let it run commands and change files without asking
    drops_early_keys: bool = False  # it draws `ready` before it takes keys

    def headless(self, prompt: str, *args: str) -> list[str]:
        """The command line for one turn without a terminal. With "plugloom" in front, it runs as an agent."""
        return [self.name, *self.one_turn, prompt, *args]

    def wait_keys(self, terminal: Terminal) -> None:
        """Once the CLI has drawn its input box, wait until it also takes keys."""
        if self.drops_early_keys:
            terminal.wait_keys(self.ready)

    def dump(self, settings: Json) -> str:
        if self.settings_file.endswith(".toml"):
            return "".join(f"{key} = {_toml(value)}\n" for key, value in settings.items())
        return json.dumps(settings, indent=2)


def claude(box: Machine) -> Json:
    box.env |= {
        "ANTHROPIC_BASE_URL": box.model.url,
        "ANTHROPIC_API_KEY": _key(box),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": str(box.tmp),
        "DISABLE_AUTOUPDATER": "1",
    }
    state = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "hasSeenAutoDefaultNotice": True,
        "customApiKeyResponses": {"approved": [_key(box)[-20:]], "rejected": []},
        "projects": {str(box.project): {"hasTrustDialogAccepted": True}},
    }
    box.write(box.home / ".claude.json", state)
    return {"permissions": {"defaultMode": "default"}}  # auto mode needs a check that only the vendor runs


def codex(box: Machine) -> Json:
    box.env["SCRIPTED_KEY"] = _key(box)
    provider = {"name": "scripted", "base_url": _v1(box), "env_key": "SCRIPTED_KEY", "wire_api": "responses"}
    return {
        "model": _model(box),
        "model_provider": "scripted",
        "model_providers": {"scripted": provider},
        "projects": {str(box.project): {"trust_level": "trusted"}},
        "allow_login_shell": False,  # a login shell would reset PATH
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
    }


def qwen(box: Machine) -> Json:
    box.env |= {"OPENAI_BASE_URL": _v1(box), "OPENAI_API_KEY": _key(box)}
    return {
        "$version": 4,
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": _model(box)},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {
            "approvalMode": "default",  # auto mode asks the model about each call
            "shell": {"enableInteractiveShell": True},  # without it, a headless run can lose a quick command's output
        },
        "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},  # these run unscripted agents
    }


def opencode(box: Machine, prefix: str = "OPENCODE") -> Json:
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        box.env[f"{prefix}_DISABLE_{feature}"] = "1"
    options = {"baseURL": _v1(box), "apiKey": _key(box)}
    return {
        "$schema": "https://opencode.ai/config.json",  # or the CLI adds it
        "model": f"scripted/{_model(box)}",
        "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {_model(box): {}}}},
        "share": "disabled",
        "snapshot": False,  # on a busy machine, Kilo asks whether to go on waiting for one
    }


def kilo(box: Machine) -> Json:
    box.env["KILO_TELEMETRY_LEVEL"] = "off"
    own = {"$schema": "https://app.kilo.ai/config.json", "permission": {"bash": "allow"}}  # or the CLI adds them
    return opencode(box, "KILO") | own


def gemini(box: Machine) -> Json:
    box.env |= {"GEMINI_API_KEY": _key(box), "GOOGLE_GEMINI_BASE_URL": box.model.url}
    box.write(box.home / ".gemini/trustedFolders.json", {str(box.project): "TRUST_FOLDER"})
    return {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": _model(box)},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }


def copilot(box: Machine) -> Json:
    box.env |= {
        "COPILOT_PROVIDER_BASE_URL": _v1(box),
        "COPILOT_PROVIDER_API_KEY": _key(box),
        "COPILOT_MODEL": _model(box),
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    }
    box.write(box.home / ".copilot/config.json", {"trustedFolders": [str(box.project)]})
    return {"banner": "never"}


def droid(box: Machine) -> Json:
    box.env |= {
        "FACTORY_AIRGAP_ENABLED": "true",
        "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false",
        "FACTORY_OTEL_ENABLED": "false",
    }
    model = {"id": "custom:scripted", "model": _model(box), "baseUrl": _v1(box), "apiKey": _key(box)}
    return {
        "customModels": [model | {"provider": "generic-chat-completion-api"}],
        "sessionDefaultSettings": {"model": model["id"]},
        "trustedFolders": {str(box.project): {"trustedAt": "2026-01-01T00:00:00.000Z"}},
    }


def pi(box: Machine) -> Json:
    box.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
    provider = {"baseUrl": _v1(box), "apiKey": _key(box), "api": "openai-completions", "models": [{"id": _model(box)}]}
    box.write(box.home / ".pi/agent/models.json", {"providers": {"scripted": provider}})
    return {"defaultProvider": "scripted", "defaultModel": _model(box)}


CLIS = {
    cli.name: cli
    for cli in [
        Cli("claude", claude, ".claude/settings.json", "? for shortcuts", ["-p"], ["--allowedTools=Bash,Edit,Write"]),
        Cli("codex", codex, ".codex/config.toml", "scripted", ["exec"], ["--dangerously-bypass-approvals-and-sandbox"]),
        Cli("qwen", qwen, ".qwen/settings.json", "Type your message", ["-p"], ["--yolo"], drops_early_keys=True),
        Cli("opencode", opencode, ".config/opencode/opencode.json", "Ask anything", ["run"], []),
        Cli("kilo", kilo, ".config/kilo/kilo.json", "Ask anything", ["run"], []),
        Cli("gemini", gemini, ".gemini/settings.json", "Type your message", ["-p"], ["--yolo"]),
        Cli("copilot", copilot, ".copilot/settings.json", "scripted", ["-p"], ["--yolo"]),
        Cli("droid", droid, ".factory/settings.json", "for help", ["exec"], ["--auto", "high"]),
        Cli("pi", pi, ".pi/agent/settings.json", "scripted", ["-p"], []),
    ]
}


def _key(box: Machine) -> str:
    return box.model.key or DUMMY_KEY


def _model(box: Machine) -> str:
    return box.model.models[0]


def _v1(box: Machine) -> str:
    return f"{box.model.url}/v1"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
