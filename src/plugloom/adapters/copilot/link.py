"""One Copilot CLI agent's hooks. Their fields are in camel case, and their answers are flat."""

import asyncio
import re
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import orjson

from plugloom.adapters.base import Adapter, Json, Launch
from plugloom.adapters.common.files import section
from plugloom.adapters.common.hooks import Hook, HookLink
from plugloom.adapters.common.hooks.calls import OpenCall
from plugloom.model import events as ev
from plugloom.model.decide import Decision
from plugloom.model.text import one_line
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from . import settings
from .rules import CopilotRules
from .transcript import TOOLS, Events, tool_call

_ANSWER_LOOKS = 20
_SHELL_END = re.compile(r"<[^<>]*?(?:exit code (-?\d+)|(running|started in)[^<>]*)>\s*\Z")


def progress(text: str) -> Json:
    return {"type": "progress", "message": text}


class CopilotLink(HookLink):
    transcript_type, tools = Events, TOOLS
    rules_type = CopilotRules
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
            "agentStop": "Stop",
            "sessionEnd": "SessionEnd",
        }
    )
    speaks_on = ("userPromptSubmitted", "preToolUse", "postToolUse", "agentStop")
    output_limit = 20_000

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self._tasks: dict[str, str] = {}
        """The descriptions of the subagents that are about to start, by their prompts."""
        self._undecided: OpenCall | None = None
        self._dialogs_closed = 0

    def translate(self, hook: Hook) -> Hook:
        given = hook.payload
        payload = given | {"agent_id": given.get("agentId"), "session_id": given["sessionId"]}
        if not given.get("agentId"):
            payload["transcript_path"] = (
                settings.home(self.launch) / "session-state" / given["sessionId"] / "events.jsonl"
            )
        if given.get("source") == "new" and self.agent.session:
            payload["source"] = "clear"
        return replace(hook, payload=payload)

    def call(self, hook: Hook) -> ev.ToolCall:
        payload = hook.payload
        name = payload["toolName"].replace("/", "-")  # only the permission hook writes an MCP tool as `server/tool`
        return tool_call(name, payload.get("toolArgs", payload.get("toolInput")), self.cwd(hook))

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        self.agent.planning = (self._events().mode or settings.first_mode(self.launch)) == "plan"
        if call.tool == "Agent":
            self._tasks[str(call.args.get("prompt"))] = str(call.args.get("description", ""))
        return ev.ToolCalled(call, "unknown", cwd=self.cwd(hook))

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        if "error" in hook.payload:
            return super().finished(call, hook)
        result = section(hook.payload, "toolResult")
        text = result.get("textResultForLlm", "")
        end = _SHELL_END.search(text[-400:]) if call.command else None
        if result.get("resultType") != "success" or (end and int(end[1] or 0)):
            return ev.ToolFinished(call, "error", text)
        return ev.ToolFinished(call, "pending" if end and end[2] else "success", text)

    def encode(self, hook: Hook, event: ev.Event, outcome: Decision) -> Json:
        said: Json = {"additionalContext": outcome.text} if outcome.tells else {}
        if isinstance(event, ev.PermissionAsked) and (outcome.approve or outcome.block):
            return {"behavior": "deny", "message": outcome.block} if outcome.block else {"behavior": "allow"}
        if isinstance(event, ev.ToolCalled) and outcome.block:
            return {"permissionDecision": "deny", "permissionDecisionReason": outcome.block}
        if isinstance(event, ev.ToolCalled) and outcome.rewrite is not None:
            return {"modifiedArgs": self.rewritten(event.call, outcome.rewrite)}  # an allow would skip the deny rules
        return {"decision": "block", "reason": outcome.block} if outcome.block else said

    def reply(self, answer: Json, text: str) -> bytes:
        return b"".join(orjson.dumps(line) + b"\n" for line in (text and progress(text), answer) if line)

    async def on_user_prompt_submit(self, hook: Hook) -> Json | None:
        if hook.subagent and not self.is_busy(hook.subagent):
            prompt = hook.payload.get("prompt", "")
            task = self._tasks.pop(prompt, "") or one_line(prompt, 60)
            await self.learn(ev.SubagentStarted(task, hook.payload.get("agentType", ""), subagent=hook.subagent))
        return await super().on_user_prompt_submit(hook)

    async def on_permission_request(self, hook: Hook) -> Json | None:
        """It fires before any rule is looked at, and even if nothing would be asked. Its answer beats a deny rule."""
        shown = self.call(hook)
        own = self.calls.of(hook.subagent)[::-1]
        editing = (one for one in own if shown.edits and shown.edits[0] in one.call.edits)
        self._undecided = begun = self.calls.find(shown, hook.subagent) or next(editing, None)
        if not self.agent.unattended:
            return None
        call = begun.call if begun else shown
        # With no call to go by, it is not known what a rule could be about.
        ruled = begun is None and bool(self.rules.rules())
        answer = await self.answer(hook, ev.PermissionAsked(call, ruled=ruled))
        self.not_waiting(hook.subagent)
        return answer

    async def on_notification(self, hook: Hook) -> None:
        if (
            hook.payload.get("notification_type") in ("permission_prompt", "elicitation_dialog")
            and self.agent.status != "idle"
        ):
            self._dialogs_closed = self._events().dialogs_closed
            begun = [one for name in (None, *self.agent.subagents) for one in self.calls.of(name)]
            if asked := self._undecided if self._undecided in begun else next(reversed(begun), None):
                await self.learn(ev.PermissionAsked(asked.call, subagent=asked.subagent))

    async def on_stop(self, hook: Hook) -> Json | None:
        if hook.subagent:
            return None
        for _ in range(_ANSWER_LOOKS if ev.TurnEnded in self.board.awaited(self.agent) else 0):
            if self._events().answer[0] < self.turn_began:  # only the transcript has the answer, and it lags
                await asyncio.sleep(0.05)
                await self.catch_up(None)
        when, text = self._events().answer
        hook.payload["last_assistant_message"] = text if when >= self.turn_began else ""
        return await super().on_stop(hook)

    async def on_session_end(self, hook: Hook) -> None:
        """The transcript's last lines have been read by now, as they are at every hook."""

    async def look(self) -> None:
        await super().look()
        if self._dialogs_closed < (closed := self._events().dialogs_closed):
            self._dialogs_closed = closed
            for name in (*self.agent.subagents, None):
                self.not_waiting(name)

    def _events(self) -> Events:
        found = self.transcripts.get(None)
        return found if isinstance(found, Events) else Events(Path())
