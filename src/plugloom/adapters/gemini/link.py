"""One Gemini CLI agent's hooks. They name neither a call nor its subagent, so both come from the transcripts."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from plugloom.adapters.base import Json
from plugloom.adapters.common.files import items, section
from plugloom.adapters.common.hooks import Hook, HookLink
from plugloom.adapters.common.parts import results_in
from plugloom.adapters.common.tools import ToolNames
from plugloom.adapters.common.transcript import Transcript, text_of
from plugloom.model import events as ev
from plugloom.model.decide import Decision
from plugloom.model.text import one_line
from plugloom.runtime.link import Message

from .overlay import Overlay
from .rules import GeminiRules

TOOLS = ToolNames(
    {
        "run_shell_command": "Bash",
        "read_file": "Read",
        "replace": "Edit",
        "write_file": "Write",
        "grep_search": "Grep",
        "glob": "Glob",
        "invoke_agent": "Agent",
        "web_fetch": "WebFetch",
        "google_web_search": "WebSearch",
        "write_todos": "TodoWrite",
        "activate_skill": "Skill",
        "ask_user": "AskUserQuestion",
        "enter_plan_mode": "EnterPlanMode",
        "exit_plan_mode": "ExitPlanMode",
    },
    {
        "run_shell_command": {"is_background": "run_in_background"},
        "invoke_agent": {"agent_name": "subagent_type"},
        "grep_search": {"dir_path": "path"},
        "glob": {"dir_path": "path"},
    },
)
_WRAPPING = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")
_FAILED = re.compile(
    r"^(?:Exit Code: -?[1-9]\d*|Signal: .+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z", re.M
)


class Chat(Transcript):
    """A message is written again, whole, each time that it changes."""

    def __init__(self, path: Path, subagent: str | None = None) -> None:
        super().__init__(path, subagent)
        self.latest: Json = {}
        """The latest message of the model or to it."""

    def read(self, record: Json) -> Iterator[ev.Event]:
        kind, text = record.get("type"), text_of(record.get("content"))
        if kind == "user" and not text.startswith("<session_context>"):
            self.latest = record
            for index, message in enumerate([Message("user", text), *results_in(record["content"])]):
                self.keep(message, key=f"{record['id']}/{index}")
        elif kind == "gemini":
            before, self.latest = self.latest, record
            calls = (TOOLS.call(one["name"], one["args"], one["id"], Path()) for one in record.get("toolCalls", ()))
            self.keep(Message("assistant", text, tuple(calls)), key=record["id"])
            if before.get("id") != record["id"] and before.get("timestamp", "") <= record["timestamp"]:
                yield ev.Stepped(_usage(record.get("tokens")), record.get("model", ""), subagent=self.subagent)
        elif kind == "info" and text == "Request cancelled.":
            yield ev.TurnEnded("interrupted")
        elif kind == "info" and (not text or text.startswith("Context compressed")):
            yield ev.Compacted(subagent=self.subagent)

    def wants(self, payload: Json) -> bool:
        """Whether the model's latest answer holds this call."""
        wanted = (payload["tool_name"], payload.get("tool_input"))
        return any((one["name"], one["args"]) == wanted for one in items(self.latest.get("toolCalls")))


class GeminiLink(HookLink):
    transcript_type, counts_steps, tools = Chat, True, TOOLS
    aliases = MappingProxyType(
        {
            "BeforeAgent": "UserPromptSubmit",
            "BeforeTool": "PreToolUse",
            "AfterTool": "PostToolUse",
            "AfterAgent": "Stop",
        }
    )
    speaks_on = tuple(aliases)
    announces = True
    output_limit = 40_000
    rules_type = GeminiRules

    def translate(self, hook: Hook) -> Hook:
        path = hook.payload.get("transcript_path")
        return replace(hook, payload=hook.payload | {"transcript_path": path and os.path.realpath(path)})

    def call(self, hook: Hook) -> ev.ToolCall:
        call, mcp = super().call(hook), section(hook.payload, "mcp_context")
        return replace(call, tool=f"mcp__{mcp['server_name']}__{mcp['tool_name']}") if mcp else call

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        response = section(hook.payload, "tool_response")
        text = _WRAPPING.sub("", text_of(response.get("llmContent")))
        failed = response.get("error") or (call.command and _FAILED.search(text[-500:]))
        return ev.ToolFinished(
            call, "error" if failed else "pending" if call.args.get("run_in_background") else "success", text
        )

    def encode(self, hook: Hook, event: ev.Event, outcome: Decision) -> Json:
        if outcome.block:
            return {"decision": "deny", "reason": outcome.block}
        if isinstance(event, ev.ToolCalled) and outcome.rewrite is not None:
            return {"hookSpecificOutput": {"tool_input": self.rewritten(event.call, outcome.rewrite)}}
        return super().encode(hook, event, outcome)

    async def learn(self, event: ev.Event) -> None:
        if isinstance(event, ev.TurnEnded | ev.Stepped) and event.subagent is None:
            for name in self._running():  # the main agent waits for its subagents, so these never had a result
                await self.learn(ev.SubagentEnded("stopped", subagent=name))
        await super().learn(event)

    async def on_session_start(self, hook: Hook) -> Json | None:
        Overlay(self.launch).hand_back()
        return await super().on_session_start(hook)

    async def on_pre_tool_use(self, hook: Hook) -> Json | None:
        hook.payload["agent_id"] = await self._caller(hook)
        event, outcome = await self.begin_call(hook)
        if (call := event.call).tool == "Agent" and outcome.block is None:
            task, kind = one_line(str(call.args.get("prompt", "")), 60), str(call.args.get("subagent_type", ""))
            await self.learn(ev.SubagentStarted(task, kind, subagent=call.id))
        return self.encode(hook, event, outcome)

    async def on_post_tool_use(self, hook: Hook) -> Json | None:
        call = self.call(hook)
        begun = next(filter(None, (self.calls.find(call, name) for name in (*self._running(), None))), None)
        hook.payload["agent_id"] = begun and begun.subagent
        if begun and self.is_busy(name := begun.call.id):
            await self._find_transcripts()
            shown = section(hook.payload, "tool_response", "returnDisplay")
            done = shown.get("terminateReason") == "GOAL"
            ending: ev.Ending = "done" if done else "stopped" if shown.get("state") == "cancelled" else "failed"
            why = "" if done else shown.get("terminateReason") or self.finished(call, hook).text[:300]
            await self.learn(ev.SubagentEnded(ending, why, subagent=name))
        return await super().on_post_tool_use(hook)

    async def on_notification(self, hook: Hook) -> None:
        details = section(hook.payload, "details")
        begun = [one for name in (*self._running(), None) for one in self.calls.of(name)[::-1]]
        shown = (details.get("command"), details.get("filePath"))
        named = [one for one in begun if (one.running.command or one.running.path or "") in shown]
        if hook.payload.get("notification_type") == "ToolPermission" and (asked := named or begun):
            await self.learn(ev.PermissionAsked(asked[0].call, subagent=asked[0].subagent))

    async def on_stop(self, hook: Hook) -> Json | None:
        """It fires after an API error too."""
        Overlay(self.launch).hand_back()
        chat, answer = self.transcripts.get(None), hook.payload.get("prompt_response", "")
        if isinstance(chat, Chat) and chat.latest.get("type") == "user":
            await self.end_turn("error", "The model gave no answer.")
            return None
        hook.payload["last_assistant_message"] = answer
        return await super().on_stop(hook) if self.agent.in_turn else None

    def close(self) -> None:
        super().close()
        Overlay(self.launch).hand_back()

    def _running(self) -> list[str]:
        """The subagents at work, newest first."""
        return [name for name in reversed(self.agent.subagents) if self.is_busy(name)]

    async def _caller(self, hook: Hook) -> str | None:
        if not (running := self._running()):
            return None
        await self._find_transcripts()
        for name in (*running, None):
            if isinstance(chat := self.transcripts.get(name), Chat) and chat.wants(hook.payload):
                return name
        return running[0]

    async def _find_transcripts(self) -> None:
        """A subagent's transcript lies in a folder named after the conversation, and starts with its task."""
        begun = [one for name in (None, *self._running()) for one in self.calls.of(name) if self.is_busy(one.call.id)]
        unknown = [one.call for one in begun if one.call.id not in self.transcripts]
        if unknown and self.agent.transcript:
            known = {chat.path for chat in self.transcripts.values()}
            since = min(self.agent.subagents[call.id].started for call in unknown) - 1
            for path in (self.agent.transcript.parent / self.agent.session).glob("*.jsonl"):
                if path not in known and path.stat().st_mtime > since:
                    (chat := Chat(path)).advance()
                    task = next((message.text for message in chat.messages(None, 200)), "")
                    if call := next((call for call in unknown if str(call.args.get("prompt")) in task), None):
                        unknown.remove(call)
                        self.follow(path, call.id)
        for name in self._running():
            await self.catch_up(name)


def _usage(tokens: Json | None) -> ev.Usage | None:
    if not tokens:
        return None
    cached = tokens.get("cached", 0)
    return ev.Usage(tokens["input"] - cached, tokens["output"] + tokens.get("thoughts", 0), cached)
