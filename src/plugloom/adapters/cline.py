"""Cline."""

from .base import Command, Launch, ModelRoute
from .common.arguments import Grammar
from .common.providers import output_limit
from .common.small import SmallAdapter

# Cline's name for each API, and the only variable that it then reads a key from.
_PROVIDERS = {
    "chat": ("openai-compatible", "OPENAI_API_KEY"),
    "responses": ("openai-native", "OPENAI_API_KEY"),
    "messages": ("anthropic", "ANTHROPIC_API_KEY"),
}
_MODEL_FLAGS = ("-P", "--provider", "-m", "--model", "-k", "--key")


class Cline(SmallAdapter):
    name = "cline"
    title = "Cline"
    install = "npm install -g cline"
    tested = "3.0.76"
    apis = ("chat", "messages", "responses")
    subcommands = (
        *("auth", "config", "plugin", "skill", "connect", "mcp", "doctor", "history", "h", "hook", "schedule"),
        *("hub", "update", "version", "kanban"),
    )
    grammar = Grammar(
        one=(
            *("--auto-approve", "-c", "--cwd", "--compaction", "--id", "-s", "--system", "--retries", "-t"),
            *("--timeout", "--config", "--data-dir", "--hooks-dir", *_MODEL_FLAGS),
        ),
        optional=("--thinking",),
    )
    dangerous = ("--auto-approve", "true")  # --yolo would also take tools away
    modes = ("--auto-approve",)
    resumes = ("--id",)
    home = ("CLINE_DATA_DIR", ".cline/data")
    conversations = "sessions/*/{id}.json"

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        provider, key_var = _PROVIDERS[route.api]
        settings: dict[str, object] = {"provider": provider, "model": route.model, "baseUrl": route.url}
        if route.context:
            settings |= {"contextWindow": route.context, "maxTokens": output_limit(route.context)}
        entry = {"settings": settings, "updatedAt": "1970-01-01T00:00:00.000Z", "tokenSource": "manual"}
        file = launch.write("cline/providers.json", {"version": 1, "providers": {provider: entry}})
        return Command(
            ["--provider", provider, "--model", route.model, *self.grammar.without(launch.args, *_MODEL_FLAGS)],
            # Its shared hub process would run the conversation with the environment of whoever started the hub.
            {"CLINE_PROVIDER_SETTINGS_PATH": str(file), "CLINE_SESSION_BACKEND_MODE": "local"},
            [key_var],
        )


ADAPTER = Cline()
