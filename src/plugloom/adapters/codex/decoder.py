"""Codex's hooks."""

import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.files import section
from plugloom.adapters.common.hooks.decoder import Hook, HookDecoder
from plugloom.adapters.common.tools import patching, tool_status
from plugloom.model import events as ev
from plugloom.model.secrets import mask_secrets
from plugloom.model.text import one_line
from plugloom.shell import read_only

from . import config
from .app_server import AppServer, Request, socket_of
from .calls import TOOLS, is_typed
from .history import rollout_of
from .rollout import CodexReader, ResultSent


class CodexDecoder(HookDecoder[CodexReader]):
    tools, reader = TOOLS, CodexReader
    learns = (ev.Stepped, ev.TokensUsed, ev.TurnEnded, ev.SubagentEnded)
    _task = ""

    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        self.server = AppServer(socket_of(self.launch), self._take_request)
        self.turn_id = ""

    def translate(self, hook: Hook) -> None:
        payload = hook.payload
        if not payload.get("agent_id"):
            self.turn_id = payload.get("turn_id", self.turn_id)
        path = payload.get("agent_transcript_path") or payload.get("transcript_path")
        if path and payload.get("agent_id"):
            self.transcripts.follow(Path(path), payload["agent_id"])
        name = payload.get("tool_name", "")  # a built-in tool's namespace is joined to its name
        payload["tool_name"] = name.removeprefix("collaboration").removeprefix("multi_agent_v1")

    def call(self, hook: Hook) -> ev.ToolCall:
        call = super().call(hook)
        if call.tool == "apply_patch":
            return patching(call, call.args.get("command", ""), self.cwd(hook))
        return call

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        """Under two of its policies, Codex runs unasked what stays in the sandbox and meets no rule."""
        rollout = self.transcripts.reader(hook.subagent)
        cwd = self.cwd(hook) / rollout.workdir(call.id)
        free = rollout.context.get("approval_policy") in ("on-request", "never") and rollout.confined
        harmless = free and read_only(call.command or "", cwd, self.agent.root)
        if harmless and not self.link.rules.ruling(call, cwd).objects:
            return ev.ToolCalled(call, "allow", cwd=cwd)
        return ev.ToolCalled(call, cwd=cwd)

    def asked(self, call: ev.ToolCall, hook: Hook) -> ev.PermissionAsked:
        is_reported = self.launch.notes.app_server and self._person_decides(hook) and (call.command or call.edits)
        return ev.PermissionAsked(call, dialog=call.id if is_reported else "")

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        """Only the transcript has the exit code."""
        event = super().finished(call, hook)
        recorded = self.transcripts.reader(hook.subagent).statuses.get(call.id)
        failed = recorded == "error" or section(event.data).get("isError")
        return replace(event, status=tool_status(failed=failed, pending=call.tool == "Agent"))

    def planning(self, hook: Hook) -> bool:
        """A hook's `permission_mode` never says plan."""
        return section(self.transcripts.reader().context, "collaboration_mode").get("mode") == "plan"

    def task_of(self, hook: Hook) -> str:
        """The hook does not say. The latest task is a guess, which the subagent's own prompt then corrects."""
        return self.transcripts.reader(hook.subagent).name or self._task

    def compaction_is_over(self) -> bool:
        return not self.transcripts.reader().at_work

    def transcript_of(self, subagent: str) -> Path | None:
        return rollout_of(config.home(self.launch), subagent)

    async def on_session_start(self, hook: Hook) -> None:
        if hook.payload.get("source") == "compact":  # `PostCompact` has reported it, but only this can carry text
            await self.ask(hook, ev.Noted())
        else:
            await super().on_session_start(hook)

    async def on_user_prompt_submit(self, hook: Hook) -> None:
        if hook.subagent:
            self._task = one_line(hook.payload.get("prompt", ""), 60)
            await self._wake_subagent(hook)
            await self.report(ev.Noted(description=self.task_of(hook), subagent=hook.subagent))
        else:
            self.server.forget_newest()
        await super().on_user_prompt_submit(hook)

    async def on_pre_tool_use(self, hook: Hook) -> None:
        await self._wake_subagent(hook)
        call, _ = await self.begin_call(hook)
        if call.tool == "Agent":
            self._task = one_line(str(call.args.get("prompt", "")), 60)

    async def on_permission_request(self, hook: Hook) -> None:
        await super().on_permission_request(hook)
        self.link.board.start(self.follow_threads())
        if not self._person_decides(hook):
            await self.dialog_closed(hook.subagent)

    async def look(self) -> None:
        await super().look()
        await self.follow_threads()

    async def learn(self, event: ev.Event) -> None:
        if isinstance(event, ResultSent):
            await self._end_unhooked_calls(event)
        elif isinstance(event, ev.ToolCalled) and is_typed(event.call):
            await self._report_typed(event)
        elif isinstance(event, ev.ToolFinished) and is_typed(event.call):
            await self.report(event)
        else:
            await super().learn(event)

    async def follow_threads(self) -> None:
        for thread in (self.agent.session, *filter(self.is_busy, self.agent.subagents)):
            await self.server.follow(thread)

    def _person_decides(self, hook: Hook) -> bool:
        """Otherwise a model reviews the requests, and no dialog shows."""
        return bool(self.transcripts.reader(hook.subagent).context.get("approvals_reviewer", "user") == "user")

    async def _take_request(self, request: Request) -> None:
        """No hook reports an answer, nor a question, nor a dialog that opened while the host was away."""
        thread = request.params["threadId"]
        subagent = None if thread == self.agent.session else thread
        if request.resolved.is_set():
            await self.report(ev.DialogClosed(dialog=request.dialog, subagent=subagent))
        elif not self.agent.dialogs.knows(request.dialog):
            await self.dialog_closed(subagent)  # the hook's, if it could not tell which call it was about
            await self.report(replace(_asked_by(request), subagent=subagent))

    async def _wake_subagent(self, hook: Hook) -> None:
        """No hook says that one which had ended has been given more work."""
        if hook.subagent and not self.is_busy(hook.subagent):
            await self.report(self.subagent_started(hook))

    async def _end_unhooked_calls(self, result: ResultSent) -> None:
        """No hook follows a call that was refused, nor a patch that did not apply, even from inside another call."""
        for begun in reversed(self.calls.of(result.subagent)):
            itself = begun.call.id == result.call_id
            if itself or (result.ends_step and begun.call.edits):
                self.calls.close(begun)
                status = tool_status(failed=not (itself and result.succeeded))
                await self.report(ev.ToolFinished(begun.call, status, result.text, subagent=result.subagent))

    async def _report_typed(self, event: ev.ToolCalled) -> None:
        """Codex fires no hook for it, so plugins hear of it when it has happened."""
        typed = one_line(mask_secrets(event.call.command or ""), 300)
        self.link.record("unchecked", f"Typed into a running program, where nothing can block it: {typed}")
        await self.report(event)


def _asked_by(request: Request) -> ev.PermissionAsked:
    """Whether a rule of the person's asks is not known here, so no card may approve it."""
    params, changes = request.params, request.item.get("changes")
    if "questions" in params:
        call = ev.ToolCall("AskUserQuestion", {"questions": params["questions"]}, params["itemId"])
    elif params.get("command"):
        args = {"command": _unwrapped(params["command"])}
        if network := params.get("networkApprovalContext"):
            args["network"] = network
        call = ev.ToolCall("Bash", args, params["itemId"])
    elif changes:
        call = ev.ToolCall("apply_patch", {"changes": changes}, params["itemId"])
    else:  # what cannot be shown is left to the terminal
        return ev.PermissionAsked(ev.ToolCall("apply_patch", id=params["itemId"]), ruled=True)
    return ev.PermissionAsked(call, ruled=True, dialog=request.dialog)


def _unwrapped(command: str) -> str:
    """The app-server shows a command inside the shell that runs it."""
    with suppress(ValueError):
        match shlex.split(command):
            case ["/bin/bash" | "/usr/bin/bash" | "/bin/zsh" | "/bin/sh", "-c" | "-lc", script]:
                return script
    return command
