"""What happened, in the same form whichever CLI it happened in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from .changes import FileChange
from .text import excerpt

Verdict = Literal["allow", "ask", "deny", "unknown"]
ToolStatus = Literal["success", "error", "pending"]
Ending = Literal["done", "failed", "stopped", "lost"]
Author = Literal["self", "other agent", "person", "unknown"]
Status = Literal["working", "waiting", "idle", "ended"]

_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A tool call, with Claude Code's tool and field names whatever the CLI."""

    tool: str
    """`Bash`, `Read`, `Edit`, `Write`, `Grep`, `Glob`, `Agent`, `mcp__<server>__<tool>`…"""
    args: Mapping[str, Any] = field(default_factory=dict)
    """Its input: `command`, `file_path`, `old_string`, `new_string`, `content`, `pattern`…"""
    id: str = ""
    """The same in every event of this call."""
    raw: Mapping[str, Any] | None = None
    """The CLI's own `tool` and `args`, where they differ."""
    parts: tuple["ToolCall", ...] = ()
    """For a patch over several files, one `Edit` or `Write` a file. The call itself names the first."""

    @property
    def command(self) -> str | None:
        """The shell command, if this is a `Bash` call."""
        command = self.args.get("command")
        return command if self.tool == "Bash" and isinstance(command, str) else None

    @property
    def path(self) -> str | None:
        """The file that the call names, if any."""
        path = self.args.get("file_path") or self.args.get("notebook_path")
        return path if isinstance(path, str) else None

    @property
    def edits(self) -> tuple[Path, ...]:
        """The files that an editing tool changes."""
        return tuple(Path(part.path) for part in self.parts or (self,) if part.tool in _EDITORS and part.path)

    @property
    def written(self) -> str:
        """The text that an editing tool puts into files."""
        if self.parts:
            return "\n".join(part.written for part in self.parts)
        if self.tool not in _EDITORS:
            return ""
        texts = (edit.get(name) for edit in self._steps() for name in ("content", "new_string", "new_source"))
        return "\n".join(text for text in texts if isinstance(text, str))

    @property
    def replaced(self) -> str:
        """The text that an editing tool takes out of its file."""
        texts = (edit.get("old_string") for edit in self._steps())
        return "\n".join(text for text in texts if isinstance(text, str))

    def applied_to(self, text: str) -> str:
        """What an editing tool makes of a file with this text."""
        if self.tool == "Write":
            return self.written
        for edit in self._steps():
            old, new = edit.get("old_string"), edit.get("new_string", "")
            if isinstance(old, str) and isinstance(new, str):
                text = text.replace(old, new, -1 if edit.get("replace_all") else 1)
        return text

    def _steps(self) -> list[Mapping[str, Any]]:
        """The arguments of each edit, as `MultiEdit` makes several."""
        more = self.args.get("edits")
        if not isinstance(more, list):
            return [self.args]
        return [edit for edit in (self.args, *more) if isinstance(edit, Mapping)]

    @property
    def headline(self) -> str:
        """The tool and the whole of its main argument."""
        main = self.command or self.path or self.args.get("pattern") or self.args.get("url")
        return f"{self.tool} {main}" if isinstance(main, str) else self.tool

    @property
    def summary(self) -> str:
        """The start of `headline`, with secrets masked, for a person to read."""
        return excerpt(self.headline, 300)


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens as the model server counted them."""

    input: int = 0
    """Prompt tokens that were neither read from the cache nor written to it."""
    output: int = 0
    """Tokens that the model wrote."""
    cache_read: int = 0
    """Prompt tokens served from the cache."""
    cache_write: int = 0
    """Prompt tokens put into the cache."""

    @property
    def total(self) -> int:
        """All four, added up."""
        return self.input + self.output + self.cache_read + self.cache_write

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )


@dataclass(frozen=True, slots=True)
class Event:
    """What all events share. A plugin takes one in the method of the same name: `ToolCalled` in `tool_called`."""

    handler: ClassVar[str]
    """The name of the method that takes it."""
    subagent: str | None = field(default=None, kw_only=True)
    """The id of the subagent that it happened in, or None for the main agent."""


@dataclass(frozen=True, slots=True)
class Started(Event):
    """A conversation began or was picked up again."""

    source: Literal["startup", "resume", "clear"] = "startup"
    """How it came about."""
    session: str = ""
    """The CLI's id for the conversation."""


@dataclass(frozen=True, slots=True)
class Prompted(Event):
    """A prompt is about to go to the model. `Block` holds it back."""

    text: str
    """The prompt."""
    by_person: bool = True
    """False for task notifications, and for prompts that the CLI fires again by itself."""


@dataclass(frozen=True, slots=True)
class Stepped(Event):
    """The model answered one request. It comes before that answer's tool calls."""

    usage: Usage | None = None
    """The tokens reported since the step before, if any. `TokensUsed` has each count as it comes."""
    model: str = ""
    """The model's name, where the CLI reports it."""


@dataclass(frozen=True, slots=True)
class TokensUsed(Event):
    """The CLI has reported what one request to the model used. That may be after the step's tools have begun."""

    usage: Usage
    """Each token is reported once, so these add up."""
    model: str = ""
    """The model's name, where the CLI reports it."""


@dataclass(frozen=True, slots=True)
class ToolCalled(Event):
    """A tool is about to run. `Rewrite` changes its input, `Block` refuses it and `Ask` puts it to the person."""

    call: ToolCall
    """As the model wrote it. Only a plugin that rewrites sees the rewrites of earlier arrows here."""
    verdict: Verdict = "unknown"
    """What the CLI would do with the call as the model wrote it."""
    ruled: bool = False
    """A rule or hook of the person's caused the `ask`, or could refuse a call whose verdict is `unknown`."""
    cwd: Path | None = None
    """The folder that a shell command would start in, where the CLI tells."""


@dataclass(frozen=True, slots=True)
class PermissionAsked(Event):
    """The CLI is about to ask the person. `Approve` or `Block` answers in their place."""

    call: ToolCall
    """As the model wrote it."""
    ruled: bool = False
    """One of the person's own rules or hooks asks. No plugin can approve it."""
    for_person: bool = False
    """A question or a plan review, and no permission. No plugin can approve it."""
    dialog: str = field(default="", kw_only=True)
    """Internal: the link's name for the dialog. A link that gives one reports the close."""
    forced: str = field(default="", kw_only=True)
    """The reason of the `Ask` that has brought it up. No plugin can approve it."""
    despite_allow: bool = field(default=False, kw_only=True)
    """Internal: the CLI asks although a rewrite has brought it an allow for this call."""
    planning: bool = field(default=False, kw_only=True)
    """Internal: whoever asks is in plan mode, which a subagent can be when the main agent is not."""
    since: float = field(default=0, kw_only=True)
    """Internal: when the dialog opened, if that may be well before the host hears of it."""
    diff: str = field(default="", kw_only=True)
    """What the call would change, where the CLI has worked that out."""


@dataclass(frozen=True, slots=True)
class ToolFinished(Event):
    """A tool gave its result. A `Tell` reaches the model with it, and a `Replace` in its place."""

    call: ToolCall
    """As the model wrote it, before any rewrite."""
    status: ToolStatus = "success"
    """`pending` if the tool goes on in the background. A command that exits non-zero is an `error`."""
    text: str = ""
    """The result as the CLI words it. Only a plugin that replaces sees the replacements of earlier arrows here."""
    data: Any = None
    """The result as the CLI structures it, where it does."""

    @property
    def original(self) -> str | None:
        """The whole file as it was before an editing tool, where the CLI says."""
        text = self.data.get("originalFile") if isinstance(self.data, Mapping) else None
        return text if isinstance(text, str) else None


@dataclass(frozen=True, slots=True)
class FilesChanged(Event):
    """Files in the agent's worktree have changed, however that was done and whoever did it.

    It comes before the agent's next call that may write, and before the `TurnEnded` of its turn. Ignored files are
    left out, and so is what a checkout, a pull or a rebase has brought.
    """

    changes: tuple[FileChange, ...]
    """One for each file."""
    by: Author = "self"
    """`self` is this agent or a subagent of it. What changes between calls is the person's."""
    author: str | None = None
    """The agent's name, if it surely was one agent."""
    suspects: tuple[str, ...] = ()
    """If it is `unknown`, the names of the agents that may have done it. So may the person."""
    calls: tuple[ToolCall, ...] = ()
    """The calls of the author, or of the suspects, that were open."""
    head_moved: bool = False
    """The repository went to another commit meanwhile."""
    left_out: tuple[Path, ...] = ()
    """What those calls changed or deleted, but is ignored or lies outside the worktree, as far as that is known."""
    goes_on: bool = False
    """The turn is ending, and a command that it started in the background may go on writing."""


@dataclass(frozen=True, slots=True)
class SubagentStarted(Event):
    """A subagent began. `subagent` is its id."""

    description: str = ""
    """Its task, in a few words."""
    kind: str = ""
    """Its type, such as `Explore`."""


@dataclass(frozen=True, slots=True)
class SubagentEnded(Event):
    """A subagent ended. `subagent` is its id."""

    outcome: Ending = "done"
    """`lost` if the CLI went away without a word on it."""
    reason: str = ""
    """Why it failed or stopped."""


@dataclass(frozen=True, slots=True)
class Compacted(Event):
    """The conversation was replaced by a summary, so earlier `Tell`s are gone."""


@dataclass(frozen=True, slots=True)
class TurnEnded(Event):
    """The main agent has stopped. `Block` sends it back to work with the reason, five times a turn at most."""

    reason: Literal["answer", "error", "interrupted"] = "answer"
    """Only a turn that ends in an answer can be sent back."""
    answer: str = ""
    """The model's last message, or the error."""


@dataclass(frozen=True, slots=True)
class Ended(Event):
    """The CLI has exited."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Noted(Event):
    """What a link has learnt besides the events that plugins get. None leaves a fact as it is."""

    status: Literal["working", "waiting", "idle"] | None = None
    """The CLI's own word, which beats what is worked out. Any but `waiting` closes the open dialogs:
    all of them, or with a `subagent` that one's."""
    in_turn: bool | None = None
    session: str | None = None
    """The same conversation under a new id, so nothing is forgotten."""
    model: str | None = None
    transcript: Path | None = None
    planning: bool | None = None
    typing: bool | None = None
    private: str | None = None
    """An empty text lifts it."""
    cwd: Path | None = None
    root: Path | None = None
    project: Path | None = None
    branch: str | None = None
    context_limit: int | None = None
    description: str | None = None
    """This and the next three are about the subagent. Without one, `cost` is the conversation's so far."""
    kind: str | None = None
    tokens: int | None = None
    cost: float | None = None


@dataclass(frozen=True, slots=True)
class DialogClosed(Event):
    """A dialog was answered in the terminal, or was never shown. Plugins do not get this."""

    call: str = ""
    """The id of its call. Without one, it means every dialog of that agent or subagent."""
    dialog: str = ""
    """As in `PermissionAsked`. Only this closes a dialog that has a name."""


EVENTS: tuple[type[Event], ...] = (
    Started,
    Prompted,
    Stepped,
    TokensUsed,
    ToolCalled,
    PermissionAsked,
    ToolFinished,
    FilesChanged,
    SubagentStarted,
    SubagentEnded,
    Compacted,
    TurnEnded,
    Ended,
)
"""Those that plugins get."""
_NAMED: tuple[type[Event], ...] = (*EVENTS, Noted)  # a hook that only notes something may still carry text
for _event in _NAMED:
    _event.handler = re.sub(r"\B(?=[A-Z])", "_", _event.__name__).lower()
