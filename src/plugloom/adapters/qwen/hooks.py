"""Qwen Code's hooks. Each process costs it a fifth of a tool call, so the frequent ones go to the launcher's port."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from plugloom.adapters.common.base import Json, Launch
from plugloom.adapters.common.files import Files
from plugloom.adapters.common.hooks.commands import TIMEOUT, hook_table
from plugloom.launch.hook_port import REACHED

from . import settings

IN_ITS_SHELL = "QWEN_CODE"
"""Set for the agent's commands. A Qwen Code that they start inherits our settings, but is not this agent."""
NOT_REACHED = (
    "Qwen Code's hooks do not reach plugloom's port on loopback. "
    "If it has a proxy from a script, export HTTP_PROXY yourself, and start it again."
)

_PROMPT = "UserPromptSubmit"
_REFIRED = '"prompt":""}'
"""How the prompt hook's payload ends when it is fired again, after each tool result."""
_OVER_HTTP = ("SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
"""With the prompt hook, those of each call, and the first of all, which shows that the way is open."""
_COMMANDS = "PermissionRequest SubagentStart SubagentStop PreCompact PostCompact Stop StopFailure Notification"
"""Only the first can approve, so no approval ever comes from a port, which another user could take over."""

_VARIABLE_IN_THE_WAY = re.compile(r"https?_proxy|qwen_sandbox", re.IGNORECASE)
_TEXT_IN_THE_WAY = re.compile(rb'https?_proxy|qwen_sandbox|"(proxy|sandbox|allowedHttpHookUrls)"', re.IGNORECASE)


def table(launch: Launch) -> Json:
    """The `hooks` of our settings."""
    hooks = hook_table(launch, _COMMANDS.split(), unless=IN_ITS_SHELL)
    launch.notes.hooks_over_http = _can_reach_port(launch)
    if launch.notes.hooks_over_http:
        with suppress(FileNotFoundError):
            (launch.folder / REACHED).rmdir()  # of the start before this one
        return hooks | {event: [{"hooks": [_http_hook(launch, event)]}] for event in (*_OVER_HTTP, _PROMPT)}
    hooks |= hook_table(launch, _OVER_HTTP, unless=IN_ITS_SHELL)
    return hooks | hook_table(launch, [_PROMPT], unless=IN_ITS_SHELL, skip=_REFIRED)


def _http_hook(launch: Launch, event: str) -> Json:
    """In a Qwen Code that the agent starts, the variable spoils the address, so that nothing is sent."""
    return {
        "type": "http",
        "url": f"${{{IN_ITS_SHELL}}}http://127.0.0.1:{launch.hook_port}/{event}",
        "allowedEnvVars": [IN_ITS_SHELL],
        "headers": {"Authorization": f"Bearer {launch.token}"},
        "timeout": TIMEOUT,
    }


def _can_reach_port(launch: Launch) -> bool:
    """Not through a proxy, a sandbox or a list of allowed addresses. A mention will do, as that costs only time."""
    if not launch.hook_port or settings.GRAMMAR.has(launch.args, "--proxy", "--sandbox", "-s"):
        return False
    if any(value and _VARIABLE_IN_THE_WAY.fullmatch(name) for name, value in launch.env.items()):
        return False
    return not any(_TEXT_IN_THE_WAY.search(Files().read(file)) for file in _files_that_may_say(launch))


def _files_that_may_say(launch: Launch) -> Iterator[Path]:
    yield from settings.levels(launch)
    yield settings.home(launch) / ".env"
    for folder in (launch.cwd, *launch.cwd.parents, launch.home):
        yield folder / ".env"
        yield folder / ".qwen/.env"
