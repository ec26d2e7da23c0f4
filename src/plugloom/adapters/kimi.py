"""Kimi Code."""

import tomllib

from plugloom.model.errors import Refused

from .common.arguments import Grammar
from .common.base import Command, Launch, ModelRoute
from .common.providers import ASSUMED_CONTEXT, output_limit, sdk_url
from .common.shells import hiding_at_startup
from .common.small import SmallAdapter, own_config

_TYPES = {"chat": "openai", "responses": "openai_responses", "messages": "anthropic"}
_KEY_VAR = "KIMI_MODEL_API_KEY"
_ALIAS = "__kimi_env_model__"
"""Kimi's name for the model that the KIMI_MODEL_ variables describe."""


class Kimi(SmallAdapter):
    name = "kimi"
    title = "Kimi Code"
    install = "npm install -g @moonshot-ai/kimi-code"
    model_flags = ("--model", "-m")
    tested = "2.1.0"
    apis = ("chat", "messages", "responses")
    subcommands = (
        *("acp", "doctor", "export", "fork", "install-desktop", "login", "migrate", "provider", "rc", "remote"),
        *("server", "session", "update", "upgrade", "vis", "web"),
    )
    prompts = ("--prompt", "-p")
    grammar = Grammar(
        one=(*prompts, *model_flags, "--output-format", "--skills-dir", "--agent", "--agent-file", "--add-dir"),
        optional=("--session", "--resume", "-S", "-r"),
    )
    dangerous = ("--auto",)  # --yolo still asks before what it finds risky
    modes = ("--auto", "--yolo", "-y", "--yes", "--auto-approve")
    # An agent is chosen only for a new conversation, and Kimi refuses these flags beside --session.
    resumes = ("--session", "--resume", "-S", "-r", "--continue", "-c", "-C", "--agent", "--agent-file")
    home = ("KIMI_CODE_HOME", ".kimi-code")
    conversations = "sessions/*/{id}/state.json"

    def unasked(self, args: list[str]) -> list[str]:
        if any(self.grammar.has(args, flag) for flag in self.prompts):
            return args  # it never asks then, and refuses --auto
        return super().unasked(args)

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        file = self.folder(launch) / "config.toml"
        if own_config(file, tomllib.loads).get("secondary_model"):
            raise Refused(f"{file} has [secondary_model], which would win over {route.provider}. Remove it.")
        context = route.context or ASSUMED_CONTEXT
        env: dict[str, str | None] = {
            "KIMI_MODEL_NAME": route.model,
            "KIMI_MODEL_PROVIDER_TYPE": _TYPES[route.api],
            "KIMI_MODEL_BASE_URL": sdk_url(route),
            "KIMI_MODEL_MAX_CONTEXT_SIZE": str(context),
            "KIMI_MODEL_MAX_COMPLETION_TOKENS": str(output_limit(context)),
            "KIMI_SECONDARY_MODEL": None,
            "KIMI_CODE_CUSTOM_HEADERS": None,
        }
        # A resumed conversation would otherwise go on with the model that it had.
        args = ["--model", _ALIAS, *self.grammar.without(launch.args, *self.model_flags)]
        return Command(args, env | hiding_at_startup(launch, _KEY_VAR), [_KEY_VAR])


ADAPTER = Kimi()
