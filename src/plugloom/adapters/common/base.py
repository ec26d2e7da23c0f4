"""An adapter is all that is known about one CLI. For each launch it makes a command line and a link."""

import copy
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from plugloom.launch.finding import Finder
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.errors import Refused
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .arguments import Grammar
from .gist import Gist, gist_of
from .history import History, Reading
from .installed import Installed, is_older
from .launch import Api, Launch, ModelRoute
from .link import AgentLink
from .records import Json, Reader

__all__ = ["BASICS", "Adapter", "AgentLink", "Api", "Command", "Json", "Launch", "ModelRoute", "PlainProgram"]

BASICS = dict.fromkeys(
    (Capability.EVENTS, Capability.TELL, Capability.BLOCK, Capability.CONTINUE, Capability.MESSAGES), LIVE
)
"""What every tested CLI with hooks or a bridge can do. Its `supports` starts from these."""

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
    no_session: Sequence[str] = ("--version", "-v", "-V", "--help", "-h")
    """The flags with which it starts no conversation."""
    grammar = Grammar()
    """The flags that plugloom reads or changes. The installed CLI is asked about the others."""
    prompts: Sequence[str] = ("",)
    """The flags that give a first prompt, which a restart drops. "" stands for positional arguments."""
    resumes: Sequence[str] = ()
    """The flags that choose a conversation. The first takes its id."""
    resumes_with_equals = True
    """That is written `--flag=ID`, and not as two words."""
    worktree_flags: Sequence[str] = ()
    """The flags that make a worktree to work in. The first takes its name, and uses one that exists."""
    elsewhere: Sequence[str] = ()
    """The flags that make it work, or save its conversations, in a folder that a restart would not come back to."""
    supports: ClassVar[Mapping[Capability, Support]] = {}
    """What it can do. The support table in the docs is made from this."""
    link_type: type[AgentLink] = AgentLink
    transcript_reader: type[Reader] | None = None
    """For the file that an agent's `transcript` names."""

    def support(self, capability: Capability) -> Support:
        if capability is Capability.FILES:  # the host looks at the disk itself, and needs only to hear of the calls
            capability = Capability.EVENTS
        return self.supports.get(capability) or Support("no", f"{self.title} cannot {_DOING[capability]}.")

    def installed(self, env: Mapping[str, str]) -> str | None:
        """The program that a launch with this environment would run."""
        return Finder(self.program or self.name, [], env, "", 0).find()

    def upgrade_advice(self, version: str, oldest: str) -> str | None:
        """What to tell the person if their CLI is older than the `oldest` that takes plugins."""
        if not is_older(version, oldest):
            return None
        return f"{self.title} {version} is too old for plugins. Upgrade it with `{self.install}`."

    def check_model(self, model: str | None, *, routed: bool) -> None:
        if model and not routed and not self.model_flags:
            raise Refused(f"--model needs --provider for {self.title}.")

    def starts_agent(self, args: Sequence[str], installed: Installed) -> bool:
        """Whether these arguments start a conversation in the installed CLI. This may block while it is asked."""
        can_be_asked = self.tested and Capability.EVENTS in self.supports  # the others get no flags that could clash
        if not can_be_asked or not any(map(_COMMAND_WORD.fullmatch, self.grammar.values(args, ""))):
            return self.is_session(args)
        adapter = self.as_installed(args, installed)
        if not adapter.is_session(args):
            return False
        word = adapter.grammar.first_word(args)
        if word in self.session_commands or not _COMMAND_WORD.fullmatch(word):
            return True
        supposing = copy.copy(adapter)
        supposing.subcommands = [word]
        return supposing.is_session(args) or not installed.is_subcommand(word)

    def as_installed(self, args: Sequence[str], installed: Installed) -> Self:
        """This adapter, knowing which of these flags take values. This may block while the CLI is asked."""
        if not self.grammar.doubts(args):
            return self
        return self.with_grammar(installed.grammar())

    def with_grammar(self, more: Grammar) -> Self:
        adapter = copy.copy(self)
        adapter.grammar = self.grammar.extended(more)
        return adapter

    def is_session(self, args: Sequence[str]) -> bool:
        """Whether these arguments start a conversation, as far as is known without asking the CLI."""
        return not (self.grammar.first_word(args) in self.subcommands or self.grammar.has(args, *self.no_session))

    def prepare(self, launch: Launch) -> Command:
        """Write what this launch needs into its folder. It runs in a thread, and may raise `Refused`."""
        return Command(launch.args)

    def link(self, board: Board, agent: Agent, launch: Launch) -> AgentLink:
        return self.link_type(self, board, agent, launch)

    def resume(self, args: Sequence[str], session: str) -> list[str] | None:
        """The person's arguments, changed to pick the conversation up again: no first prompt, no other resume flag.

        `session` is empty if no conversation is known. None means that this CLI cannot resume.
        """
        if not self.resumes:
            return None
        if not session:
            return self.grammar.without(args, *self.prompts)
        rest = self.grammar.without(args, *self.prompts, *self.resumes)
        if self.resumes_with_equals:
            return [f"{self.resumes[0]}={session}", *rest]
        return [self.resumes[0], session, *rest]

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

    def gist(self, agent: Agent) -> Gist | None:
        """What a running or ended agent was asked and has answered, if that can be read. This blocks."""
        if self.transcript_reader is None or agent.transcript is None or not agent.transcript.is_file():
            return None
        return gist_of(Reading().read(agent.transcript, self.transcript_reader()))

    def refuse_restart(self, old: Launch, route: ModelRoute | None) -> str | None:
        """Why the conversation cannot be resumed on this route, if it cannot."""
        for flag in self.elsewhere:
            if self.grammar.has(old.args, flag):
                return f"With {flag}, {self.title} would not find its conversation again. Exit it, and resume it there."
        return None


class PlainProgram(Adapter):
    """A program that reports no events. Few of its flags are known, so only its first argument can be a subcommand."""

    def is_session(self, args: Sequence[str]) -> bool:
        return not (args and args[0] in (*self.subcommands, "--version", "--help", "-h"))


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
