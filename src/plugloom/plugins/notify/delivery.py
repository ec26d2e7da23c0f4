"""The two ways to the person. Each function returns what went wrong, or nothing."""

import asyncio
import html
import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from plugloom import one_line

SECONDS = 60
TITLE = "plugloom"

_SESSION = ("PATH", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def desktop_obstacle(agent_env: Mapping[str, str]) -> str:
    program = _desktop_command("")[0]
    if shutil.which(program, path=_session(agent_env).get("PATH")):
        return ""
    return f"Desktop notifications need `{program}`. Install it, or give URLs with to=."


async def to_desktop(text: str, agent_env: Mapping[str, str]) -> str:
    if obstacle := desktop_obstacle(agent_env):
        return obstacle
    status, _, complaint = await _run(_desktop_command(text), "", _session(agent_env))
    if status == 0:
        return ""
    return f"The desktop did not take it ({one_line(complaint, 200) or 'no answer'}). Over SSH, give URLs with to=."


async def to_urls(text: str, urls: str) -> str:
    """With no text, the URLs are only checked."""
    courier = [sys.executable, "-E", "-P", str(Path(__file__).with_name("courier.py"))]
    status, failures, _ = await _run(courier, json.dumps({"urls": urls, "title": TITLE, "body": text}), os.environ)
    if status is None:
        return f"Apprise was not done after {SECONDS} s."
    return failures.strip() if status == 0 else "Apprise has crashed."  # its traceback could quote a URL


def _desktop_command(text: str) -> list[str]:
    if sys.platform == "darwin":
        return ["osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), TITLE, text]
    # notify-send reads backslashes as escapes, and the desktop reads the body as markup.
    return ["notify-send", f"--app-name={TITLE}", "--", TITLE, html.escape(text, quote=False).replace("\\", "\\\\")]


def _session(agent_env: Mapping[str, str]) -> dict[str, str]:
    """The host may have been started in another login than the agent."""
    return {**os.environ, **{name: agent_env[name] for name in _SESSION if name in agent_env}}


async def _run(argv: Sequence[str], given: str, env: Mapping[str, str]) -> tuple[int | None, str, str]:
    """The exit status, or None if time ran out, and what the program printed on each stream."""
    pipe = asyncio.subprocess.PIPE
    program = shutil.which(argv[0], path=env.get("PATH")) or argv[0]
    process = await asyncio.create_subprocess_exec(
        program, *argv[1:], stdin=pipe, stdout=pipe, stderr=pipe, env=dict(env)
    )
    try:
        out, err = await asyncio.wait_for(process.communicate(given.encode()), SECONDS)
    except TimeoutError:
        return None, "", ""
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    return process.returncode, out.decode(errors="replace"), err.decode(errors="replace")
