"""The gateway as a CLI sees it: one MCP server beside the person's own."""

import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import plugloom
from plugloom.adapters.common.base import Json, Launch
from plugloom.model.capabilities import Capability, Support
from plugloom.runtime import guard

from .gateway_names import CALL, LIST, SERVER
from .notes import GatewayNotes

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


def add_gateway(
    launch: Launch, *, pair: bool = False, placeholder: bool = False, logins: Sequence[str] = ()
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
    fixed = {"tools": PAIR if pair else [], "prompts": [PLACEHOLDER] if placeholder else []}
    settings = (str(launch.socket), launch.token, guard.CLI_PATIENCE, greeting, fixed, sorted({*LOGINS, *logins}))
    (launch.folder / TOOLS_AT_START).unlink(missing_ok=True)
    relay = launch.write("relay.py", f"{files(__package__).joinpath('relay.py').read_text()}\n\nmain{settings!a}\n")
    launch.notes.gateway = GatewayNotes(pair=pair, placeholder=placeholder, resources=wanted and not pair)
    return {"command": sys.executable, "args": ["-I", "-S", str(relay)]}


def add_skills_folder(launch: Launch) -> Path:
    """For a CLI that follows a folder of skills while it runs. The skills that have arrows are kept in it."""
    launch.notes.native_skills = True
    skills_folder(launch).mkdir(exist_ok=True)
    return skills_folder(launch)


def skills_folder(launch: Launch) -> Path:
    return launch.folder / "skills"
