"""Claude Code. Its bridge is a mod, loaded for one launch; where no mod can run, settings hooks stand in."""

import json
import os
import sys
from collections.abc import Sequence
from importlib.resources import files
from itertools import takewhile
from typing import ClassVar

from plugloom.adapters.common.base import Adapter, AgentLink, Command, Launch, ModelRoute
from plugloom.adapters.common.gateway import add_gateway
from plugloom.adapters.common.gateway_names import SERVER
from plugloom.adapters.common.history import History
from plugloom.adapters.common.installed import Installed, is_older
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.runtime import guard
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from . import hooks
from .arguments import GRAMMAR
from .history import ClaudeHistory
from .link import ModLink
from .provider import on_provider
from .settings import MANAGED, settings_at
from .transcript import ClaudeReader

OLDEST = "2.1.288"
FIRST_WITH_MOD = "2.1.358"
"""One unknown event name keeps a mod from loading at all, so older versions get hooks."""


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    install = "npm install -g @anthropic-ai/claude-code"
    tested = "2.1.358"
    apis = ("messages",)
    subcommands = (
        *("accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "logs"),
        *("mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop", "kill", "ultrareview"),
        *("update", "upgrade"),
    )
    no_session = ("-v", "--version", "-h", "--help")
    grammar = GRAMMAR
    resumes = ("--resume", "-r", "-c", "--continue", "--session-id", "--fork-session", "--from-pr", "--teleport")
    worktree_flags = ("--worktree", "-w")
    transcript_reader = ClaudeReader
    supports: ClassVar = dict.fromkeys(Capability, LIVE) | {
        Capability.SYSTEM_PROMPT: Support(
            "live",
            "The system prompt changes with the next turn. Its very front is fixed, unless Claude Code runs with "
            "`--system-prompt-snapshot off`.",
        ),
    }

    def is_session(self, args: Sequence[str]) -> bool:
        before_any_command = takewhile(lambda argument: argument.flag, self.grammar.read(args))
        if any(argument.flag in ("-p", "--print") for argument in before_any_command):
            return not self.grammar.has(args, *self.no_session)
        return super().is_session(args)

    def prepare(self, launch: Launch) -> Command:
        settings = settings_at(launch)
        version = Installed(launch.program, launch.env).version()
        if advice := self.upgrade_advice(version, OLDEST):
            launch.notes.lacks = dict.fromkeys({*Capability} - {Capability.TOOLS}, advice)
            command = Command([*launch.args], notices=[advice])
        elif not settings.hooks_off and (settings.mods_off or is_older(version, FIRST_WITH_MOD)):
            launch.notes.hooks = True
            command = hooks.prepare(launch)
        else:
            launch.notes.fresh_prompt = GRAMMAR.last_value(launch.args, "--system-prompt-snapshot") == "off"
            command = Command([f"--plugin-dir={_write_mod(launch)}", *launch.args])
        if not (MANAGED / "managed-mcp.json").exists():  # or it would refuse to start
            servers = launch.write("mcp.json", {"mcpServers": {SERVER: add_gateway(launch)}})
            command.args.insert(0, f"--mcp-config={servers}")
        if launch.route:
            return on_provider(launch, command)
        return command

    def history(self) -> History:
        return ClaudeHistory()

    def link(self, board: Board, agent: Agent, launch: Launch) -> AgentLink:
        if launch.notes.lacks:
            return super().link(board, agent, launch)
        if launch.notes.hooks:
            return hooks.HooksLink(self, board, agent, launch)
        return ModLink(self, board, agent, launch)

    def refuse_restart(self, old: Launch, route: ModelRoute | None) -> str | None:
        if old.notes.background:
            return "The conversation has moved to Claude Code's background, where plugloom cannot restart it."
        return None


def _write_mod(launch: Launch) -> str:
    """A copy for this launch: Claude writes into a mod's folder, and the folder is what names the agent."""
    for source in files(__package__).joinpath("mod").iterdir():
        if source.name.endswith(".js"):
            launch.write(f"mod/hooks/{source.name}", source.read_text(encoding="utf-8"))
    identity = {
        "agent": launch.folder.name,
        "socket": str(launch.socket),
        "token": launch.token,
        "headless": GRAMMAR.has(launch.args, "-p", "--print"),
        "patience": min(guard.CLI_PATIENCE, 9),  # Claude gives a hook ten seconds of its own
        "loom": [sys.executable, "-P", "-m", "plugloom.commands.loom"],
        "env": {name: os.environ.get(name, "") for name in ("PLUGLOOM_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME")},
    }
    launch.write("mod/hooks/launch.js", f"export const launch = {json.dumps(identity)};\n")
    launch.write("mod/hooks/hooks.json", {"modules": ["./register.js"]})
    launch.write("mod/.claude-plugin/plugin.json", {"name": "plugloom"})
    return str(launch.folder / "mod")


ADAPTER = Claude()
