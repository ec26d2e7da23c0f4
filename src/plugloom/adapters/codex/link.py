"""One Codex agent's hooks."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.base import Json
from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.hooks import Hook, HookLink
from plugloom.adapters.common.hooks.theirs import Theirs, could_match
from plugloom.adapters.common.tools import patching
from plugloom.core import events as ev
from plugloom.core.text import one_line
from plugloom.shell import read_only

from . import config
from .rollout import TOOLS, Rollout

_DISTRUSTED = ("rm",)
"""Codex has rules of its own on these, and a rewrite would hide them from it."""


class CodexLink(HookLink):
    transcript_type, counts_steps, tools = Rollout, True, TOOLS
    speaks_on = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
    tell_limit, output_limit = 9_000, 40_000

    def read_theirs(self, files: Files) -> Theirs:
        return config.theirs(self.launch, files)

    def translate(self, hook: Hook) -> Hook:
        if hook.subagent and (path := hook.payload.get("agent_transcript_path") or hook.payload.get("transcript_path")):
            self.follow(Path(path), hook.subagent)
        return hook

    def call(self, hook: Hook) -> ev.ToolCall:
        call = super().call(hook)
        if call.tool == "apply_patch":
            return patching(call, call.args.get("command", ""), self.cwd(hook))
        return call

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        rollout = self._rollout(hook)
        if hook.subagent is None:
            self.agent.planning |= section(rollout.context, "collaboration_mode").get("mode") == "plan"
        command = call.command or ""
        if self.theirs().judges(command) or could_match(_DISTRUSTED, command):
            return ev.ToolCalled(call, "unknown", ruled=True)
        # Under these policies, what stays in the sandbox and meets no rule runs unasked.
        free = rollout.context.get("approval_policy") in ("on-request", "never")
        confined = rollout.confined.get(hook.payload.get("parent_tool_use_id") or call.id)
        harmless = free and confined and read_only(command, self.cwd(hook), self.agent.root)
        return ev.ToolCalled(call, "allow" if harmless else "unknown", cwd=self.cwd(hook))

    def asked(self, call: ev.ToolCall, hook: Hook) -> ev.PermissionAsked:
        shown = self.call(hook).command
        # Outside dangerous mode a rewrite is never what answers a dialog, even one that was not foreseen.
        unforeseen = shown != call.command and not self.agent.unattended
        return ev.PermissionAsked(call, ruled=unforeseen or bool(shown and could_match(self.theirs().asks, shown)))

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        event = super().finished(call, hook)
        failed = self._rollout(hook).failed.get(call.id) or section(event.data).get("isError")
        return replace(event, status="error" if failed else "pending" if call.tool == "Agent" else "success")

    async def learn(self, event: ev.Event) -> None:
        if isinstance(event, ev.ToolFinished):  # a result with no hook before it: the call failed or was refused
            begun = next((one for one in self.calls.of(event.subagent) if one.call.id == event.call.id), None)
            if begun is None:
                return
            self.calls.close(begun)
            event = replace(event, call=begun.call)
        await super().learn(event)

    async def on_permission_request(self, hook: Hook) -> Json | None:
        answer = await super().on_permission_request(hook)
        if self._rollout(hook).context.get("approvals_reviewer", "user") != "user":  # a model decides, and no person
            self.not_waiting(hook.subagent)
        return answer

    async def on_post_tool_use(self, hook: Hook) -> Json | None:
        if (call := self.call(hook)).tool == "Agent":
            with suppress(ValueError, LookupError, TypeError):
                if (subagent := json.loads(hook.payload["tool_response"])["agent_id"]) not in self.agent.subagents:
                    await self._start(subagent, call.args["prompt"], call.args.get("agent_type", "default"))
        return await super().on_post_tool_use(hook)

    async def on_user_prompt_submit(self, hook: Hook) -> Json | None:
        if hook.subagent and not self.is_busy(hook.subagent):
            await self._start(hook.subagent, hook.payload.get("prompt", ""), hook.payload.get("agent_type", ""))
        return await super().on_user_prompt_submit(hook)

    async def _start(self, subagent: str, task: str, kind: str) -> None:
        """`SubagentStart` names no task. The spawning call and the subagent's prompt do, and either may come first."""
        await self.learn(ev.SubagentStarted(one_line(task, 60), kind, subagent=subagent))

    def _rollout(self, hook: Hook) -> Rollout:
        found = self.transcripts.get(hook.subagent)
        return found if isinstance(found, Rollout) else Rollout(Path())
