"""Cursor CLI, from its documentation alone: it needs a Cursor login, so no test can run it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType
from typing import ClassVar

from plugloom.model import events as ev
from plugloom.model.capabilities import Capability, Support
from plugloom.model.decide import Decision
from plugloom.model.effects import Block, Tell
from plugloom.model.text import one_line
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .base import AgentLink, Command, Json, Launch
from .common.arguments import Grammar
from .common.files import Files, git_roots, section, strings
from .common.hooks import TIMEOUT, Hook, HookLink, hook_command, install_client
from .common.hooks.adapter import FLAG_APPROVES, HookAdapter, home_of, untested
from .common.rules import Reading, Rule, RulesReader, hooks_in, split_rule
from .common.rules.rule import prefix_pattern
from .common.tools import ToolNames

_OTHER_COMMANDS = """login logout status whoami about models mcp update upgrade create-chat generate-rule rule acp help
    worker install-shell-integration uninstall-shell-integration"""
_ENDINGS: dict[str, ev.Ending] = {"completed": "done", "error": "failed", "aborted": "stopped"}


class CursorRules(RulesReader):
    def read(self, files: Files) -> Reading:
        home = home_of(self.launch, "CURSOR_CONFIG_DIR", ".cursor")
        project = next(git_roots(self.launch.cwd), self.launch.cwd) / ".cursor"
        tables = {str(at / "hooks.json"): section(files.json(at / "hooks.json"), "hooks") for at in (home, project)}
        hooks = [hook for file, table in tables.items() for hook in hooks_in(table, file, ("Shell",))]
        rules, configs = [], [home / "cli-config.json", project / "cli.json"]
        for file in configs:
            for text in strings(section(files.json(file), "permissions").get("deny")):
                tool, specifier = split_rule(text)
                if tool == "Shell":
                    rules.append(Rule("deny", "command", prefix_pattern(specifier.replace(":", " ")), text, str(file)))
                elif tool in ("Read", "Write"):
                    rules.append(Rule("deny", "read" if tool == "Read" else "write", specifier, text, str(file)))
        return Reading(rules, hooks, configs)


class CursorLink(HookLink):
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
    effects = MappingProxyType(
        {ev.ToolCalled: (Block,), ev.ToolFinished: (Tell,), ev.TurnEnded: (Block,), ev.Prompted: (Block,)}
    )
    rules_type = CursorRules

    def translate(self, hook: Hook) -> Hook:
        given = hook.payload
        payload = given | {"session_id": given.get("conversation_id", ""), "agent_id": given.get("subagent_id")}
        return replace(hook, payload=payload | {"agent_type": given.get("subagent_type", "")})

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
        return ev.ToolFinished(call, "error" if result.get("exitCode") else "success", shown or text, data)

    async def on_post_tool_use_failure(self, hook: Hook) -> Json | None:
        return await self.on_post_tool_use(replace(hook, waiting=False))  # its answer is not read

    def encode(self, hook: Hook, event: ev.Event, outcome: Decision) -> Json:
        if outcome.block and isinstance(event, ev.TurnEnded):
            return {"followup_message": outcome.block}
        if outcome.block and isinstance(event, ev.Prompted):
            return {"continue": False, "user_message": outcome.block}
        if outcome.block:
            return {"permission": "deny", "user_message": outcome.block, "agent_message": outcome.block}
        if isinstance(event, ev.ToolCalled) and outcome.rewrite is not None:
            return {"permission": "allow", "updated_input": self.rewritten(event.call, outcome.rewrite)}
        return {"additional_context": outcome.text} if outcome.tells else {}

    async def on_subagent_stop(self, hook: Hook) -> Json | None:
        """It names the task, and not the subagent."""
        running = [sub for sub in self.agent.subagents.values() if sub.ended is None]
        for sub in [sub for sub in running if sub.description == self.task_of(hook)][:1]:
            await self.learn(ev.SubagentEnded(_ENDINGS.get(hook.payload.get("status", ""), "done"), subagent=sub.id))
        return None

    async def on_stop(self, hook: Hook) -> Json | None:
        if (status := hook.payload.get("status")) not in ("aborted", "error"):
            return await super().on_stop(hook)
        await self.end_turn("error" if status == "error" else "interrupted")
        return None


class Cursor(HookAdapter):
    name, title, program = "cursor", "Cursor CLI", "cursor-agent"
    install = "curl https://cursor.com/install -fsS | bash"
    no_provider = "Cursor CLI runs only on Cursor's models."
    subcommands = _OTHER_COMMANDS.split()
    grammar = Grammar(
        one=(
            "--api-key",
            "-H",
            "--header",
            "--output-format",
            "--model",
            "--mode",
            "--sandbox",
            "--workspace",
            "--plugin-dir",
        ),
        optional=("--resume", "-w", "--worktree"),
    )
    resumes = ("--resume", "--continue")
    supports: ClassVar[Mapping[Capability, Support]] = {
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
        hooks = {event: [{"command": hook_command(launch, event), "timeout": TIMEOUT}] for event in CursorLink.aliases}
        launch.write("plugin/.cursor-plugin/plugin.json", {"name": "plugloom"})
        launch.write("plugin/hooks/hooks.json", {"version": 1, "hooks": hooks})
        unasked = ["--force"] * (Capability.APPROVE in launch.wanted)
        return Command(["--plugin-dir", str(launch.folder / "plugin"), *unasked, *launch.args])

    def link(self, board: Board, agent: Agent, launch: Launch) -> AgentLink:
        return CursorLink(self, board, agent, launch)


ADAPTER = Cursor()
