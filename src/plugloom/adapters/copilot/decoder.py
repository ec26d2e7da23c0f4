"""Copilot CLI's hooks. Their fields are in camel case."""

import asyncio
import math
import re
import time
from types import MappingProxyType

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.files import section
from plugloom.adapters.common.hooks.calls import OpenCall
from plugloom.adapters.common.hooks.decoder import Hook, HookDecoder
from plugloom.adapters.common.tools import tool_status
from plugloom.model import events as ev
from plugloom.model.text import one_line
from plugloom.runtime import awaiting

from . import settings
from .transcript import TOOLS, CopilotReader, tool_call

_ANSWER_LOOKS = 20
SHELL_END = re.compile(r"<[^<>]*?(?:exit code (-?\d+)|(running|started in)[^<>]*)>\s*\Z")


class CopilotDecoder(HookDecoder[CopilotReader]):
    tools, reader = TOOLS, CopilotReader
    learns = (ev.TokensUsed, ev.Compacted, ev.SubagentEnded, ev.TurnEnded)
    aliases = MappingProxyType(
        {
            "sessionStart": "SessionStart",
            "userPromptSubmitted": "UserPromptSubmit",
            "preToolUse": "PreToolUse",
            "permissionRequest": "PermissionRequest",
            "notification": "Notification",
            "postToolUse": "PostToolUse",
            "postToolUseFailure": "PostToolUseFailure",
            "subagentStop": "SubagentStop",
            "preCompact": "PreCompact",
            "agentStop": "Stop",
            "sessionEnd": "SessionEnd",
        }
    )

    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        self._tasks: dict[str, str] = {}
        """The descriptions of the subagents that are about to start, by their prompts."""
        self._undecided: OpenCall | None = None
        self._dialog_opened = math.inf

    def translate(self, hook: Hook) -> None:
        payload, session = hook.payload, hook.payload["sessionId"]
        payload |= {"agent_id": payload.get("agentId"), "session_id": session}
        if not payload["agent_id"]:
            payload["transcript_path"] = settings.home(self.launch) / "session-state" / session / "events.jsonl"
        if payload.get("source") == "new" and self.agent.session:
            payload["source"] = "clear"

    def call(self, hook: Hook) -> ev.ToolCall:
        payload = hook.payload
        name = payload["toolName"].replace("/", "-")  # only the permission hook writes an MCP tool as `server/tool`
        return tool_call(name, payload.get("toolArgs", payload.get("toolInput")), self.cwd(hook))

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        if "error" in hook.payload:
            return super().finished(call, hook)
        result = section(hook.payload, "toolResult")
        text = result.get("textResultForLlm", "")
        end = SHELL_END.search(text[-400:]) if call.command else None
        failed = result.get("resultType") != "success" or (end and int(end[1] or 0))
        return ev.ToolFinished(call, tool_status(failed=failed, pending=end and end[2]), text)

    def planning(self, hook: Hook) -> bool:
        return (self.transcripts.reader().mode or settings.first_mode(self.launch)) == "plan"

    def compaction_is_over(self) -> bool:
        return self.transcripts.reader().compaction_ended >= self.transcripts.turn_began

    async def on_user_prompt_submit(self, hook: Hook) -> None:
        if hook.subagent and not self.is_busy(hook.subagent):
            prompt = hook.payload.get("prompt", "")
            task = self._tasks.pop(prompt, "") or one_line(prompt, 60)
            await self.report(ev.SubagentStarted(task, hook.payload.get("agentType", ""), subagent=hook.subagent))
        await super().on_user_prompt_submit(hook)

    async def on_pre_tool_use(self, hook: Hook) -> None:
        call, _ = await self.begin_call(hook)
        if call.tool == "Agent":
            self._tasks[str(call.args.get("prompt"))] = str(call.args.get("description", ""))

    async def on_permission_request(self, hook: Hook) -> None:
        """It fires before any rule is looked at, and even if nothing would be asked. Its answer beats a deny rule."""
        shown = self.call(hook)
        own = self.calls.of(hook.subagent)[::-1]
        editing = (one for one in own if shown.edits and shown.edits[0] in one.call.edits)
        self._undecided = begun = self.calls.find(shown, hook.subagent) or next(editing, None)
        if not self.agent.unattended:
            return
        # With no call to go by, it is not known what a rule could be about.
        ruled = begun is None and bool(self.link.rules.rules())
        await self.ask(hook, ev.PermissionAsked(begun.call if begun else shown, ruled=ruled))
        await self.dialog_closed(hook.subagent)

    async def on_notification(self, hook: Hook) -> None:
        is_dialog = hook.payload.get("notification_type") in ("permission_prompt", "elicitation_dialog")
        if not is_dialog or self.agent.status == "idle":
            return
        self._dialog_opened = time.time()
        begun = [one for name in (None, *self.agent.subagents) for one in self.calls.of(name)]
        asked = next(reversed(begun), None)
        if self._undecided in begun:
            asked = self._undecided
        if asked:
            await self.report(ev.PermissionAsked(asked.call, subagent=asked.subagent))

    async def on_stop(self, hook: Hook) -> None:
        if hook.subagent is None:
            hook.payload["last_assistant_message"] = await self._answer()
            await super().on_stop(hook)

    async def on_session_end(self, hook: Hook) -> None:
        """The transcript's last lines have been read by now, as they are at every hook."""

    async def look(self) -> None:
        await super().look()
        # The transcript lags, so it may only now tell of the call before.
        if self.transcripts.reader().permission_settled > self._dialog_opened:
            self._dialog_opened = math.inf
            await self.dialogs_closed()

    async def _answer(self) -> str:
        """Only the transcript has it, and that lags. It is waited for only if a plugin wants it."""
        looks = _ANSWER_LOOKS if ev.TurnEnded in awaiting.of(self.agent).events else 0
        while True:
            when, text = self.transcripts.reader().answer
            if when >= self.transcripts.turn_began:
                return text
            if not looks:
                return ""
            looks -= 1
            await asyncio.sleep(0.05)
            await self.catch_up(None)
