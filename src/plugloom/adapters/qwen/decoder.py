"""Qwen Code's hooks. A call that needs permission meets `PermissionRequest` first, and `PreToolUse` after."""

import time
from pathlib import Path

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.gateway_names import plain_call
from plugloom.adapters.common.hooks.calls import OpenCall
from plugloom.adapters.common.hooks.decoder import Hook, HookDecoder
from plugloom.adapters.common.records import Json, text_of
from plugloom.adapters.common.tools import tool_status
from plugloom.model import events as ev
from plugloom.model.capabilities import Capability

from .remote import Remote, Request
from .transcript import TOOLS, QwenReader

_ENDINGS: dict[str, ev.Ending] = {"completed": "done", "failed": "failed", "cancelled": "stopped"}
_FAILURE_LAG = 0.7
"""Seconds by which `StopFailure` may trail the notice that Qwen Code is idle. It waits for neither hook."""


class QwenDecoder(HookDecoder[QwenReader]):
    tools, reader = TOOLS, QwenReader
    learns = (ev.TokensUsed,)
    reports_batches = True

    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        self._asked_about: set[str] = set()
        """The calls that have met `PermissionRequest` and not yet `PreToolUse`."""
        self._active, self._idle_since = "", 0.0
        self.remote = Remote(self.launch, self._dialogs_like)
        self.said = ""
        """The latest prompt that the person has sent through `remote`."""

    def translate(self, hook: Hook) -> None:
        hook.payload["tool_use_id"] = hook.payload.get("tool_call_id", "")
        if not hook.payload.get("agent_id") and hook.name != "Notification":
            self._active = max(self._active, hook.payload.get("timestamp", ""))
        if hook.name in ("Stop", "StopFailure") or (hook.name == "PreToolUse" and not hook.payload.get("agent_id")):
            self._idle_since = 0

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        if hook.name != "PermissionRequest":
            return ev.ToolCalled(call, "allow", cwd=self.cwd(hook))
        self._asked_about.add(call.id)
        return ev.ToolCalled(call, "ask", cwd=self.cwd(hook))

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        if "error" in hook.payload:
            return super().finished(call, hook)
        response = section(hook.payload, "tool_response")
        text = text_of(response.get("llmContent"))
        going_on = call.args.get("run_in_background") or text.startswith("Background agent launched")
        return ev.ToolFinished(call, tool_status(pending=going_on), text, response.get("returnDisplay"))

    def task_of(self, hook: Hook) -> str:
        begun = self._spawner(hook.subagent or "")
        return str(begun.call.args.get("description", "")) if begun else ""

    def compaction_is_over(self) -> bool:
        return self.transcripts.reader().command_ended >= self.transcripts.turn_began

    def transcript_of(self, subagent: str) -> Path | None:
        main = self.agent.transcript
        return main and main.parents[1] / "subagents" / main.stem / f"agent-{subagent}.jsonl"

    async def on_user_prompt_submit(self, hook: Hook) -> None:
        await self._settle_idle()
        typed = hook.payload.get("submitted_prompt")
        text = typed or hook.payload.get("prompt", "")
        if text or not self.agent.in_turn:  # it is fired again after each result
            await self.ask(hook, ev.Prompted(text, bool(typed or (self.said and text.endswith(self.said.strip())))))

    async def on_permission_request(self, hook: Hook) -> None:
        call, decision = await self.begin_call(hook)
        if decision.rewrite is None and decision.block is None and not self.agent.is_called_off(call.id):
            is_reported = hook.subagent is None and self.agent.can(Capability.ANSWER)
            await self.ask(hook, ev.PermissionAsked(call, dialog=call.id if is_reported else ""))

    async def on_pre_tool_use(self, hook: Hook) -> None:
        call = self.call(hook)
        begun = self.calls.find(call, hook.subagent)
        if begun is None or begun.call.id not in self._asked_about:
            call, decision = await self.begin_call(hook)
            if decision.ask is not None:  # such a dialog meets no `PermissionRequest`
                await self.report(ev.PermissionAsked(call, subagent=hook.subagent))
            return
        self._asked_about.discard(begun.call.id)
        begun.running = call
        await self.report(ev.DialogClosed(dialog=begun.call.id, subagent=hook.subagent))
        await self.dialog_closed(hook.subagent)

    async def on_post_tool_batch(self, hook: Hook) -> None:
        """Only this hook ends a subagent's step: the prompt hook is fired again for the main agent alone."""
        if hook.subagent is None:  # a hook of the person's may have refused a call in place of its dialog
            await self.keep_only_dialogs(())
        await super().on_post_tool_batch(hook)

    async def on_post_tool_use(self, hook: Hook) -> None:
        shown = section(hook.payload, "tool_response", "returnDisplay")
        ending = "failed" if "error" in hook.payload else _ENDINGS.get(shown.get("status", ""))
        why = str(hook.payload.get("error") or shown.get("terminateReason", ""))
        for name in [name for name in self.agent.subagents if name.endswith(f"-{hook.payload['tool_use_id']}")]:
            await self._end_if_over(name, ending, why)
        await super().on_post_tool_use(hook)

    async def on_subagent_stop(self, hook: Hook) -> None:
        """In the foreground it fires however the subagent ended, and the spawning call's result then says how."""
        if not self._spawner(hook.subagent or ""):
            await super().on_subagent_stop(hook)

    async def on_stop(self, hook: Hook) -> None:
        await self.note_context_limit(hook.payload.get("context_limit"))  # the transcript lacks it for most models
        await super().on_stop(hook)

    async def on_notification(self, hook: Hook) -> None:
        """No hook reports an interrupt. The notice that Qwen Code waits for input is all that follows one."""
        if not self.agent.in_turn or hook.payload["timestamp"] < self._active:
            return
        if hook.payload.get("notification_type") == "idle_prompt":
            self._idle_since = time.monotonic()
        elif hook.payload.get("notification_type") == "permission_prompt":  # a hook of the person's can ask too
            await self.report(ev.Noted(status="waiting"))

    async def look(self) -> None:
        await super().look()
        await self._follow_dialogs()
        if time.monotonic() - self._idle_since > _FAILURE_LAG:
            await self._settle_idle()
        for name, transcript in list(self.transcripts.followed.items()):
            if name and self.is_busy(name):  # one that fails in the background fires no hook
                facts = Files().json(transcript.path.with_suffix(".meta.json"))
                await self._end_if_over(name, _ENDINGS.get(facts.get("status", "")), str(facts.get("lastError", "")))

    async def _follow_dialogs(self) -> None:
        """No hook reports an answer, nor a dialog that opened while the host was away."""
        for request in self.remote.news():
            if request.allowed is not None:
                await self.report(ev.DialogClosed(dialog=request.dialog))
                if self._ends_turn(request):
                    self._idle_since = time.monotonic()
            elif not self.agent.dialogs.knows(request.dialog):
                await self.dialog_closed(None)  # the same one, if a hook has forced it and could not name it
                await self.report(ev.PermissionAsked(self._call_in(request.call), ruled=True, dialog=request.dialog))

    def _ends_turn(self, closed: Request) -> bool:
        """A no ends it without a word, unless another call of that answer is still to run."""
        is_only_call = len(self.calls.of(None)) == 1
        return not closed.allowed and closed.dialog in self._asked_about and is_only_call

    def _dialogs_like(self, request: Json) -> list[str]:
        call = plain_call(self._call_in(request))
        named = (dialog.asked for dialog in self.agent.dialogs if dialog.asked.dialog)
        return [asked.dialog for asked in named if (asked.call.tool, asked.call.args) == (call.tool, call.args)]

    def _call_in(self, request: Json) -> ev.ToolCall:
        return self.tools.call(request["tool_name"], request["input"], request["tool_use_id"], self.agent.cwd)

    async def _settle_idle(self) -> None:
        if self._idle_since:
            self._idle_since = 0
            self._asked_about.clear()
            await self.end_turn("interrupted")

    async def _end_if_over(self, name: str, ending: ev.Ending | None, why: str) -> None:
        if ending:
            await self.catch_up(name)
            await self.end_subagent(name, ending, "" if ending == "done" else why)

    def _spawner(self, subagent: str) -> OpenCall | None:
        """The open call that started a subagent, whose id ends in the call's."""
        begun = (one for reader in (None, *self.agent.subagents) for one in self.calls.of(reader))
        return next((one for one in begun if subagent.endswith(f"-{one.running.id}")), None)
