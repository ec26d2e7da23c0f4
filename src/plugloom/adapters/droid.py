"""Factory's Droid."""

import json

from .base import Command, Launch, ModelRoute
from .common.arguments import Grammar
from .common.providers import KEY_VAR, output_limit, sdk_url
from .common.shells import hiding_at_startup
from .common.small import SmallAdapter, own_config

_TYPES = {"chat": "generic-chat-completion-api", "responses": "openai", "messages": "anthropic"}
_MODEL_FLAGS = ("-m", "--model", "--spec-model", "--worker-model", "--validator-model")
_ID = "custom:plugloom"


class Droid(SmallAdapter):
    name = "droid"
    title = "Droid"
    install = "npm install -g @factory/cli"
    tested = "0.225.2"
    apis = ("chat", "messages", "responses")
    model_flags = ()
    subcommands = ("daemon", "search", "find", "update", "mcp", "plugin", "computer", "doctor", "help")
    session_commands = ("exec", "resume")
    grammar = Grammar(
        one=(
            *("--settings", "--append-system-prompt", "--append-system-prompt-file", "--fork", "--cwd", "--auto"),
            *_MODEL_FLAGS,
        ),
        optional=("-r", "--resume", "-w", "--worktree"),
    )
    dangerous = ("--auto", "high")  # the most that its terminal interface allows
    modes = ("--auto", "--skip-permissions-unsafe")
    resumes = ("--resume", "-r", "--last", "--fork")
    elsewhere = ("--cwd", "-w", "--worktree")
    home = ("", ".factory")
    conversations = "sessions/*/{id}.jsonl"

    def unasked(self, args: list[str]) -> list[str]:
        if self.grammar.values(args, "")[:1] != ["exec"]:
            return super().unasked(args)
        args = self.grammar.without(args, *self.modes)
        args.insert(args.index("exec") + 1, "--skip-permissions-unsafe")
        return args

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        given = self.grammar.values(launch.args, "--settings")
        settings = own_config(launch.cwd / given[-1], json.loads) if given else {}
        model: dict[str, object] = {
            "id": _ID,
            "model": route.model,
            "displayName": f"{route.model} ({route.provider})",
            "provider": _TYPES[route.api],
            "baseUrl": sdk_url(route),
            "apiKey": f"${{{KEY_VAR}}}",
        }
        if route.context:
            model |= {"maxContextLimit": route.context, "maxOutputTokens": output_limit(route.context)}
        settings |= {"customModels": [model], "compactionModel": _ID, "missionOrchestratorModel": _ID}
        for section, names in {
            "sessionDefaultSettings": ("model", "specModeModel"),
            "subagentModelSettings": ("lightModel", "mediumModel", "heavyModel"),
            "missionModelSettings": ("workerModel", "validationWorkerModel"),
        }.items():
            settings[section] = settings.get(section, {}) | dict.fromkeys(names, _ID)
        args = self.grammar.without(launch.args, "--settings", *_MODEL_FLAGS)
        file = launch.write("droid.json", settings)
        return Command(["--settings", str(file), *args], hiding_at_startup(launch, KEY_VAR), [KEY_VAR])


ADAPTER = Droid()
