"""Kimi Code CLI."""

import json
import tomllib
from typing import Any

from plugloom.model.errors import Refused

from .base import Command, Launch, ModelRoute
from .common.arguments import Grammar
from .common.providers import ASSUMED_CONTEXT, output_limit
from .common.small import SmallAdapter, own_config

_TYPES = {"chat": "openai_legacy", "responses": "openai_responses"}


class Kimi(SmallAdapter):
    name = "kimi"
    title = "Kimi"
    install = "uv tool install --python 3.13 kimi-cli==1.50.0"
    model_flags = ("--model", "-m")
    tested = "1.50.0"
    apis = ("chat", "responses")  # for Messages it takes a key only from a file
    subcommands = ("login", "logout", "term", "acp", "info", "export", "mcp", "plugin", "vis", "web")
    prompts = ("--prompt", "--command", "-p", "-c")
    grammar = Grammar(
        one=(*prompts, "--config", "--config-file", "--model", "-m"), optional=("--session", "--resume", "-S", "-r")
    )
    dangerous = ("--yolo",)
    resumes = ("--session", "--resume", "-S", "-r", "--continue", "-C")
    elsewhere = ("--work-dir", "-w")
    home = ("KIMI_SHARE_DIR", ".kimi")
    conversations = "sessions/*/{id}/context.jsonl"

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        """With KIMI_BASE_URL alone, Kimi would send its login there, and subagents could pick another provider."""
        if self.grammar.has(launch.args, "--config"):
            raise Refused("With a provider, give Kimi its settings by --config-file instead of --config.")
        given = self.grammar.values(launch.args, "--config-file")
        config = own_config(launch.cwd / given[-1] if given else self.folder(launch) / "config.toml", _parse)
        model = {"provider": "plugloom", "model": route.model, "max_context_size": route.context or ASSUMED_CONTEXT}
        config |= {
            "providers": {"plugloom": {"type": _TYPES[route.api], "base_url": route.url, "api_key": ""}},
            "models": dict.fromkeys([route.model, *config.get("models", ())], model),
            "default_model": route.model,
        }
        if route.context:  # it compacts when less than this is left, by default 50,000 tokens
            config.setdefault("loop_control", {})["reserved_context_size"] = max(output_limit(route.context), 1000)
        args = self.grammar.without(launch.args, "--config-file", "--model", "-m")
        file = launch.write("kimi.json", config)
        return Command(["--config-file", str(file), *args], {"OPENAI_BASE_URL": None}, ["OPENAI_API_KEY"])


def _parse(text: str) -> Any:
    return json.loads(text) if text.startswith("{") else tomllib.loads(text)


ADAPTER = Kimi()
