"""pi: an extension, given with `-e`."""

import json
from collections.abc import Sequence
from typing import ClassVar

from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.base import BASICS, Adapter, AgentLink, Command, Json, Launch, ModelRoute
from plugloom.adapters.common.installed import Installed
from plugloom.adapters.common.providers import ASSUMED_CONTEXT, KEY_VAR, output_limit, sdk_url
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.errors import Refused
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .link import BRIDGE, PiLink
from .transcript import PiReader

OLDEST = "0.77"
_MODEL_FLAGS = ("--provider", "--model", "--models", "--api-key")
_GRAMMAR = Grammar(
    one={
        *_MODEL_FLAGS,
        *("--mode", "--system-prompt", "--append-system-prompt", "--session", "--fork", "--session-dir", "--tools"),
        *("-t", "--thinking", "--export", "--extension", "-e", "--skill", "--prompt-template", "--theme"),
        *("--name", "-n", "--session-id", "--agent-dir", "--exclude-tools", "-xt", "--use-theme", "--tui-mode"),
    }
)
_APIS = {"chat": "openai-completions", "responses": "openai-responses", "messages": "anthropic-messages"}


class Pi(Adapter):
    name = title = "pi"
    install = "npm install -g @earendil-works/pi-coding-agent"
    tested = "1.10.0"
    apis = ("chat", "messages", "responses")
    subcommands = ("install", "remove", "uninstall", "update", "list", "config", "auth", "mcp")
    no_session = ("-h", "--help", "-v", "--export", "--list-models")
    grammar = _GRAMMAR
    resumes_with_equals = False
    resumes = ("--session", "--session-id", "--fork", "-c", "--continue", "-r", "--resume")
    transcript_reader = PiReader
    supports: ClassVar = {
        **BASICS,
        Capability.SYSTEM_PROMPT: LIVE,
        Capability.REWRITE: LIVE,
        Capability.REPLACE: LIVE,
        Capability.DIALOG: LIVE,
        Capability.APPROVE: Support("no", "pi never asks before a tool call, so there is nothing to approve."),
        Capability.SUBAGENTS: Support("no", "pi has no subagents."),
        Capability.DRAW: LIVE,
        Capability.TOAST: LIVE,
        Capability.FILL: LIVE,
        Capability.ANSWER: Support("no", "pi never asks before a tool call, so there is nothing to answer."),
        Capability.PROMPT: LIVE,
        Capability.INTERRUPT: LIVE,
        Capability.TOOLS: Support("no", "plugloom cannot give pi an MCP server. Add it with `pi mcp add` instead."),
    }

    def is_session(self, args: Sequence[str]) -> bool:
        args = _GRAMMAR.without(args, "--agent-dir")  # the one flag that may stand before a subcommand
        if args and args[0] in (*self.subcommands, "--version"):
            return False
        return not _GRAMMAR.has(args, *self.no_session)

    def prepare(self, launch: Launch) -> Command:
        if advice := self.upgrade_advice(Installed(launch.program, launch.env).version(), OLDEST):
            if launch.route:  # only the bridge can give it a model server
                raise Refused(advice)
            launch.notes.lacks = dict.fromkeys(Capability, advice)
            return Command(launch.args, notices=[advice])
        args, told = launch.args, {"folder": str(launch.folder), "provider": launch.route and _provider(launch.route)}
        launch.notes.headless = _GRAMMAR.has(args, "-p", "--print", "--mode")
        launch.notes.bridge = str(BRIDGE)  # a later host may be of another installation
        command = Command(["-e", str(BRIDGE)], {"PLUGLOOM_PI": json.dumps(told)})
        if launch.route:
            args = ["--provider", "plugloom", "--model", launch.route.model, *_GRAMMAR.without(args, *_MODEL_FLAGS)]
            command.key_vars = [KEY_VAR]
        command.args += args
        return command

    def link(self, board: Board, agent: Agent, launch: Launch) -> AgentLink:
        if launch.notes.lacks:
            return super().link(board, agent, launch)
        return PiLink(self, board, agent, launch)

    def resume(self, args: Sequence[str], session: str) -> list[str] | None:
        if "--no-session" in args:
            return None
        return super().resume(args, session)


def _provider(route: ModelRoute) -> Json:
    context = route.context or ASSUMED_CONTEXT
    model = {
        "id": route.model,
        "name": route.model,
        "reasoning": False,
        "input": ["text"],
        "cost": dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0),
        "contextWindow": context,
        "maxTokens": min(output_limit(context), 16_384),
    }
    address = {"baseUrl": sdk_url(route), "api": _APIS[route.api], "apiKey": KEY_VAR}
    return {"name": route.provider, **address, "models": [model]}


ADAPTER = Pi()
