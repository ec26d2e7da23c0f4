"""Auggie, from its documentation alone: it needs an Augment login, so no test can run it."""

import re
from typing import ClassVar

from plugloom.model import events as ev
from plugloom.model.capabilities import Capability
from plugloom.model.effects import Block, Tell

from .common.arguments import Grammar
from .common.base import Adapter, Command, Json, Launch
from .common.encoder import Encoder
from .common.hooks.commands import TIMEOUT, hook_command, install_client
from .common.hooks.decoder import Hook, HookDecoder
from .common.hooks.encoder import block, context, deny, specific
from .common.hooks.link import HookLink
from .common.hooks.supports import untested
from .common.records import Reader
from .common.tools import ToolNames, tool_status

_EVENTS = ("SessionStart", "PreToolUse", "PostToolUse", "Stop")
_WITH_VALUE = """-i --instruction -if --instruction-file --image -m --model -w --workspace-root --rules --mcp-config
    --output-format --max-turns --permission --plugin-dir --shell --startup-script --augment-cache-dir --log-level"""


class AuggieDecoder(HookDecoder[Reader]):
    tools = ToolNames(
        {"launch-process": "Bash", "view": "Read", "str-replace-editor": "Edit", "save-file": "Write"}
        | {"web-fetch": "WebFetch", "web-search": "WebSearch"},
        {
            "view": {"path": "file_path"},
            "str-replace-editor": {"path": "file_path", "old_str_1": "old_string", "new_str_1": "new_string"},
            "save-file": {"path": "file_path", "file_content": "content"},
        },
    )

    def translate(self, hook: Hook) -> None:
        hook.payload["session_id"] = hook.payload.get("conversation_id", "")

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        error, text = hook.payload.get("tool_error"), hook.payload.get("tool_output") or ""
        failed = error or (call.command and re.search(r"<return-code>\s*-?[1-9]", text))
        return ev.ToolFinished(call, tool_status(failed=failed), error or text)

    async def on_stop(self, hook: Hook) -> None:
        if (cause := hook.payload.get("agent_stop_cause")) in ("interrupted", "error"):
            await self.end_turn(cause)
        else:
            await super().on_stop(hook)


class AuggieLink(HookLink):
    decoder_type = AuggieDecoder
    encoder = Encoder(
        {
            (ev.ToolCalled, Block): deny,
            (ev.ToolFinished, Tell): context,
            (ev.TurnEnded, Block): lambda event, decision: specific(**block(event, decision)),
        }
    )


class Auggie(Adapter):
    name, title = "auggie", "Auggie"
    install = "npm install -g @augmentcode/auggie"
    model_flags = ("--model", "-m")
    no_provider = "Auggie runs only on Augment's models."
    subcommands = ("login", "logout", "token", "account", "session", "model", "models", "mcp", "plugin", "upgrade")
    grammar = Grammar(one=_WITH_VALUE.split(), optional=("-r", "--resume"))
    prompts = ("", "-i", "--instruction", "-if", "--instruction-file", "--image")
    resumes = ("--resume", "-r", "-c", "--continue")
    link_type = AuggieLink
    supports: ClassVar = {
        Capability.EVENTS: untested("Auggie reports no prompts."),
        Capability.TELL: untested(
            "Text reaches the model only with a tool's result, so what acts on a prompt does nothing."
        ),
        Capability.BLOCK: untested(),
        Capability.CONTINUE: untested(),
    }

    def prepare(self, launch: Launch) -> Command:
        install_client(launch, {})
        hooks = {}
        for event in _EVENTS:  # a hook has to be a script
            script = launch.write(f"plugin/hooks/{event}.sh", f"#!/bin/sh\n{hook_command(launch, event)}\n")
            script.chmod(0o700)
            group: Json = {"hooks": [{"type": "command", "command": str(script), "timeout": TIMEOUT * 1000}]}
            hooks[event] = [group | {"matcher": ".*"} if event.endswith("ToolUse") else group]
        launch.write("plugin/.augment-plugin/plugin.json", {"name": "plugloom", "version": "1.0.0"})
        launch.write("plugin/hooks/hooks.json", {"hooks": hooks})
        return Command(["--plugin-dir", str(launch.folder / "plugin"), *launch.args])


ADAPTER = Auggie()
