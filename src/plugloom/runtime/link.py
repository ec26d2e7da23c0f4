"""What core asks of the CLI behind an agent. Adapters fill it in."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from plugloom.model.capabilities import Capability, Support
from plugloom.model.effects import Effect
from plugloom.model.events import Event, PermissionAsked, ToolCall, ToolCalled, ToolFinished, Usage
from plugloom.model.inbox import Response
from plugloom.model.rules import NO_RULE, Ruling


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a conversation."""

    role: Literal["user", "assistant", "tool"]
    """`tool` is a tool's result."""
    text: str
    """What it says."""
    calls: tuple[ToolCall, ...] = ()
    """The tools that an assistant message calls."""


@dataclass(frozen=True, slots=True)
class Answer:
    """The reply to a side question."""

    text: str
    """What the model said."""
    usage: Usage | None = None
    """None where the CLI does not report it."""
    model: str = ""
    """The model that answered, where known."""


@dataclass(frozen=True, slots=True)
class OwnHook:
    """A hook that the person, or a plugin of their CLI, has set up."""

    event: type[Event] | None
    """The nearest of our events, if there is one."""
    command: str
    """What it runs or calls."""
    source: str = ""
    """The file or the plugin that it comes from."""
    sees_shell: bool = False
    """It runs before shell commands, so it would see rewritten text."""


class Unavailable(Exception):
    """The CLI cannot do what was asked, or did not answer."""


class Link:
    """The link of an agent that can do nothing."""

    effects: Mapping[type[Event], Collection[type[Effect]]] = {}
    """The effects that the answer to each event can carry. `support` may rule some out for a launch."""
    tell_limit = 9_500
    """How many characters one answer can carry."""
    output_limit = 30_000
    """How many characters of a command's output the model is shown."""
    longest_wait = math.inf
    """Seconds within which an answer must reach the CLI, whatever `deadline` a plugin declares."""

    def absence(self) -> str | None:
        """Why no events are coming, if they are not."""
        return None

    def support(self, capability: Capability) -> Support:
        return Support("no", "This program cannot take plugins.")

    def can(self, capability: Capability, *, fully: bool = False) -> bool:
        return self.support(capability).suffices(fully=fully)

    def own_hooks(self) -> Sequence[OwnHook]:
        return ()

    async def ruling(self, call: ToolCall, cwd: Path | None) -> Ruling:
        """What the person's rules say about a call that a card would approve."""
        return NO_RULE

    async def rewrite_ruling(self, original: ToolCalled, rewritten: ToolCall) -> Ruling:
        """What they say about running one call in place of another."""
        return NO_RULE

    def approves_by_flag(self) -> bool:
        """Whether dangerous mode is a launch flag of the CLI's, which says yes without a look at the rules."""
        return False

    def flag_ruling(self, event: ToolCalled) -> Ruling:
        """What the rules say about a call that such a flag would approve."""
        return NO_RULE

    def no_replace(self, event: ToolFinished) -> str | None:
        """Why this one result cannot be replaced, in a CLI that can replace others."""
        return None

    def no_dialog(self, event: ToolCalled) -> str | None:
        """Why this call cannot be put to the person, though others can."""
        return None

    def readable_folder(self) -> Path | None:
        """A folder outside the project whose files the model can read with no dialog. It need not exist yet."""
        return None

    def unread(self) -> Sequence[str]:
        """A sentence for each of the person's settings that cannot be read."""
        return ()

    def room(self) -> tuple[int, int] | None:
        """The rows and columns that the CLI has for bands, where it has said."""
        return None

    def refresh(self) -> None:
        """The agent's arrows, views or awaited events may have changed."""

    async def settle(self) -> None:
        """Return once the CLI knows which events to wait on, or has had its chance to learn it."""

    def toast(self, text: str) -> None:
        """Show a line, where the CLI can."""

    def open_pane(self, card: str) -> None:
        """Show a card's pane, where the CLI can."""

    async def fill(self, text: str) -> bool:
        return False

    async def draft(self) -> str:
        return ""

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        raise Unavailable("This CLI's conversation cannot be read.")

    async def ask(self, prompt: str) -> Answer | None:
        raise Unavailable("This CLI cannot fork its conversation.")

    def why_no_answer(self, asked: PermissionAsked) -> str | None:
        """Why this dialog can be answered only in the terminal, though others can be answered from outside."""
        return None

    def refusal_takes_text(self, asked: PermissionAsked) -> bool:
        """Whether a no to this dialog can bring the person's message with it."""
        return False

    async def answer(self, asked: PermissionAsked, response: Response) -> bool:
        """Answer this very dialog. False if the terminal was first."""
        raise Unavailable("This CLI's dialogs cannot be answered from outside.")

    async def say(self, text: str) -> None:
        """Send a prompt to an idle agent, and leave the person's draft as it is."""
        raise Unavailable("This CLI cannot be sent a prompt.")

    async def interrupt(self) -> None:
        raise Unavailable("This CLI cannot be interrupted.")
