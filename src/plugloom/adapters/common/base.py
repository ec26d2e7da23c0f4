"""An adapter is all that is known about one CLI. For each launch it makes a command line and a link."""

import asyncio
import copy
import re
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

from plugloom.launch.finding import Finder
from plugloom.model.capabilities import Capability, Support
from plugloom.model.decide import Decision
from plugloom.model.entry import Line
from plugloom.model.errors import NotFound, Refused
from plugloom.model.events import Event, Noted, ToolCall, ToolCalled
from plugloom.model.rules import Ruling
from plugloom.runtime import pipeline
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Link, OwnHook

from .arguments import Grammar
from .encoder import Encoder
from .gist import Gist, gist_of
from .history import History, Reading
from .launch import Api, Json, Launch, ModelRoute
from .notes import Notes
from .records import Reader
from .rules import RulesReader
from .usage import Usage

__all__ = ["Adapter", "AgentLink", "Api", "Command", "Json", "Launch", "ModelRoute"]

TRUST_LOOK_SECONDS = 0.5

_COMMAND_WORD = re.compile(r"[a-z][a-z0-9-]{0,39}")


@dataclass
class Command:
    """What the launcher runs."""

    args: list[str]
    """After the program's name."""
    env: dict[str, str | None] = field(default_factory=dict)
    """Changes to the person's environment. None unsets a variable."""
    key_vars: Sequence[str] = ()
    """The variables that the launcher sets to the provider's key, or to a placeholder if it has none."""
    notices: Sequence[str] = ()
    """Lines for the person, on standard error."""
    wrapper: Sequence[str] = ()
    """A command that is given the program and its arguments, and becomes the program."""


class Adapter:
    """As it stands, this runs any program as an agent with no plugins."""

    name = ""
    """What follows `plugloom` on the command line."""
    title = ""
    program = ""
    """The executable, if it differs from `name`."""
    install = ""
    """The command that installs it."""
    tested = ""
    """The version that the tests run. Empty if no test can run this CLI, which is then labelled untested."""
    apis: Sequence[Api] = ()
    """The model APIs that it can use on a custom server, best first."""
    no_provider = ""
    """Why it cannot use a custom server, if `apis` is empty."""
    model_flags: Sequence[str] = ("--model",)
    """The spellings of the flag that takes one of its own models, if it has one."""
    subcommands: Collection[str] = ()
    """First arguments that start no conversation. They run untouched, and make no agent. The list only saves time:
    the installed CLI is asked about any other word."""
    session_commands: Collection[str] = ()
    """The subcommands that do start a conversation."""
    grammar = Grammar()
    """The flags that plugloom reads or changes. The installed CLI is asked about the others."""
    resumes: Sequence[str] = ()
    """The flags that choose a conversation. The first takes its id."""
    worktree_flags: Sequence[str] = ()
    """The flags that make a worktree to work in. The first takes its name, and uses one that exists."""
    supports: ClassVar[Mapping[Capability, Support]] = {}
    """What it can do. The support table in the docs is made from this."""

    def support(self, capability: Capability) -> Support:
        if capability is Capability.FILES:  # the host looks at the disk itself, and needs only to hear of the calls
            capability = Capability.EVENTS
        return self.supports.get(capability) or Support("no", f"{self.title} cannot {_DOING[capability]}.")

    def installed(self, env: Mapping[str, str]) -> str | None:
        """The program that a launch with this environment would run."""
        return Finder(self.program or self.name, [], env, "", 0).find()

    def check_model(self, model: str | None, *, routed: bool) -> None:
        if model and not routed and not self.model_flags:
            raise Refused(f"--model needs --provider for {self.title}.")

    def starts_agent(self, args: Sequence[str], usage: Usage) -> bool:
        """Whether these arguments start a conversation in the installed CLI. This may block while it is asked."""
        can_be_asked = self.tested and Capability.EVENTS in self.supports  # the others get no flags that could clash
        if not can_be_asked or not any(map(_COMMAND_WORD.fullmatch, self.grammar.values(args, ""))):
            return self.is_session(args)
        installed = self.as_installed(args, usage)
        if not installed.is_session(args):
            return False
        word = next(iter(installed.grammar.values(args, "")), "")
        if word in self.session_commands or not _COMMAND_WORD.fullmatch(word):
            return True
        supposing = copy.copy(installed)
        supposing.subcommands = [word]
        return supposing.is_session(args) or not usage.is_subcommand(word)

    def as_installed(self, args: Sequence[str], usage: Usage) -> Self:
        """This adapter, knowing which of these flags take values. This may block while the CLI is asked."""
        if not self.grammar.doubts(args):
            return self
        return self.with_grammar(usage.grammar())

    def with_grammar(self, more: Grammar) -> Self:
        adapter = copy.copy(self)
        adapter.grammar = self.grammar.extended(more)
        return adapter

    def is_session(self, args: Sequence[str]) -> bool:
        """Whether these arguments start a conversation, as far as is known without asking the CLI."""
        return not (args and args[0] in (*self.subcommands, "--version", "--help", "-h"))

    def prepare(self, launch: Launch) -> Command:
        """Write what this launch needs into its folder. It runs in a thread, and may raise `Refused`."""
        return Command(launch.args)

    def link(self, board: Board, agent: Agent, launch: Launch) -> "AgentLink":
        return AgentLink(self, board, agent, launch)

    def resume(self, args: Sequence[str], session: str) -> list[str] | None:
        """The person's arguments, changed to pick the conversation up again: no first prompt, no other resume flag.

        `session` is empty if no conversation is known. None means that this CLI cannot resume.
        """
        return None

    def without_resuming(self, args: Sequence[str]) -> list[str]:
        """The arguments, less those that choose a conversation."""
        return self.grammar.without(args, *self.resumes)

    def without_model(self, args: Sequence[str]) -> list[str]:
        return self.grammar.extended(Grammar(one=self.model_flags)).without(args, *self.model_flags)

    def in_worktree(self, args: Sequence[str], name: str) -> list[str]:
        """The arguments, changed to use the worktree that they made, if they left its name to the CLI."""
        if self.grammar.values(args, *self.worktree_flags):
            return list(args)
        return [f"{self.worktree_flags[0]}={name}", *self.grammar.without(args, *self.worktree_flags)]

    def history(self) -> History | None:
        """Its stored conversations, if they can be read."""
        return None

    def transcript_reader(self) -> Reader | None:
        """For the file that an agent's `transcript` names."""
        return None

    def gist(self, agent: Agent) -> Gist | None:
        """What a running or ended agent was asked and has answered, if that can be read. This blocks."""
        reader = self.transcript_reader()
        if reader is None or agent.transcript is None or not agent.transcript.is_file():
            return None
        return gist_of(Reading().read(agent.transcript, reader))

    def refuse_restart(self, old: Launch, route: ModelRoute | None) -> str | None:
        """Why the conversation cannot be resumed on this route, if it cannot."""
        return None


class EventObserver(Protocol):
    async def before(self, event: Event) -> None: ...


class AgentLink(Link):
    """The line to one agent. A CLI's own link names its parts: a decoder, an encoder and a rules reader."""

    rules_type = RulesReader
    encoder = Encoder({})
    held_routes: Collection[str] = ()
    """Routes that keep a request open. They are cancelled when the CLI hangs up."""
    branch_off: Callable[[Path, Notes], Awaitable[Launch]]
    """Set by the host. It makes an agent, given its folder and `notes`, for a conversation that the CLI has begun."""
    starts_untrusted = False
    """The CLI begins its conversation while it still asks whether the folder is trusted."""
    observer: EventObserver | None = None
    """Set by the host, which has to keep up with the agent's conversation and folder before plugins hear an event."""

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        self.adapter, self.board, self.agent, self.launch = adapter, board, agent, launch
        self.rules = self.rules_type(launch, agent.project)
        self.effects = self.encoder.effects
        self.closed = False
        if launch.terminal:
            board.start(self._wait_for_trust())

    async def receive(self, route: str, body: Any) -> Any:
        """Answer `POST /agent/<route>`. None gives an empty 200, bytes go as they are, and all else goes as JSON."""
        raise NotFound(f"There is no route {route!r} for {self.adapter.title}.")

    async def dispatch(self, event: Event, encode: pipeline.Encoder | None = None) -> Decision:
        """The one way in which a link changes anything about its agent. With no `encode`, the CLI does not wait."""
        if self.observer:
            await self.observer.before(event)
        return await pipeline.handle(self.board, self.agent, event, encode)

    def record(self, kind: str, text: str) -> None:
        """Put into the journal something that plugins could not see."""
        self.board.record(self.agent, Line("", kind, text))

    def record_missed(self, calls: int) -> None:
        if calls == 1:
            self.record("missed", "1 tool call went by with no host, so no plugin could stop it.")
        elif calls:
            self.record("missed", f"{calls:,} tool calls went by with no host, so no plugin could stop them.")

    def support(self, capability: Capability) -> Support:
        if lacking := self.launch.notes.lacks.get(capability):
            return Support("no", lacking)
        support = self.adapter.support(capability)
        if capability is Capability.DIALOG and support.level != "no" and self.is_headless():
            return Support(
                "no", "Nobody is there to answer a headless run, so a call that a card asks about is refused."
            )
        if support.level == "launch" and capability in self.launch.wanted:
            return Support("partly" if support.note else "live", support.note, support.lasting)
        return support

    def is_headless(self) -> bool:
        return self.launch.notes.headless or not self.launch.terminal

    async def ruling(self, call: ToolCall, cwd: Path | None) -> Ruling:
        self.notice_new_rules()
        return self.rules.ruling(call, cwd or self.agent.cwd)

    async def rewrite_ruling(self, original: ToolCalled, rewritten: ToolCall) -> Ruling:
        self.notice_new_rules()
        if reason := self.no_rewrite(original, rewritten):
            return Ruling("unsure", reason)
        return self.rules.rewrite_ruling(original.call, rewritten, original.cwd or self.agent.cwd)

    def approves_by_flag(self) -> bool:
        return Capability.APPROVE in self.launch.wanted and self.support(Capability.APPROVE).lasting

    def flag_ruling(self, event: ToolCalled) -> Ruling:
        return self.rules.ruling(event.call, event.cwd or self.agent.cwd)

    def no_rewrite(self, original: ToolCalled, rewritten: ToolCall) -> str | None:
        """Why the CLI cannot take this rewrite, whatever the person's rules say."""
        return None

    def no_dialog(self, event: ToolCalled) -> str | None:
        """In some CLIs a forced dialog would take the place of the denial."""
        ruling = self.rules.ruling(event.call, event.cwd or self.agent.cwd)
        return ruling.cause if ruling.says == "deny" else None

    def unread(self) -> Sequence[str]:
        return self.rules.unread()

    def own_hooks(self) -> Sequence[OwnHook]:
        return self.rules.own_hooks()

    def notice_new_rules(self) -> None:
        """What the CLI can do, and so each arrow's state, depends on them."""
        if self.rules.changed():
            self.board.rewire(self.agent)

    def session(self) -> str:
        """The conversation to resume, or empty if there is none. A CLI cannot resume what it has not yet saved."""
        return self.agent.session if self.agent.transcript is None or self.agent.transcript.exists() else ""

    def outlives_launcher(self) -> bool:
        """Whether the conversation goes on in another process, though the launched one has exited."""
        return False

    async def measure(self) -> None:
        """Bring the agent's cost and context up to date, where the CLI has to be asked for them."""

    async def read_rest(self) -> None:
        """The CLI has exited. Take in what it wrote after its last event."""

    def close(self) -> None:
        """The agent has ended, or is being restarted with a new link."""
        self.closed = True

    def asks_for_trust(self) -> bool:
        """Whether the CLI has yet to be told that the person trusts the folder. It reports nothing until then."""
        return False

    async def _wait_for_trust(self) -> None:
        if self.agent.session or not self.asks_for_trust():
            return
        await self.dispatch(Noted(status="waiting"))
        while not self.closed and self.agent.status == "waiting" and not self.agent.in_turn:
            if (self.starts_untrusted or not self.agent.session) and self.asks_for_trust():
                await asyncio.sleep(TRUST_LOOK_SECONDS)
            else:
                await self.dispatch(Noted(status="idle"))


_DOING = {
    Capability.EVENTS: "report its prompts and tool calls",
    Capability.TELL: "take text for the model",
    Capability.SYSTEM_PROMPT: "change its system prompt, so that text goes with the next request",
    Capability.REWRITE: "have a tool's input rewritten safely",
    Capability.REPLACE: "have a tool's result replaced without showing the call as blocked or failed",
    Capability.BLOCK: "have a tool call refused",
    Capability.DIALOG: "be made to show a dialog, so a call that a card asks about is refused",
    Capability.CONTINUE: "be sent back to work",
    Capability.APPROVE: "have its permission dialogs answered",
    Capability.SUBAGENTS: "report subagents",
    Capability.MESSAGES: "have its conversation read",
    Capability.ASK: "fork its conversation",
    Capability.DRAW: "draw views; they are on the canvas and in `plugloom top`",
    Capability.TOAST: "show messages",
    Capability.FILL: "have its input box filled",
    Capability.ANSWER: "have an open dialog answered from outside",
    Capability.PROMPT: "be sent a prompt from outside",
    Capability.INTERRUPT: "be interrupted from outside",
    Capability.TOOLS: "take tools from an MCP server",
}
