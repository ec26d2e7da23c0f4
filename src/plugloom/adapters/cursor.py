"""Cursor CLI, from its documentation alone: it needs a Cursor login, so no test can run it."""

import json
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from plugloom.model import events as ev
from plugloom.model.capabilities import Capability
from plugloom.model.decide import Decision
from plugloom.model.effects import Block, Rewrite, Tell
from plugloom.model.text import one_line

from .common.arguments import Grammar
from .common.base import Adapter, Command, Json, Launch
from .common.encoder import Encoder
from .common.files import Files, git_root, section, strings
from .common.hooks.commands import TIMEOUT, hook_command, install_client
from .common.hooks.decoder import Hook, HookDecoder
from .common.hooks.link import HookLink
from .common.hooks.supports import FLAG_APPROVES, untested
from .common.records import Reader
from .common.rules import Rule, RuleSet, RulesReader, hooks_in_layers, split_rule
from .common.rules.rule import prefix_pattern
from .common.tools import ToolNames, tool_status

_OTHER_COMMANDS = """login logout status whoami about models mcp update upgrade create-chat generate-rule rule acp help
    worker install-shell-integration uninstall-shell-integration"""
_WITH_VALUE = "--api-key -H --header --output-format --model --mode --sandbox --workspace --plugin-dir"
_ENDINGS: dict[str, ev.Ending] = {"completed": "done", "error": "failed", "aborted": "stopped"}


class CursorRules(RulesReader):
    def read(self, files: Files) -> RuleSet:
        home = self.launch.cli_folder("CURSOR_CONFIG_DIR", ".cursor")
        project = git_root(self.launch.cwd) / ".cursor"
        hooks = hooks_in_layers(files.layers([home / "hooks.json", project / "hooks.json"]), ("Shell",))
        rules, configs = [], [home / "cli-config.json", project / "cli.json"]
        for file in configs:
            for text in strings(section(files.json(file), "permissions").get("deny")):
                tool, specifier = split_rule(text)
                if tool == "Shell":
                    rules.append(Rule("deny", "command", prefix_pattern(specifier.replace(":", " ")), text, str(file)))
                elif tool in ("Read", "Write"):
                    rules.append(Rule("deny", "read" if tool == "Read" else "write", specifier, text, str(file)))
        return RuleSet(rules, hooks, configs)


class CursorDecoder(HookDecoder[Reader]):
    aliases = MappingProxyType(
        {
            "sessionStart": "SessionStart",
            "beforeSubmitPrompt": "UserPromptSubmit",
            "preToolUse": "PreToolUse",
            "postToolUse": "PostToolUse",
            "postToolUseFailure": "PostToolUseFailure",
            "subagentStart": "SubagentStart",
            "subagentStop": "SubagentStop",
            "preCompact": "PostCompact",
            "stop": "Stop",
        }
    )
    tools = ToolNames({"Shell": "Bash", "Task": "Agent", "Read": "Read", "Write": "Write"})

    def translate(self, hook: Hook) -> None:
        payload = hook.payload
        payload["session_id"] = payload.get("conversation_id", "")
        payload["agent_id"], payload["agent_type"] = payload.get("subagent_id"), payload.get("subagent_type", "")

    def folder(self, hook: Hook) -> Path:
        """A hook's `cwd` is only the call's."""
        return self.agent.cwd

    def task_of(self, hook: Hook) -> str:
        return one_line(hook.payload.get("task", ""), 60)

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        if "error_message" in hook.payload:
            return ev.ToolFinished(call, "error", hook.payload["error_message"])
        text, data = hook.payload.get("tool_output", ""), None
        with suppress(ValueError):
            data = json.loads(text)
        result = section(data)
        shown = "".join(str(result.get(name, "")) for name in ("stdout", "stderr", "output"))
        return ev.ToolFinished(call, tool_status(failed=result.get("exitCode")), shown or text, data)

    async def on_post_tool_use_failure(self, hook: Hook) -> None:
        hook.until = 0  # its reply is not read
        await self.on_post_tool_use(hook)

    async def on_subagent_stop(self, hook: Hook) -> None:
        """It names the task, and not the subagent."""
        running = [sub for sub in self.agent.subagents.values() if sub.ended is None]
        if ended := next((sub for sub in running if sub.description == self.task_of(hook)), None):
            await self.end_subagent(ended.id, _ENDINGS.get(hook.payload.get("status", ""), "done"))

    async def on_stop(self, hook: Hook) -> None:
        if (status := hook.payload.get("status")) in ("aborted", "error"):
            await self.end_turn("error" if status == "error" else "interrupted")
        else:
            await super().on_stop(hook)


def _deny(event: ev.Event, decision: Decision) -> Json:
    return {"permission": "deny", "user_message": decision.block, "agent_message": decision.block}


def _rewrite(event: ev.ToolCalled, decision: Decision) -> Json:
    return {"permission": "allow", "updated_input": CursorDecoder.tools.whole_input(event.call, decision.rewrite)}


class CursorLink(HookLink):
    decoder_type, rules_type = CursorDecoder, CursorRules
    encoder = Encoder(
        {
            (ev.Prompted, Block): lambda event, decision: {"continue": False, "user_message": decision.block},
            (ev.ToolCalled, Block): _deny,
            (ev.ToolCalled, Rewrite): _rewrite,
            (ev.ToolFinished, Tell): lambda event, decision: {"additional_context": decision.text},
            (ev.TurnEnded, Block): lambda event, decision: {"followup_message": decision.block},
        }
    )


class Cursor(Adapter):
    name, title, program = "cursor", "Cursor CLI", "cursor-agent"
    install = "curl https://cursor.com/install -fsS | bash"
    no_provider = "Cursor CLI runs only on Cursor's models."
    subcommands = _OTHER_COMMANDS.split()
    grammar = Grammar(one=_WITH_VALUE.split(), optional=("--resume", "-w", "--worktree"))
    resumes = ("--resume", "--continue")
    link_type = CursorLink
    supports: ClassVar = {
        Capability.EVENTS: untested(),
        Capability.TELL: untested("Text reaches the model only with a tool's result."),
        Capability.BLOCK: untested(),
        Capability.CONTINUE: untested(),
        Capability.REWRITE: untested("Only in dangerous mode."),
        Capability.APPROVE: FLAG_APPROVES,
        Capability.SUBAGENTS: untested("Only a subagent's start and end are reported."),
    }

    def prepare(self, launch: Launch) -> Command:
        install_client(launch, {})
        hooks = {
            event: [{"command": hook_command(launch, event), "timeout": TIMEOUT}] for event in CursorDecoder.aliases
        }
        launch.write("plugin/.cursor-plugin/plugin.json", {"name": "plugloom"})
        launch.write("plugin/hooks/hooks.json", {"version": 1, "hooks": hooks})
        unasked = ["--force"] if Capability.APPROVE in launch.wanted else []
        return Command(["--plugin-dir", str(launch.folder / "plugin"), *unasked, *launch.args])


ADAPTER = Cursor()
