"""One Codex agent's hooks."""

from dataclasses import replace
from pathlib import Path

from plugloom.adapters.base import Json
from plugloom.adapters.common.files import section
from plugloom.adapters.common.hooks import Hook, HookLink
from plugloom.adapters.common.tools import patching
from plugloom.model import events as ev
from plugloom.model.text import one_line
from plugloom.shell import read_only

from . import config
from .rollout import TOOLS, Rollout, rollout_of
from .rules import CodexRules


class CodexLink(HookLink):
    transcript_type, counts_steps, tools = Rollout, True, TOOLS
    speaks_on = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
    tell_limit, output_limit = 9_000, 40_000
    _task = ""
    rules_type = CodexRules

    def transcript_of(self, subagent: str) -> Path | None:
        return rollout_of(config.home(self.launch), subagent)

    def translate(self, hook: Hook) -> Hook:
        if hook.subagent and (path := hook.payload.get("agent_transcript_path") or hook.payload.get("transcript_path")):
            self.follow(Path(path), hook.subagent)
        name = hook.payload.get("tool_name", "")  # a built-in tool's namespace is joined to its name
        payload = {key: value for key, value in hook.payload.items() if key != "permission_mode"}  # it never says plan
        plain = name.removeprefix("collaboration").removeprefix("multi_agent_v1")
        return replace(hook, payload=payload | {"tool_name": plain})

    def call(self, hook: Hook) -> ev.ToolCall:
        call = super().call(hook)
        if call.tool == "apply_patch":
            return patching(call, call.args.get("command", ""), self.cwd(hook))
        return call

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        rollout = self._rollout(hook.subagent)
        self._note_plan_mode()
        command = call.command or ""
        # Under these policies, what stays in the sandbox and meets no rule runs unasked.
        free = rollout.context.get("approval_policy") in ("on-request", "never")
        confined = bool(rollout.unanswered) and not any(rollout.unanswered.values())
        cwd = self.cwd(hook)
        reads = free and confined and read_only(command, cwd, self.agent.root)
        harmless = reads and not self.rules.ruling(call, cwd).objects
        return ev.ToolCalled(call, "allow" if harmless else "unknown", cwd=self.cwd(hook))

    def asked(self, call: ev.ToolCall, hook: Hook) -> ev.PermissionAsked:
        self._note_plan_mode()
        shown = self.call(hook).command
        # Outside dangerous mode a rewrite is never what answers a dialog, even one that was not foreseen.
        unforeseen = shown != call.command and not self.agent.unattended
        return ev.PermissionAsked(call, ruled=unforeseen)

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        event = super().finished(call, hook)
        failed = self._rollout(hook.subagent).failed.get(call.id) or section(event.data).get("isError")
        return replace(event, status="error" if failed else "pending" if call.tool == "Agent" else "success")

    async def learn(self, event: ev.Event) -> None:
        if not isinstance(event, ev.ToolFinished):
            return await super().learn(event)
        # A result in the transcript, whose `data` says that it is its step's last. No hook has followed a call that
        # was refused, nor a patch that did not apply, which may have been made from inside another call.
        for begun in reversed(self.calls.of(event.subagent)):
            itself = begun.call.id == event.call.id
            if itself or (event.data and begun.call.edits):
                self.calls.close(begun)
                await super().learn(
                    replace(event, call=begun.call, status=event.status if itself else "error", data=None)
                )
        return None

    async def on_permission_request(self, hook: Hook) -> Json | None:
        answer = await super().on_permission_request(hook)
        if (
            self._rollout(hook.subagent).context.get("approvals_reviewer", "user") != "user"
        ):  # a model decides, and no person
            self.not_waiting(hook.subagent)
        return answer

    async def on_pre_tool_use(self, hook: Hook) -> Json | None:
        if hook.subagent and not self.is_busy(hook.subagent):  # it has been given more work
            await self.on_subagent_start(hook)
        answer = await super().on_pre_tool_use(hook)
        if (call := self.call(hook)).tool == "Agent":
            self._task = one_line(str(call.args.get("prompt", "")), 60)
        return answer

    async def on_user_prompt_submit(self, hook: Hook) -> Json | None:
        if hook.subagent:
            self._task = one_line(hook.payload.get("prompt", ""), 60)
            if not self.is_busy(hook.subagent):
                await self.on_subagent_start(hook)
            self.agent.subagents[hook.subagent].description = self.task_of(hook)
        return await super().on_user_prompt_submit(hook)

    def task_of(self, hook: Hook) -> str:
        """The hook does not say. The latest task is a guess, which the subagent's own prompt then corrects."""
        return self._rollout(hook.subagent).name or self._task

    def _rollout(self, subagent: str | None) -> Rollout:
        found = self.transcripts.get(subagent)
        return found if isinstance(found, Rollout) else Rollout(Path())

    def _note_plan_mode(self) -> None:
        self.agent.planning = section(self._rollout(None).context, "collaboration_mode").get("mode") == "plan"
