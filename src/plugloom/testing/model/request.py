"""A model request in one form, whichever API carried it."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
Role = Literal["system", "user", "assistant", "tool"]
Kind = Literal["main", "subagent", "fork", "side"]

# Side requests that carry the conversation's tools, known by words in their last prompt.
SIDE_PROMPTS = ("create a detailed summary of", "[SUGGESTION MODE", "CONTEXT CHECKPOINT COMPACTION", "<state_snapshot>")
# What gives forks and subagents away in the pinned CLIs. tests/testing/test_real_clis.py holds each to it.
FORK_BETA = "fallback-credit"
SUBAGENT_HEADERS = {"x-claude-code-agent-id", "x-openai-subagent", "x-parent-session-id"}
SUBAGENT_PROMPTS = (
    "subagent working for a parent agent",  # Qwen
    "As a sub-agent,",  # Copilot
    "`complete_task`",  # Gemini
    "Subagent contract:",  # Droid
)


@dataclass(frozen=True)
class Part:
    """A piece of the conversation. A tool call is an assistant part, and its result a tool part."""

    role: Role
    text: str


@dataclass(frozen=True)
class Tool:
    """A tool on offer. `schema` is empty where it takes free text."""

    name: str
    schema: Json
    namespace: str | None = None


@dataclass(frozen=True)
class Request:
    """A request as received. Header names are lower case, and `time` is from `time.monotonic`."""

    api: str
    path: str
    time: float
    headers: dict[str, str] = field(repr=False)
    body: Json = field(repr=False)
    parts: list[Part] = field(repr=False)
    tools: list[Tool] = field(repr=False)

    def texts(self, role: Role) -> list[str]:
        return [part.text for part in self.parts if part.role == role]

    @property
    def text(self) -> str:
        """All that the model reads, in order, apart from the tool definitions."""
        return "\n".join(part.text for part in self.parts)

    @property
    def system(self) -> str:
        """The system prompt, without the system messages that come later in the conversation."""
        end = next((i for i, part in enumerate(self.parts) if part.role != "system"), len(self.parts))
        return "\n".join(part.text for part in self.parts[:end])

    @property
    def news(self) -> list[Part]:
        """What was added since the model last spoke."""
        spoke = max((i for i, part in enumerate(self.parts) if part.role == "assistant"), default=-1)
        return self.parts[spoke + 1 :]

    @property
    def new_text(self) -> str:
        return "\n".join(part.text for part in self.news)

    @property
    def results(self) -> list[str]:
        """Every tool result in the conversation, oldest first."""
        return self.texts("tool")

    @property
    def tool_names(self) -> list[str]:
        return [tool.name for tool in self.tools]

    @property
    def model(self) -> str:
        return str(self.body.get("model") or self.path.rpartition("/")[2].partition(":")[0])

    @property
    def kind(self) -> Kind:
        """Who asks: the agent, a subagent, a Claude Code mod's fork, or the CLI for a title, a summary or the like."""
        prompts = [part.text for part in self.news if part.role == "user"]
        if not self.tools or any(words in prompt for prompt in prompts for words in SIDE_PROMPTS):
            return "side"
        if FORK_BETA in self.headers.get("anthropic-beta", ""):
            return "fork"
        if SUBAGENT_HEADERS & self.headers.keys() or any(words in self.system for words in SUBAGENT_PROMPTS):
            return "subagent"
        return "main"

    @property
    def is_side(self) -> bool:
        """Whether this is no step of an agent's or a subagent's work."""
        return self.kind in ("side", "fork")


def text_of(content: Any) -> str:
    """The text of a string, a block or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("encrypted_content"))
    return content if isinstance(content, str) else ""


def parts_of(role: str, content: Any) -> list[Part]:
    """One part for each block of a message."""
    roles: dict[str, Role] = {"user": "user", "assistant": "assistant", "model": "assistant", "tool": "tool"}
    blocks = content if isinstance(content, list) else [content]
    return [Part(roles.get(role, "system"), text) for text in map(text_of, blocks) if text]


def call_part(name: str, args: Any) -> Part:
    return Part("assistant", f"{name} {args if isinstance(args, str) else json.dumps(args, ensure_ascii=False)}")
