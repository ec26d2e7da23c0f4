"""What a plugin can ask of a CLI, and how far the CLI can give it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Capability(StrEnum):
    """Something that a plugin `needs` or `wants`. The adapter answers for each launch."""

    EVENTS = "events"
    """Report prompts and tool calls. Every plugin needs this unless it says otherwise."""
    TELL = "tell"
    """Take text for the model."""
    SYSTEM_PROMPT = "system_prompt"
    """Change the system prompt."""
    REWRITE = "rewrite"
    """Change a tool's input."""
    REPLACE = "replace"
    """Change what the model reads of a tool's result."""
    BLOCK = "block"
    """Refuse a tool call."""
    DIALOG = "dialog"
    """Put a tool call to the person when a plugin answers `Ask`."""
    CONTINUE = "continue"
    """Send the agent back to work at the end of a turn."""
    APPROVE = "approve"
    """Answer permission dialogs."""
    SUBAGENTS = "subagents"
    """Report subagents."""
    FILES = "files"
    """Have the changes to its worktree followed. That depends on the folder, and not on the CLI."""
    MESSAGES = "messages"
    """Read the conversation."""
    ASK = "ask"
    """Put a side question to the agent's own model."""
    DRAW = "draw"
    """Draw bands and panes, with buttons and commands."""
    TOAST = "toast"
    """Show a line of text."""
    FILL = "fill"
    """Fill the input box."""
    ANSWER = "answer"
    """Take an answer from the inbox to a dialog that is on its screen."""
    PROMPT = "prompt"
    """Take a prompt from `plugloom say`."""
    INTERRUPT = "interrupt"
    """Stop its turn on `plugloom interrupt`."""
    TOOLS = "tools"
    """Take tools from the MCP gateway."""


@dataclass(frozen=True, slots=True)
class Support:
    """An adapter's answer on one capability."""

    level: Literal["live", "partly", "launch", "no"]
    note: str = ""
    """The reason, as a sentence that a person can act on."""
    lasting: bool = False
    """A launch flag gives it, so it also takes a restart to end."""

    def suffices(self, *, fully: bool = False) -> bool:
        return self.level == "live" or (self.level == "partly" and not fully)


LIVE = Support("live")
