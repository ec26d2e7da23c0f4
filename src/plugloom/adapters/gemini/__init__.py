"""Gemini CLI. It takes hooks for one launch only as an extension, so it is given a home that holds one more."""

from typing import ClassVar

from plugloom.adapters.common.arguments import with_flags
from plugloom.adapters.common.base import BASICS, Adapter, Command, Launch
from plugloom.adapters.common.gateway import add_gateway
from plugloom.adapters.common.gateway_names import SERVER
from plugloom.adapters.common.hooks.commands import HOST_AWAY, TIMEOUT, hook_table, install_client
from plugloom.adapters.common.hooks.supports import LATE_TOASTS, PRINTED_BANDS
from plugloom.model.capabilities import LIVE, Capability, Support

from . import settings
from .link import GeminiLink
from .overlay import EXTENSION, Overlay
from .transcript import GeminiReader

IN_ITS_SHELL = "GEMINI_CLI"
"""Set for the agent's commands. A Gemini CLI that they start inherits our home, but is not this agent."""
_EVENTS = (*GeminiLink.speaks_on, "SessionStart", "Notification", "PreCompress")


class Gemini(Adapter):
    name, title, tested = "gemini", "Gemini CLI", "0.72.0"
    install = "npm install -g @google/gemini-cli"
    model_flags = ("--model", "-m")
    no_provider = "Gemini CLI speaks only Google's API."
    subcommands = ("mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma", "models")
    no_session = (*Adapter.no_session, "-l", "--list-extensions", "--list-models", "--list-sessions")
    grammar = settings.GRAMMAR
    prompts = ("", "-p", "--prompt", "-i", "--prompt-interactive")
    resumes = ("--resume", "-r", "--session-id", "--session-file")
    elsewhere = ("--worktree", "-w")  # it would make another worktree
    link_type = GeminiLink
    transcript_reader = GeminiReader
    supports: ClassVar = {
        **BASICS,
        Capability.DIALOG: LIVE,
        Capability.REWRITE: Support("partly", "Only in dangerous mode."),
        Capability.APPROVE: Support("launch", "It is a launch flag here, so it cannot expire.", lasting=True),
        Capability.SUBAGENTS: Support("live", "Subagents are inferred from tool calls and transcripts."),
        Capability.TOOLS: LIVE,
        Capability.DRAW: PRINTED_BANDS,
        Capability.TOAST: LATE_TOASTS,
    }

    def prepare(self, launch: Launch) -> Command:
        notices = {event: {"systemMessage": HOST_AWAY} for event in GeminiLink.speaks_on}
        install_client(launch, notices, via_launcher=True)
        launch.notes.hooks_off = settings.hooks_off(launch)
        launch.notes.headless = not launch.terminal or self.grammar.has(launch.args, "-p", "--prompt")
        overlay = Overlay(launch)
        overlay.make()
        hooks = hook_table(launch, _EVENTS, timeout=TIMEOUT * 1000, unless=IN_ITS_SHELL)
        hooks["PreCompress"][0]["matcher"] = "manual"  # or it fires before each request to the model
        for groups in hooks.values():
            groups[0]["hooks"][0]["name"] = EXTENSION  # or the whole command is shown beside each message
        manifest = {
            "name": EXTENSION,
            "version": "1.0.0",
            "mcpServers": {SERVER: add_gateway(launch, placeholder=True)},
        }
        launch.write(f"{overlay.extension}/gemini-extension.json", manifest)
        launch.write(f"{overlay.extension}/hooks/hooks.json", {"hooks": hooks})
        args = launch.args
        if chosen := self.grammar.values(args, "-e", "--extensions"):
            flags = (f"--extensions={name}" for name in [*chosen, EXTENSION] if name != "none")
            args = with_flags(self.grammar.without(args, "-e", "--extensions"), *flags)
        if Capability.APPROVE in launch.wanted:
            args = with_flags(self.grammar.without(args, "-y", "--yolo", "--approval-mode"), "--approval-mode=yolo")
        return Command(args, {"GEMINI_CLI_HOME": str(overlay.home), IN_ITS_SHELL: None})


ADAPTER = Gemini()
