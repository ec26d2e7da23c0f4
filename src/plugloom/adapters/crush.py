"""Crush."""

import json
from pathlib import Path

from plugloom.model.errors import Refused

from .common.arguments import Grammar
from .common.base import Command, Launch, ModelRoute
from .common.providers import ASSUMED_CONTEXT, KEY_VAR, output_limit, sdk_url
from .common.small import SmallAdapter, own_config

_TYPES = {"chat": "openai-compat", "messages": "anthropic"}


class Crush(SmallAdapter):
    name = "crush"
    title = "Crush"
    install = "npm install -g @charmland/crush"
    tested = "0.46.1"
    apis = ("chat", "messages")
    model_flags = ()
    subcommands = ("completion", "dirs", "help", "login", "logs", "models", "projects", "stats", "update-providers")
    session_commands = ("run",)
    grammar = Grammar(one=("-c", "--cwd", "-D", "--data-dir", "-m", "--model", "--small-model"))
    dangerous = ("--yolo",)

    def unasked(self, args: list[str]) -> list[str]:
        return args if self._runs_once(args) else super().unasked(args)  # `crush run` never asks

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        size = route.context or ASSUMED_CONTEXT  # with none, Crush summarises after every step, for ever
        model = {
            "id": route.model,
            "name": route.model,
            "context_window": size,
            "default_max_tokens": output_limit(size),
        }
        server = {"name": route.provider, "type": _TYPES[route.api], "base_url": sdk_url(route), "models": [model]}
        chosen = {"provider": "plugloom", "model": route.model}
        config = {
            "providers": {"plugloom": server | {"api_key": f"${KEY_VAR}"}},
            "models": {"large": chosen, "small": chosen},
        }
        args = self.grammar.without(launch.args, "-m", "--model", "--small-model")
        if self._runs_once(args):
            at, ours = args.index("run") + 1, f"plugloom/{route.model}"
            args[at:at] = ["--model", ours, "--small-model", ours]
        else:
            _refuse_project_models(launch.cwd / self.grammar.last_value(args, "-c", "--cwd"))
        # The data folder's file is merged over the person's config; CRUSH_GLOBAL_CONFIG would replace it.
        return Command(args, {"CRUSH_GLOBAL_DATA": str(launch.write("crush/crush.json", config).parent)}, [KEY_VAR])

    def _runs_once(self, args: list[str]) -> bool:
        return self.grammar.first_word(args) == "run"


def _refuse_project_models(cwd: Path) -> None:
    """A project's file beats every file that we can give, and only `crush run` has model flags."""
    for file in (folder / name for folder in (cwd, *cwd.parents) for name in (".crush.json", "crush.json")):
        if own_config(file, json.loads).get("models"):
            raise Refused(f'{file} picks models, and Crush would use those. Remove "models" there, or use `crush run`.')


ADAPTER = Crush()
