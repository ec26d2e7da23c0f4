"""Codex. Hooks and the model server are given as `-c` overrides, and only our own hooks are marked as trusted."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import ClassVar

from plugloom.adapters.common.base import BASICS, Adapter, Command, Json, Launch, ModelRoute
from plugloom.adapters.common.files import items, section
from plugloom.adapters.common.gateway import THROUGH_PAIR, add_gateway
from plugloom.adapters.common.gateway_names import CALL, SERVER
from plugloom.adapters.common.history import History
from plugloom.adapters.common.hooks.commands import HOST_AWAY, TIMEOUT, hook_command, install_client
from plugloom.adapters.common.hooks.supports import LATE_TOASTS, PRINTED_BANDS
from plugloom.adapters.common.providers import KEY_VAR
from plugloom.model.capabilities import LIVE, Capability, Support

from . import app_server, config
from .history import CodexHistory, provider_of
from .link import REMOTE, CodexLink
from .rollout import CodexReader

PROVIDER = "plugloom"
"""One id for every server, as Codex resumes a conversation only under the id that it began with."""
_EVENTS = (
    *CodexLink.speaks_on,
    "PermissionRequest",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "Interrupt",
)
# Not agents.default_subagent_model, which takes only OpenAI's models: unset, a subagent inherits ours.
_MODELS = ("review_model", "memories.extract_model", "memories.consolidation_model")
_OTHER_COMMANDS = """agents login logout mcp mcp-server plugin app app-server remote-control completion update doctor
    sandbox debug queue archive delete unarchive migrate-rollouts migrate-nfs-db exec-server execpolicy features apply
    cloud help"""
_RESUMING = ("resume", "fork")
_ON_APP_SERVER = Support("launch", "Codex needs its app-server for this: switch the card `remote` on, and restart it.")


class Codex(Adapter):
    name, title, tested = "codex", "Codex", "0.177.3"
    install = "npm install -g @openai/codex"
    model_flags = ("--model", "-m")
    apis = ("responses",)
    subcommands = _OTHER_COMMANDS.split()
    session_commands = (*config.HEADLESS, *_RESUMING)
    grammar = config.GRAMMAR
    link_type = CodexLink
    transcript_reader = CodexReader
    supports: ClassVar = {
        **BASICS,
        Capability.BLOCK: Support(
            "live", "Text that Codex types into a running program cannot be blocked. The journal names it."
        ),
        Capability.REWRITE: Support(
            "partly", "Only read-only commands, unless dangerous mode is on. Savings inside the sandbox go uncounted."
        ),
        Capability.APPROVE: Support("live", "Codex's sandbox stays on; each request to leave it is approved."),
        Capability.SUBAGENTS: LIVE,
        **dict.fromkeys(REMOTE, _ON_APP_SERVER),
        Capability.TOOLS: THROUGH_PAIR,
        Capability.DRAW: PRINTED_BANDS,
        Capability.TOAST: LATE_TOASTS,
    }

    def prepare(self, launch: Launch) -> Command:
        wants_server = not launch.wanted.isdisjoint(REMOTE)  # which would work on after Ctrl-Z
        notices = {event: {"systemMessage": HOST_AWAY} for event in CodexLink.speaks_on}
        install_client(launch, notices, via_launcher=not wants_server)
        launch.notes.hooks_off = config.hooks_off(launch)
        args, settings = _forking(launch), {"hooks": _hooks(launch)}
        if gateway := add_gateway(launch, pair=True):
            limits = {"required": True, "startup_timeout_sec": 30, "tool_timeout_sec": 3600}
            settings[f"mcp_servers.{SERVER}"] = gateway | limits | {"tools": {CALL: {"approval_mode": "prompt"}}}
        command = Command(args)
        if route := launch.route:
            args = ["--model", route.model, *self.grammar.without(args, "-m", "--model", "--oss", "--local-provider")]
            settings |= _provider(route)
            command.key_vars = [KEY_VAR]
        command.args = config.overriding(args, settings)
        app_server.end_earlier(launch)
        if reason := app_server.obstacle(launch):
            launch.notes.lacks |= dict.fromkeys(REMOTE, reason)
        elif wants_server:
            launch.notes.app_server = True
            command.wrapper = app_server.wrapper(launch, command.args)
        return command

    def history(self) -> History:
        return CodexHistory()

    def resume(self, args: Sequence[str], session: str) -> list[str] | None:
        command = self.grammar.first_word(args)
        if command in config.HEADLESS:
            return None
        flags = self.grammar.without(args, "", "-i", "--image")
        if session:
            return ["resume", session, *self.grammar.without(flags, "--last", "--all", "--worktree")]
        if command not in _RESUMING:
            return flags
        if "--last" in flags:
            return [command, *flags]
        return [*self.grammar.values(args, "")[:2], *flags]

    def without_resuming(self, args: Sequence[str]) -> list[str]:
        if self.grammar.first_word(args) not in _RESUMING:
            return list(args)
        return self.grammar.without(args, "", "--last", "--all")


def _hooks(launch: Launch) -> Json:
    """Ours, after any that the person gave with `-c`, each with the hash that makes Codex trust it."""
    hooks = dict(section(config.overrides(launch.args), "hooks"))
    trust = dict(section(hooks, "state"))
    for event in _EVENTS:
        seconds = 3 if event == "Interrupt" else TIMEOUT  # Codex shortens a longer one, and then the hash is wrong
        hook = {"type": "command", "command": hook_command(launch, event), "timeout": seconds, "async": False}
        name, theirs = re.sub(r"\B(?=[A-Z])", "_", event).lower(), items(hooks.get(event))
        text = json.dumps(
            {"event_name": name, "hooks": [hook]}, sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        digest = hashlib.sha256(text.encode()).hexdigest()
        trust[f"/<session-flags>/config.toml:{name}:{len(theirs)}:0"] = {"trusted_hash": f"sha256:{digest}"}
        hooks[event] = [*theirs, {"hooks": [hook]}]
    return hooks | {"state": trust}


def _provider(route: ModelRoute) -> Json:
    server = {"name": route.provider, "base_url": route.url, "env_key": KEY_VAR, "wire_api": "responses"}
    settings: Json = {
        "model_provider": PROVIDER,
        f"model_providers.{PROVIDER}": server,
        f"shell_environment_policy.set.{KEY_VAR}": "",
        **dict.fromkeys(_MODELS, route.model),
    }
    if route.context:
        settings["model_context_window"] = route.context
    return settings


def _forking(launch: Launch) -> list[str]:
    """A conversation that moves to or from the person's own server cannot be resumed, but a fork of it keeps it all."""
    words = [word for word in config.GRAMMAR.values(launch.args, "") if word not in ("exec", "e")]
    if len(words) < 2 or words[0] != "resume":
        return launch.args
    began_on = provider_of(config.home(launch), words[1])
    if began_on is None or (began_on == PROVIDER) == bool(launch.route):
        return launch.args
    read = config.GRAMMAR.read(launch.args)
    return [word for one in read for word in (["fork"] if one.words == ["resume"] else one.words)]


ADAPTER = Codex()
