"""How to reach one MCP server."""

import re
import shlex
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError, model_validator

from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets


class BadField(Refused, ValueError):
    """A `ValueError` too, so that pydantic reports it with its place in a saved file."""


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
    client_id: str = ""
    """The OAuth client to sign in with, if the server does not let programs register themselves."""
    client_secret: str = ""
    scopes: list[str] = []
    command: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    """Where it starts, from the agent's folder."""
    shared: bool = False
    """All agents use one process or session."""
    timeout: float = Field(120, gt=0, allow_inf_nan=False)
    """Seconds without an answer or progress after which it has hung."""
    tools: list[str] | None = None
    """If given, the only tools that any arrow offers. A * matches anything."""
    without_tools: list[str] = []
    """Tools that no arrow offers."""
    variables: list[str] = []
    """Those that it names. The launcher looks for them here, and lets the host have their values."""
    added: float = 0
    """When. It tells two versions apart that differ only in the keyring."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if bool(self.url) == bool(self.command and self.command[0]):
            raise BadField("Give either a URL or a command", field="url" if self.url else "command")
        if self.url and not self.url.startswith("${"):
            if not re.match(r"https?://[^\s/?#]", self.url, re.IGNORECASE):
                raise BadField("A URL starts with http:// or https://", field="url")
            try:
                urlsplit(self.url.replace("[masked]", "x"))
            except ValueError:
                raise BadField("The URL's host is not valid", field="url") from None
        if self.url and self.env:
            raise BadField("A remote server takes headers, not environment variables", field="env")
        if self.command and self.headers:
            raise BadField("A local server takes environment variables, not headers", field="headers")
        for name, value in self.headers.items():
            is_name = re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)
            if not (is_name and value.isascii() and value.isprintable()):
                raise BadField("A header has a name without spaces and a value, in printable ASCII", field="headers")
        if "\0" in "".join(self.command):
            raise BadField("A command cannot hold a NUL character", field="command")
        if any(not name or "=" in name or "\0" in name + value for name, value in self.env.items()):
            raise BadField("A variable needs a name without =, and cannot hold a NUL character", field="env")
        return self

    @classmethod
    def checked(cls, **fields: object) -> Self:
        """Raises `Refused`, with the field that is at fault."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            fault = error.errors()[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), BadField):
            raise Refused(f"{cause}.", field=cause.field)
        field = str(fault["loc"][0])
        if field == "timeout":
            raise Refused("The timeout is a number of seconds above 0.", field=field)
        raise Refused(f"{field}: {fault['msg']}.", field=field)

    def offers(self, tool: str) -> bool:
        if any(fnmatchcase(tool, pattern) for pattern in self.without_tools):
            return False
        return self.tools is None or any(fnmatchcase(tool, pattern) for pattern in self.tools)

    @property
    def target(self) -> str:
        """Its URL or command line, to show."""
        return mask_secrets(self.url or shlex.join(self.command))

    def with_texts(self, change: Callable[[str, str], str]) -> Self:
        """A copy with each text put through `change(place, text)`. A place is such as `url` or `env.TOKEN`."""
        changed = {
            "url": change("url", self.url),
            "client_id": change("client_id", self.client_id),
            "client_secret": change("client_secret", self.client_secret),
            "cwd": change("cwd", self.cwd),
            "command": [change(f"command.{index}", word) for index, word in enumerate(self.command)],
            "headers": {name: change(f"headers.{name}", value) for name, value in self.headers.items()},
            "env": {name: change(f"env.{name}", value) for name, value in self.env.items()},
        }
        return self.model_copy(update=changed)
