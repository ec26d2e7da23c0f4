"""What was found out or decided for one launch. It is saved with the launch, so that a later host knows it too."""

import secrets
from dataclasses import dataclass, field

from typing_extensions import TypedDict  # pydantic refuses typing's own on Python 3.11

from plugloom.model.capabilities import Capability


class GatewayNotes(TypedDict, total=False):
    """What the CLI was told about the gateway as it started. It is empty if the CLI was given none."""

    pair: bool
    """Every tool runs through `list_tools` and `call_tool`."""
    placeholder: bool
    """It has a prompt that only keeps it from looking empty."""
    resources: bool


@dataclass
class Notes:
    nonce: str = field(default_factory=lambda: secrets.token_hex(4))
    """Tells this start of the CLI from the next one, which has the same folder."""
    lacks: dict[Capability, str] = field(default_factory=dict)
    """What the CLI's version, flags or variables rule out, and why."""
    hooks_off: str | None = None
    """Why the CLI will run none of our hooks, if it will not."""
    serves_hooks: bool = False
    """The launcher takes hooks on its port."""
    hooks_over_http: bool = False
    """The CLI itself sends some there, with no other way to fall back on."""
    headless: bool = False
    """The CLI runs without its terminal interface."""
    status_line: bool = False
    """The CLI's status line shows the bands."""
    bridge: str = ""
    """Our bridge, as the CLI lists it among the person's own plugins."""
    gateway: GatewayNotes = field(default_factory=GatewayNotes)
    native_skills: bool = False
    """The CLI follows a folder of skills while it runs."""
    started: float = 0
    """When the CLI was launched, for one whose conversation has to be found by its time."""
    adopted: bool = False
    """The agent was lost with the board's database, and was made again from its launch folder."""

    app_server: bool = False
    """Codex runs on an app-server of its own, of which the host is a client too."""

    # Claude Code only.
    hooks: bool = False
    """It runs on hooks, as it cannot run the mod."""
    fresh_prompt: bool = False
    """It composes its system prompt afresh for each turn."""
    greeted: bool = False
    """The mod has reported the start of the conversation."""
    background: bool = False
    """The conversation has moved to Claude Code's background process."""
    branched: bool = False
    """The conversation was begun in that process, and had no launch of its own."""
