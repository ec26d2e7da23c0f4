"""What `from plugloom import …` offers."""

from plugloom.launch.client import HostError, control
from plugloom.model.capabilities import Capability
from plugloom.model.changes import FileChange, FileVersion
from plugloom.model.effects import Approve, Ask, Block, Effect, Replace, Rewrite, Tell
from plugloom.model.errors import Refused
from plugloom.model.events import (
    Compacted,
    Ended,
    Event,
    FilesChanged,
    PermissionAsked,
    Prompted,
    Started,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    TokensUsed,
    ToolCall,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    Usage,
)
from plugloom.model.facts import Facts, Subagent
from plugloom.model.frontmatter import BadFrontMatter, FrontMatter
from plugloom.model.inbox import Item, Offer, Option, Question
from plugloom.model.jsonc import strict_json
from plugloom.model.policy import Policy
from plugloom.model.secrets import MASK, find_secrets, mask_secrets
from plugloom.model.suite import Suite, SuiteRun
from plugloom.model.text import clean, duration, estimate_tokens, excerpt, one_line, seconds_in, suggest
from plugloom.model.views import Button, Color, Column, Elapsed, Row, Table, Text, View
from plugloom.paths import config_dir
from plugloom.providers.option_secrets import is_secret_name, read_secret
from plugloom.runtime.agent_view import AgentView as Agent
from plugloom.runtime.link import Answer, Message, OwnHook, Unavailable
from plugloom.runtime.plugin import Aside, Partly, Plugin, Waiting, Why, action, command, query
from plugloom.runtime.services import Cancellable
from plugloom.saving import save_file

__all__ = [
    "MASK",
    "Agent",
    "Answer",
    "Approve",
    "Aside",
    "Ask",
    "BadFrontMatter",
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
    "Facts",
    "FileChange",
    "FileVersion",
    "FilesChanged",
    "FrontMatter",
    "HostError",
    "Item",
    "Message",
    "Offer",
    "Option",
    "OwnHook",
    "Partly",
    "PermissionAsked",
    "Plugin",
    "Policy",
    "Prompted",
    "Question",
    "Refused",
    "Replace",
    "Rewrite",
    "Row",
    "Started",
    "Stepped",
    "Subagent",
    "SubagentEnded",
    "SubagentStarted",
    "Suite",
    "SuiteRun",
    "Table",
    "Tell",
    "Text",
    "TokensUsed",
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
    "excerpt",
    "find_secrets",
    "is_secret_name",
    "mask_secrets",
    "one_line",
    "query",
    "read_secret",
    "save_file",
    "seconds_in",
    "strict_json",
    "suggest",
]
