"""The gateway as a CLI sees it: one MCP server beside the person's own, and the names of its tools."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import plugloom
from plugloom.model.capabilities import Capability, Support
from plugloom.model.events import ToolCall
from plugloom.runtime import guard

from .notes import GatewayNotes

if TYPE_CHECKING:
    from plugloom.adapters.base import Launch

Json = dict[str, Any]

SERVER = "plugloom"
"""The server's name in every CLI."""
LONGEST_NAME = 48
"""The strictest CLI takes 63 characters, with `mcp__plugloom__` among them."""
LIST, CALL = "list_tools", "call_tool"
PAIR: list[Json] = [
    {
        "name": LIST,
        "description": f"List the tools that the user has switched on, with their input schemas. Run one with {CALL}.",
        "inputSchema": {
            "type": "object",
            "properties": {"server": {"type": "string", "description": "Only the tools of this server."}},
        },
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    },
    {
        "name": CALL,
        "description": f"Run one of the tools that {LIST} shows.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "tool": {"type": "string", "description": "Its name, as listed."},
                "arguments": {"type": "object", "description": "Its input.", "additionalProperties": True},
            },
            "required": ["tool"],
        },
        "annotations": {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True},
    },
]
PLACEHOLDER = {"name": "plugloom-tools", "description": "Ask which tools plugloom has switched on."}
THROUGH_PAIR = Support("launch")
"""`Capability.TOOLS` of a CLI that never lists again.

The CLI must ask before every `call_tool`. It leads to any server, so an "Always allow" on it would cover them all.
"""
LOGINS = frozenset(
    """ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_FOUNDRY_API_KEY
    AWS_BEARER_TOKEN_BEDROCK CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_OAUTH_REFRESH_TOKEN
    OPENAI_API_KEY AZURE_OPENAI_API_KEY CODEX_API_KEY CODEX_ACCESS_TOKEN GEMINI_API_KEY GOOGLE_API_KEY
    DASHSCOPE_API_KEY BAILIAN_CODING_PLAN_API_KEY QWEN_SERVER_TOKEN COPILOT_GITHUB_TOKEN COPILOT_PROVIDER_API_KEY
    COPILOT_PROVIDER_BEARER_TOKEN OPENCODE_API_KEY OPENCODE_AUTH_CONTENT KILO_API_KEY OPENROUTER_API_KEY
    PLUGLOOM_PROVIDER_KEY""".split()  # noqa: SIM905
)
"""Variables that sign a CLI in to its model. A server gets one only if the person names it."""
TOOLS_AT_START = "tools-at-start.json"
"""In the launch folder: the tools that a CLI which never lists again was given under their own names."""

_CALLED = re.compile(rf"(?:mcp__{SERVER}__|mcp_{SERVER}_|{SERVER}[_-])(?P<name>{CALL}|{LIST}|[\w-]+__[\w-]+)")
_altered: dict[str, str] = {}
"""`<card>__<tool>` for each name that had to be changed to fit."""


def add_gateway(
    launch: "Launch", *, pair: bool = False, placeholder: bool = False, logins: Sequence[str] = ()
) -> Json | None:
    """The `command` and `args` of a stdio server, for the adapter to give its CLI under the name `SERVER`.

    `pair` is for a CLI that never lists again. The model sees the pair, so there is no server unless it is wanted.
    `placeholder` is for a CLI that reports an empty server as broken: it gets a prompt, which no model sees.
    `logins` are variables that sign only this CLI in.
    """
    wanted = Capability.TOOLS in launch.wanted
    if pair and not wanted:
        return None
    # CLIs give the model tools of their own as soon as a server says that it has resources.
    kinds = ("tools", "prompts", "resources") if wanted else ("tools", "prompts")
    capabilities: Json = {kind: {"listChanged": True} for kind in kinds} | {"completions": {}}
    greeting = {"serverInfo": {"name": SERVER, "version": plugloom.__version__}, "capabilities": capabilities}
    fixed = {"tools": PAIR * pair, "prompts": [PLACEHOLDER] * placeholder}
    settings = (str(launch.socket), launch.token, guard.CLI_PATIENCE, greeting, fixed, sorted({*LOGINS, *logins}))
    (launch.folder / TOOLS_AT_START).unlink(missing_ok=True)
    relay = launch.write("relay.py", f"{files(__package__).joinpath('relay.py').read_text()}\n\nmain{settings!a}\n")
    launch.notes.gateway = GatewayNotes(pair=pair, placeholder=placeholder, resources=wanted and not pair)
    return {"command": sys.executable, "args": ["-I", "-S", str(relay)]}


def add_skills_folder(launch: "Launch") -> Path:
    """For a CLI that follows a folder of skills while it runs. The skills that have arrows are kept in it."""
    launch.notes.native_skills = True
    skills_folder(launch).mkdir(exist_ok=True)
    return skills_folder(launch)


def skills_folder(launch: "Launch") -> Path:
    return launch.folder / "skills"


def listed_name(card: str, name: str) -> str:
    """What a card's tool or prompt is listed as. It depends on nothing else, so an "Always allow" stays with it."""
    whole = f"{card}__{name}"
    fitting = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    if fitting == whole and len(whole) <= LONGEST_NAME:
        return whole
    short = f"{fitting[: min(len(card), 16)].rstrip('_') or 'card'}__{fitting[len(card) + 2 :]}"[: LONGEST_NAME - 9]
    listed = f"{short}_{sha256(whole.encode(errors='replace')).hexdigest()[:8]}"
    _altered[listed] = whole
    return listed


def plain_call(call: ToolCall) -> ToolCall:
    """A call to the gateway as `mcp__<card>__<tool>`, whatever the CLI's spelling. Any other comes back as it is."""
    found = _CALLED.fullmatch(call.tool)
    if found is None:
        return call
    name, args = found["name"], call.args
    if name == CALL and "__" in str(args.get("tool")):
        name, args = str(args["tool"]), inner if isinstance(inner := args.get("arguments"), Mapping) else {}
    elif name in (LIST, CALL):
        name = f"{SERVER}__{name}"
    raw = call.raw or {"tool": call.tool, "args": call.args}
    return replace(call, tool=f"mcp__{_altered.get(name, name)}", args=args, raw=raw)


def as_called(call: ToolCall, args: Json) -> Json:
    """A rewritten input of `plain_call(call)`, in the shape of `call` itself."""
    return args if plain_call(call).args is call.args else {**call.args, "arguments": args}
