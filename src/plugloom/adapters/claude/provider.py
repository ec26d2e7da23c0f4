"""Claude Code on the person's own model server."""

import json
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.common.base import Command, Json, Launch, ModelRoute
from plugloom.adapters.common.files import section
from plugloom.adapters.common.providers import KEY_VAR, PLACEHOLDER_KEY, output_limit, sdk_url
from plugloom.model.errors import Refused

from .arguments import GRAMMAR
from .settings import settings_at

_MODEL_FLAGS = ("--model", "--fallback-model")
_ANCHORED = re.compile(r"^\s*(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\((?=/[^/])")
_MODELS = (
    "ANTHROPIC_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    *(f"ANTHROPIC_DEFAULT_{alias}_MODEL" for alias in ("OPUS", "SONNET", "HAIKU", "FABLE")),
)
# Other credentials, and other ways to a model.
_BLANKED = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_PROFILE",
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_OAUTH_TOKEN",
    *(f"CLAUDE_CODE_USE_{cloud}" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY", "ANTHROPIC_AWS", "GATEWAY")),
)
# With nothing printed, Claude would fall back on the person's login.
_KEY_HELPER = f'printf %s "${{{KEY_VAR}:-{PLACEHOLDER_KEY}}}"'


def on_provider(launch: Launch, command: Command) -> Command:
    """The person's settings beat the environment, and `--settings` beats those. Only the last one given counts."""
    assert launch.route
    _refuse_managed(launch)
    given = GRAMMAR.values(command.args, "--settings")
    settings = _given(given[-1], launch.cwd) if given else {}
    env = _environment(launch.route) | {"CLAUDE_ENV_FILE": str(_shell_prelude(launch))}
    settings |= {"env": {**section(settings, "env"), **env}, "apiKeyHelper": _KEY_HELPER, "model": launch.route.model}
    args = GRAMMAR.without(command.args, "--settings", *_MODEL_FLAGS)
    return replace(
        command,
        # A resumed conversation keeps its old model unless the flag names one.
        args=[f"--settings={launch.write('provider.json', settings)}", f"--model={launch.route.model}", *args],
        env=command.env | {name: value or None for name, value in env.items()},
        key_vars=[KEY_VAR],
    )


def _environment(route: ModelRoute) -> dict[str, str]:
    env = dict.fromkeys(_BLANKED, "") | dict.fromkeys(_MODELS, route.model)
    env |= {
        "ANTHROPIC_BASE_URL": sdk_url(route),
        "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1",  # also for subagents whose file names a model
        "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",  # a changing line at the prompt's start, which defeats the cache
        "ENABLE_TOOL_SEARCH": "false",  # only Anthropic's servers expand deferred tools
    }
    if route.context:
        env["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(route.context)
        env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(output_limit(route.context))
    return env


def _refuse_managed(launch: Launch) -> None:
    """Managed settings beat ours: the calls would go elsewhere, or another credential would reach the server."""
    for source, managed in settings_at(launch).managed.items():
        env = section(managed, "env")
        fixed = [name for name in ("ANTHROPIC_BASE_URL", *_BLANKED) if env.get(name)]
        if managed.get("apiKeyHelper"):
            fixed.append("apiKeyHelper")
        if fixed:
            raise Refused(
                f"{source} sets {fixed[0]}, which no launch can change, so Claude Code cannot use a provider."
            )


def _shell_prelude(launch: Launch) -> Path:
    """Claude runs this before each shell command."""
    script = f"unset {KEY_VAR}\n"
    if theirs := launch.env.get("CLAUDE_ENV_FILE"):
        script += f". {shlex.quote(theirs)}\n"
    return launch.write("provider.sh", script)


def _given(value: str, cwd: Path) -> Json:
    """A rule's path with one slash starts at its settings file, which is now ours, so it is written out in full."""
    try:
        if value.lstrip().startswith("{"):
            text, folder = value, cwd
        else:
            text, folder = (cwd / value).read_text(encoding="utf-8-sig"), (cwd / value).parent
        settings = dict(json.loads(text))
        anchor = os.path.normpath(folder).rstrip("/")
        for rules in (section(settings, "permissions").get(kind) for kind in ("allow", "ask", "deny")):
            if isinstance(rules, list):
                rules[:] = [_ANCHORED.sub(lambda found: f"{found[0]}/{anchor}", str(rule)) for rule in rules]
        return settings
    except (OSError, ValueError, TypeError) as error:
        raise Refused(f"--settings cannot be read: {error}") from None
