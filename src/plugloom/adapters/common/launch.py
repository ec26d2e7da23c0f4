"""One start of a CLI."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import orjson

from plugloom.model.capabilities import Capability

from .notes import Notes

Api = Literal["chat", "responses", "messages"]


@dataclass(frozen=True)
class ModelRoute:
    """The person's own model server for one launch. The key is not here: only the launcher ever holds it."""

    provider: str
    url: str
    """What the API's path is appended to. It usually ends in `/v1`."""
    api: Api
    model: str
    context: int | None = None


@dataclass(frozen=True)
class HookPort:
    """A port on loopback that the launcher holds. It listens only if `Notes.serves_hooks` is set."""

    number: int
    launcher: int
    """Its process id."""


@dataclass
class Launch:
    """One start of a CLI. It is saved in `folder`, so a restarted host makes the same link from it."""

    cli: str
    program: str
    """The executable's full path."""
    args: list[str]
    """The person's arguments; on a restart, what `Adapter.resume` made of them."""
    cwd: Path
    env: dict[str, str] = field(repr=False)
    """The person's environment, with the values of keys and tokens withheld. A restarted host may have only the
    variables that hold paths, so keep in `notes` whatever else a link needs from it."""
    folder: Path
    """Private to this agent, and removed when it ends. It holds `agent.json`: `{socket, url, token, patience}`."""
    socket: Path
    url: str
    """The host on loopback TCP, for a CLI that cannot use `socket`. The port is kept across restarts if it is free."""
    token: str = field(repr=False)
    """The Bearer token for `POST /agent/<route>`. It serves only this agent."""
    terminal: bool = True
    """Standard input and output are a terminal."""
    wanted: frozenset[Capability] = frozenset()
    """What the agent's arrows needed at launch. An adapter adds launch flags only for these."""
    route: ModelRoute | None = None
    model: str | None = None
    """The person's `--model`. Without a `route`, it is one of the CLI's own models."""
    hook_port: HookPort | None = None
    notes: Notes = field(default_factory=Notes)
    """For `prepare` to tell the link what it found out or decided."""

    @property
    def home(self) -> Path:
        return Path(self.env.get("HOME") or Path.home())

    def cli_folder(self, variable: str, usual: str) -> Path:
        """A CLI's own folder: the one that `variable` names, or else the usual one under HOME."""
        given = self.env.get(variable)
        if not given:
            return self.home / usual
        if given == "~" or given.startswith("~/"):
            return self.home / given[2:]
        return self.cwd / given

    def write(self, name: str, content: object) -> Path:
        """Put a file into the folder: text as it is, anything else as JSON."""
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else orjson.dumps(content))
        return file
