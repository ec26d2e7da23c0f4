"""Gemini CLI's hooks. They name neither a call nor its subagent, so both come from the transcripts."""

import os
import re
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from plugloom.adapters.common.files import section
from plugloom.adapters.common.hooks.decoder import Hook, HookDecoder
from plugloom.adapters.common.records import text_of
from plugloom.adapters.common.tools import tool_status
from plugloom.adapters.common.transcript import Transcript
from plugloom.model import events as ev
from plugloom.model.text import one_line

from .overlay import Overlay
from .transcript import TOOLS, GeminiReader

_WRAPPING = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")
_FAILED = re.compile(
    r"^(?:Exit Code: -?[1-9]\d*|Signal: .+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z", re.M
)


class GeminiDecoder(HookDecoder[GeminiReader]):
    tools, reader = TOOLS, GeminiReader
    learns = (ev.Stepped, ev.TokensUsed, ev.Compacted, ev.TurnEnded)
    aliases = MappingProxyType(
        {
            "BeforeAgent": "UserPromptSubmit",
            "BeforeTool": "PreToolUse",
            "AfterTool": "PostToolUse",
            "AfterAgent": "Stop",
        }
    )

    def translate(self, hook: Hook) -> None:
        if path := hook.payload.get("transcript_path"):
            hook.payload["transcript_path"] = os.path.realpath(path)

    def call(self, hook: Hook) -> ev.ToolCall:
        call = super().call(hook)
        if mcp := section(hook.payload, "mcp_context"):
            return replace(call, tool=f"mcp__{mcp['server_name']}__{mcp['tool_name']}")
        return call

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        response = section(hook.payload, "tool_response")
        text = _WRAPPING.sub("", text_of(response.get("llmContent")))
        failed = response.get("error") or (call.command and _FAILED.search(text[-500:]))
        return ev.ToolFinished(call, tool_status(failed=failed, pending=call.args.get("run_in_background")), text)

    def compaction_is_over(self) -> bool:
        return self.transcripts.reader().last_notice >= self.transcripts.turn_began

    async def on_session_start(self, hook: Hook) -> None:
        Overlay(self.launch).hand_back()
        await super().on_session_start(hook)

    async def on_pre_tool_use(self, hook: Hook) -> None:
        hook.subagent = await self._caller(hook)
        call, decision = await self.begin_call(hook)
        if call.tool == "Agent" and decision.block is None:
            task, kind = one_line(str(call.args.get("prompt", "")), 60), str(call.args.get("subagent_type", ""))
            await self.report(ev.SubagentStarted(task, kind, subagent=call.id))

    async def on_post_tool_use(self, hook: Hook) -> None:
        call = self.call(hook)
        begun = next(filter(None, (self.calls.find(call, name) for name in (*self._running(), None))), None)
        hook.subagent = begun.subagent if begun else None
        if begun and self.is_busy(begun.call.id):
            await self._find_transcripts()
            await self.end_subagent(begun.call.id, *self._ending(call, hook))
        await super().on_post_tool_use(hook)

    async def on_pre_compress(self, hook: Hook) -> None:
        await self.on_pre_compact(hook)

    async def on_notification(self, hook: Hook) -> None:
        details = section(hook.payload, "details")
        begun = [one for name in (*self._running(), None) for one in self.calls.of(name)[::-1]]
        shown = (details.get("command"), details.get("filePath"))
        named = [one for one in begun if (one.running.command or one.running.path or "") in shown]
        if hook.payload.get("notification_type") == "ToolPermission" and (asked := named or begun):
            await self.report(ev.PermissionAsked(asked[0].call, subagent=asked[0].subagent))

    async def on_stop(self, hook: Hook) -> None:
        """It fires after an API error too."""
        Overlay(self.launch).hand_back()
        if self.transcripts.reader().latest.get("type") == "user":
            await self.end_turn("error", "The model gave no answer.")
        elif self.agent.in_turn:
            hook.payload["last_assistant_message"] = hook.payload.get("prompt_response", "")
            await super().on_stop(hook)

    async def report(self, event: ev.Event) -> None:
        if isinstance(event, ev.TurnEnded | ev.Stepped) and event.subagent is None:
            for name in self._running():  # the main agent waits for its subagents, so these never had a result
                await self.end_subagent(name, "stopped")
        await super().report(event)

    def _running(self) -> list[str]:
        """The subagents at work, newest first."""
        return [name for name in reversed(self.agent.subagents) if self.is_busy(name)]

    def _ending(self, call: ev.ToolCall, hook: Hook) -> tuple[ev.Ending, str]:
        """How a subagent ended and why, from the result of the call that started it."""
        shown = section(hook.payload, "tool_response", "returnDisplay")
        if shown.get("terminateReason") == "GOAL":
            return "done", ""
        why = shown.get("terminateReason") or self.finished(call, hook).text[:300]
        if shown.get("state") == "cancelled":
            return "stopped", why
        return "failed", why

    async def _caller(self, hook: Hook) -> str | None:
        if not (running := self._running()):
            return None
        await self._find_transcripts()
        return next(
            (name for name in (*running, None) if self.transcripts.reader(name).wants(hook.payload)), running[0]
        )

    async def _find_transcripts(self) -> None:
        """A subagent's transcript lies in a folder named after the conversation, and starts with its task."""
        begun = [one for name in (None, *self._running()) for one in self.calls.of(name) if self.is_busy(one.call.id)]
        unknown = [one.call for one in begun if one.call.id not in self.transcripts.followed]
        if unknown and self.agent.transcript:
            known = {chat.path for chat in self.transcripts.followed.values()}
            since = min(self.agent.subagents[call.id].started for call in unknown) - 1
            for path in (self.agent.transcript.parent / self.agent.session).glob("*.jsonl"):
                if path in known or path.stat().st_mtime <= since:
                    continue
                task = _first_message(path)
                if call := next((call for call in unknown if str(call.args.get("prompt")) in task), None):
                    unknown.remove(call)
                    self.transcripts.follow(path, call.id)
        for name in self._running():
            await self.catch_up(name)


def _first_message(path: Path) -> str:
    transcript = Transcript(path, GeminiReader())
    transcript.advance()
    return next((message.text for message in transcript.messages(None, 200)), "")
