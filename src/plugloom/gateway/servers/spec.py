"""How to reach one MCP server."""

import re
import shlex
from collections.abc import Callable
from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, model_validator

from plugloom.model.secrets import mask_secrets


class Client(BaseModel, frozen=True, extra="forbid"):
    """An OAuth client that the person has registered by hand."""

    id: str
    issuer: str


class Server(BaseModel, frozen=True, extra="forbid"):
    """Any text in it may hold `${VARIABLE}` or `${VARIABLE:-default}`."""

    url: str = ""
    headers: dict[str, str] = {}
    sse: bool = False
    """It speaks the older HTTP+SSE transport."""
    oauth: Client | bool = False
    """The person has signed in."""
    command: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    """Where it starts, from the agent's folder."""
    shared: bool = False
    """All agents use one process or session."""
    timeout: float = Field(120, gt=0, allow_inf_nan=False)
    """Seconds without an answer or progress after which it has hung."""
    variables: list[str] = []
    """Those that it names. The launcher looks for them here, and lets the host have their values."""
    added: float = 0
    """When. It tells two versions apart that differ only in the keyring."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if bool(self.url) == bool(self.command and self.command[0]):
            raise ValueError("give either a URL or a command")
        if self.url and not self.url.startswith("${"):
            parts = urlsplit(self.url.replace("[masked]", "x"))
            if parts.scheme not in ("http", "https") or not parts.netloc:
                raise ValueError("a URL starts with http:// or https://, and a command goes after --")
        if self.url and self.env:
            raise ValueError("a remote server takes headers, not environment variables")
        if self.command and self.headers:
            raise ValueError("a local server takes environment variables, not headers")
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or not (
                value.isascii() and value.isprintable()
            ):
                raise ValueError("a header is `Name: value`, in printable ASCII")
        if any("\0" in text for text in (*self.command, *self.env, *self.env.values())) or "=" in "".join(self.env):
            raise ValueError("a command and its environment cannot hold a NUL, nor a variable's name a =")
        return self

    @property
    def target(self) -> str:
        """Its URL or command line, to show."""
        return mask_secrets(self.url or shlex.join(self.command))

    def with_texts(self, change: Callable[[str, str], str]) -> Self:
        """A copy with each text put through `change(place, text)`. A place is such as `url` or `env.TOKEN`."""
        changed = {
            "url": change("url", self.url),
            "cwd": change("cwd", self.cwd),
            "command": [change(f"command.{index}", word) for index, word in enumerate(self.command)],
            "headers": {name: change(f"headers.{name}", value) for name, value in self.headers.items()},
            "env": {name: change(f"env.{name}", value) for name, value in self.env.items()},
        }
        return self.model_copy(update=changed)
