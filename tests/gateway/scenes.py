"""Servers, skills and scripted calls for the gateway's tests."""

import socket
import subprocess
import sys
from pathlib import Path

from plugloom.launch.processes import Process
from plugloom.testing.model import call

HERE = Path(__file__).parent
LAB = [sys.executable, str(HERE / "lab.py")]
BARE = [sys.executable, "-I", "-S", str(HERE / "bare.py")]
PUBLIC = "mcp-server-everything"

SKILL = """---
name: brewing
description: Use for tea: how long to steep each kind
---
Steep green tea for two minutes. See `kinds/black.md`.
"""


def runs(pid, group=None):
    return Process(pid, group or pid).alive


def add_test_server(box, name="lab"):
    """A card whose `echo` answers `echo: <text>`."""
    box.plugloom("mcp", "add", name, "--", *BARE)


def write_skill(box):
    box.write(box.root / "skills/tea/kinds/black.md", "Black tea takes four minutes.")
    return box.write(box.root / "skills/tea/SKILL.md", SKILL).parent


def serve_lab(box, kind="http", *, port=0, **env):
    """Start our test server on loopback. Returns its URL and its process."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        process = box.start([*LAB, kind, str(listener.fileno())], pass_fds=[listener.fileno()], env=env, stderr=None)
        return f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if kind == 'sse' else 'mcp'}", process


def serve_public(box):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = box.start([PUBLIC, "streamableHttp"], env={"PORT": str(port)}, stdout=subprocess.DEVNULL)
    assert any("listening" in line for line in process.stderr)
    return f"http://127.0.0.1:{port}/mcp"


def gateway_call(card, tool, /, **args):
    """The model's step that calls a card's tool, in whichever way this CLI offers it."""

    def step(request):
        name = f"{card}__{tool}"
        if not offered(request, name) and (pair := offered(request, "call_tool")):
            return call(pair, tool=name, arguments=args)
        return call(offered(request, name) or f"{_PREFIXES.get(request.api, 'plugloom_')}{name}", **args)

    return step


_PREFIXES = {"messages": "mcp__plugloom__", "gemini": "mcp_plugloom_"}


def offered(request, name):
    return next((tool for tool in request.tool_names if tool.endswith(name)), None)
