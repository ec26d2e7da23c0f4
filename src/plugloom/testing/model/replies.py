"""What a script can answer."""

import json
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from .intents import Intent
from .request import Json, Request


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


@dataclass(frozen=True)
class Reply:
    """One answer of the model. With a `status` other than 200 it is an API error, and `text` its message."""

    text: str = ""
    calls: Sequence[Call | Intent] = ()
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


Step: TypeAlias = "str | Call | Intent | Sequence[Call | Intent] | Reply | Held | Callable[[Request], Step]"


def call(tool: str, /, **args: Any) -> Call:
    return Call(tool, args)


def fitted(wanted: Call | Intent, request: Request) -> Call:
    """A call as this request's CLI spells it."""
    if isinstance(wanted, Intent):
        tool, args = wanted.choose(request)
        return Call(tool.name, args, tool.namespace)
    offered = next((tool.namespace for tool in request.tools if tool.name == wanted.name), None)
    return replace(wanted, namespace=wanted.namespace or offered)


def error(message: str = "scripted failure", status: int = 400) -> Reply:
    """An API error. CLIs give up at once on the default status, and retry on 429 and 5xx."""
    return Reply(message, status=status)
