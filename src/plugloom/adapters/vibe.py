"""Mistral Vibe."""

import json
import re

from .common.arguments import Grammar
from .common.base import Command, Launch, ModelRoute
from .common.providers import KEY_VAR, output_limit, sdk_url
from .common.shells import hiding_at_startup
from .common.small import SmallAdapter

_STYLES = {"chat": "openai", "responses": "openai-responses", "messages": "anthropic"}


class Vibe(SmallAdapter):
    name = "vibe"
    title = "Mistral Vibe"
    install = "uv tool install mistral-vibe"
    tested = "3.0.2"
    apis = ("chat", "messages", "responses")
    model_flags = ()
    subcommands = ("mcp", "help", "update", "--setup")
    grammar = Grammar(
        one=(
            *("--workdir", "--output", "--max-turns", "--max-price", "--max-tokens", "--time-limit", "--prompt-file"),
            *("--output-dir", "--agent", "--enabled-tools", "--disabled-tools", "--add-dir"),
        ),
        optional=("--resume", "-p", "--prompt", "--worktree"),
    )
    dangerous = ("--auto-approve",)
    modes = ("--auto-approve", "--yolo", "--smart-approve")
    resumes = ("--resume", "-c", "--continue")
    elsewhere = ("--workdir", "--worktree")
    home = ("VIBE_HOME", ".vibe")
    conversations = "logs/session/unified/{id}/generations/*/runtime-state.json"

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        alias = f"{route.model} on {route.provider}"  # lists are merged by alias, so it must be none of theirs
        server = {"name": "plugloom", "api_base": sdk_url(route), "api_style": _STYLES[route.api]}
        model: dict[str, object] = {"name": route.model, "provider": "plugloom", "alias": alias}
        if route.context:
            room = output_limit(route.context)
            model |= {"max_context_length": route.context, "auto_compact_threshold": route.context - room}
        env: dict[str, str | None] = {
            "VIBE_PROVIDERS": json.dumps([server | {"api_key_env_var": KEY_VAR}]),
            "VIBE_MODELS": json.dumps([model]),
            "VIBE_ACTIVE_MODEL": alias,
            "VIBE_ALLOWED_MODELS": json.dumps([f"re:{re.escape(route.model)}"]),
            # With a Mistral key at hand, titles would otherwise go to Mistral.
            "VIBE_UTILITY_MODELS": json.dumps({"title": alias, "smart_approve": alias}),
        }
        return Command(launch.args, env | hiding_at_startup(launch, KEY_VAR), [KEY_VAR])


ADAPTER = Vibe()
