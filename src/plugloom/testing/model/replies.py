"""What a script can answer."""

import json
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from .request import Json, Request

SHELL_TOOLS = ("Bash", "bash", "exec_command", "run_shell_command", "shell_command", "shell")


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


@dataclass(frozen=True)
class Usage:
    """Tokens to report. `input` leaves out the cached ones; APIs that count them in get the sum."""

    input: int = 100
    output: int = 20
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Call:
    """A tool call. `args` is a string for a tool that takes free text, such as Codex's `apply_patch`."""

    name: str
    args: Json | str = field(default_factory=dict)
    namespace: str | None = None

    @property
    def arguments(self) -> str:
        return self.args if isinstance(self.args, str) else json.dumps(self.args)

    def fitted(self, request: Request) -> "Call":
        """This call with the namespace in which the request offers its tool."""
        offered = next((tool.namespace for tool in request.tools if tool.name == self.name), None)
        return replace(self, namespace=self.namespace or offered)


@dataclass(frozen=True)
class Shell:
    """A call to whichever shell tool the request offers."""

    command: str
    extra: Json = field(default_factory=dict)

    def fitted(self, request: Request) -> Call:
        tool = next((tool for tool in request.tools if tool.name in SHELL_TOOLS), None)
        if tool is None:
            raise LookupError(f"no shell tool to run {self.command!r} among {request.tool_names}")
        args = {"cmd" if "cmd" in tool.schema.get("properties", {}) else "command": self.command}
        if "description" in tool.schema.get("required", ()):
            args["description"] = "Run a command"
        return Call(tool.name, args | self.extra, tool.namespace)


@dataclass(frozen=True)
class Reply:
    """One answer of the model. With a `status` other than 200 it is an API error, and `text` its message."""

    text: str = ""
    calls: Sequence[Call | Shell] = ()
    usage: Usage = Usage()
    status: int = 200


class Held:
    """A reply that keeps the CLI waiting until the test releases it."""

    def __init__(self, step: "Step" = "done") -> None:
        self.step = step
        self.released = threading.Event()
        self._arrived = threading.Event()

    def wait(self, timeout: float = 60) -> Request:
        """Wait for the request that this reply answers."""
        if not self._arrived.wait(timeout):
            raise TimeoutError(f"no request reached the held reply in {timeout} s")
        return self._request

    def release(self) -> None:
        self.released.set()

    def keep(self, request: Request) -> "Step":
        self._request = request
        self._arrived.set()
        self.released.wait()
        return self.step


Step: TypeAlias = "str | Call | Shell | Sequence[Call | Shell] | Reply | Held | Callable[[Request], Step]"


def call(tool: str, /, **args: Any) -> Call:
    return Call(tool, args)


def shell(command: str, **extra: Any) -> Shell:
    """Run a command in any CLI. `extra` goes into the call's arguments as it is."""
    return Shell(command, extra)


def error(message: str = "scripted failure", status: int = 400) -> Reply:
    """An API error. CLIs give up at once on the default status, and retry on 429 and 5xx."""
    return Reply(message, status=status)
