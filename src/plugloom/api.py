"""What `from plugloom import …` offers."""

from plugloom.core.agent import Agent, Subagent
from plugloom.core.capabilities import Capability
from plugloom.core.effects import Approve, Block, Effect, Rewrite, Tell
from plugloom.core.errors import Refused
from plugloom.core.events import (
    Compacted,
    Ended,
    Event,
    PermissionAsked,
    Prompted,
    Started,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    ToolCall,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    Usage,
)
from plugloom.core.jsonc import strict_json
from plugloom.core.link import Answer, Message, OwnHook, Unavailable
from plugloom.core.plugin import Partly, Plugin, Waiting, Why, action, command
from plugloom.core.policy import Policy
from plugloom.core.services import Cancellable
from plugloom.core.text import clean, duration, estimate_tokens, mask_secrets, one_line, suggest
from plugloom.core.views import Button, Color, Column, Elapsed, Row, Table, Text, View
from plugloom.launch.client import HostError, control
from plugloom.paths import config_dir

__all__ = [
    "Agent",
    "Answer",
    "Approve",
    "Block",
    "Button",
    "Cancellable",
    "Capability",
    "Color",
    "Column",
    "Compacted",
    "Effect",
    "Elapsed",
    "Ended",
    "Event",
    "HostError",
    "Message",
    "OwnHook",
    "Partly",
    "PermissionAsked",
    "Plugin",
    "Policy",
    "Prompted",
    "Refused",
    "Rewrite",
    "Row",
    "Started",
    "Stepped",
    "Subagent",
    "SubagentEnded",
    "SubagentStarted",
    "Table",
    "Tell",
    "Text",
    "ToolCall",
    "ToolCalled",
    "ToolFinished",
    "TurnEnded",
    "Unavailable",
    "Usage",
    "View",
    "Waiting",
    "Why",
    "action",
    "clean",
    "command",
    "config_dir",
    "control",
    "duration",
    "estimate_tokens",
    "mask_secrets",
    "one_line",
    "strict_json",
    "suggest",
]
