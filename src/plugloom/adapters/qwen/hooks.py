"""Qwen Code's hooks. Each process costs it a fifth of a tool call, so the frequent ones go to the launcher's port."""

import re
from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.common.base import Json, Launch
from plugloom.adapters.common.files import Files
from plugloom.adapters.common.hooks.commands import TIMEOUT, hook_table
from plugloom.launch.finding import script_start
from plugloom.launch.hook_client import SKIP

from . import settings

IN_ITS_SHELL = "QWEN_CODE"
"""Set for the agent's commands. A Qwen Code that they start inherits our settings, but is not this agent."""
NOT_REACHED = (
    "Qwen Code's hooks have not reached plugloom's port on loopback. "
    "If a script gives it a proxy, export HTTP_PROXY yourself, and start it again."
)

_PROMPT = "UserPromptSubmit"
_REFIRED = '"prompt":""}'
"""How the prompt hook's payload ends when it is fired again, after each tool result."""
_OVER_HTTP = ("SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
"""With the prompt hook, those of each call, and the first of all, which shows that the way is open."""
_COMMANDS = "PermissionRequest SubagentStart SubagentStop PreCompact PostCompact Stop StopFailure Notification"
"""The first can approve, and only a command makes sure that it is still the launcher that holds the port."""

_VARIABLE_IN_THE_WAY = re.compile(r"https?_proxy|qwen_sandbox", re.IGNORECASE)
_TEXT_IN_THE_WAY = re.compile(rb'https?_proxy|qwen_sandbox|"(proxy|sandbox|allowedHttpHookUrls)"', re.IGNORECASE)


def table(launch: Launch) -> Json:
    """The `hooks` of our settings."""
    hooks = hook_table(launch, _COMMANDS.split(), unless=IN_ITS_SHELL)
    if not (launch.hook_port and _can_reach_port(launch)):
        hooks |= hook_table(launch, _OVER_HTTP, unless=IN_ITS_SHELL)
        return hooks | hook_table(launch, [_PROMPT], unless=IN_ITS_SHELL, skip=_REFIRED)
    launch.notes.hooks_over_http = True
    port, headers = launch.hook_port.number, {"Authorization": f"Bearer {launch.token}"}
    hooks |= {event: _over_http(port, event, headers) for event in _OVER_HTTP}
    return hooks | {_PROMPT: _over_http(port, _PROMPT, headers | {SKIP: _REFIRED})}


def _over_http(port: int, event: str, headers: dict[str, str]) -> list[Json]:
    """In a Qwen Code that the agent starts, the variable spoils the address, so that nothing is sent."""
    url = f"${{{IN_ITS_SHELL}}}http://127.0.0.1:{port}/{event}"
    hook = {"type": "http", "url": url, "allowedEnvVars": [IN_ITS_SHELL], "headers": headers, "timeout": TIMEOUT}
    return [{"hooks": [hook]}]


def _can_reach_port(launch: Launch) -> bool:
    """Not through a proxy, a sandbox or a list of allowed addresses. A mention will do, as that costs only time."""
    if settings.GRAMMAR.has(launch.args, "--proxy", "--sandbox", "-s"):
        return False
    if any(value and _VARIABLE_IN_THE_WAY.fullmatch(name) for name, value in launch.env.items()):
        return False
    texts = [script_start(launch.program), *map(Files().read, _files_that_may_say(launch))]
    return not any(map(_TEXT_IN_THE_WAY.search, texts))


def _files_that_may_say(launch: Launch) -> Iterator[Path]:
    yield from settings.levels(launch)
    yield settings.home(launch) / ".env"
    for folder in (launch.cwd, *launch.cwd.parents, launch.home):
        yield folder / ".env"
        yield folder / ".qwen/.env"
