"""One Qwen Code agent's hooks. A call that needs permission meets `PermissionRequest` first, and `PreToolUse` after."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.base import Adapter, Json, Launch
from plugloom.adapters.common.files import Files, items, section
from plugloom.adapters.common.hooks import Hook, HookLink
from plugloom.adapters.common.hooks.calls import OpenCall
from plugloom.adapters.common.parts import results_in
from plugloom.adapters.common.tools import ToolNames
from plugloom.adapters.common.transcript import Transcript, text_of
from plugloom.model import events as ev
from plugloom.model.capabilities import Capability, Support
from plugloom.model.decide import Decision
from plugloom.model.rules import Ruling
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Message

from .rules import QwenRules

TOOLS = ToolNames(
    {
        "run_shell_command": "Bash",
        "read_file": "Read",
        "edit": "Edit",
        "write_file": "Write",
        "notebook_edit": "NotebookEdit",
        "grep_search": "Grep",
        "glob": "Glob",
        "agent": "Agent",
        "web_fetch": "WebFetch",
        "web_search": "WebSearch",
        "todo_write": "TodoWrite",
        "skill": "Skill",
        "ask_user_question": "AskUserQuestion",
        "enter_plan_mode": "EnterPlanMode",
        "exit_plan_mode": "ExitPlanMode",
    },
    {"run_shell_command": {"is_background": "run_in_background"}},
)
_ENDINGS: dict[str, ev.Ending] = {"completed": "done", "failed": "failed", "cancelled": "stopped"}
_FAILURE_LAG = 0.7
"""Seconds by which `StopFailure` may trail the notice that Qwen Code is idle. It waits for neither hook."""


class Chat(Transcript):
    def read(self, record: Json) -> Iterator[ev.Event]:
        parts = items(section(record, "message").get("parts"))
        if record["type"] == "user":
            self.keep(Message("user", text_of(parts)))
        elif record["type"] == "assistant":
            wanted = filter(None, (section(part, "functionCall") for part in parts))
            cwd = Path(record.get("cwd", ""))
            calls = tuple(TOOLS.call(call["name"], call.get("args", {}), call.get("id", ""), cwd) for call in wanted)
            self.keep(Message("assistant", text_of(parts), calls))
        for result in results_in(parts):
            self.keep(result)
        if counts := record.get("usageMetadata"):
            cached = counts.get("cachedContentTokenCount", 0)
            usage = ev.Usage(counts["promptTokenCount"] - cached, counts.get("candidatesTokenCount", 0), cached)
            yield ev.Stepped(usage, subagent=self.subagent)


class QwenLink(HookLink):
    transcript_type, tools = Chat, TOOLS
    rules_type = QwenRules
    speaks_on = ("Stop",)
    announces = reports_batches = True
    output_limit = 25_000

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self.status_rows = 1 if launch.notes.status_line else 0
        self._asked_about: set[str] = set()
        """The calls that have met `PermissionRequest` and not yet `PreToolUse`."""
        self._active, self._idle_since = "", 0.0

    def support(self, capability: Capability) -> Support:
        if capability in (Capability.APPROVE, Capability.REWRITE) and self.launch.notes.headless:
            return Support("no", "Without its terminal interface Qwen Code puts no permission to a hook.")
        return super().support(capability)

    def transcript_of(self, subagent: str) -> Path | None:
        main = self.agent.transcript
        return main and main.parents[1] / "subagents" / main.stem / f"agent-{subagent}.jsonl"

    def translate(self, hook: Hook) -> Hook:
        if hook.subagent is None and hook.name != "Notification":
            self._active = max(self._active, hook.payload.get("timestamp", ""))
        if hook.name == "Stop":
            self._idle_since = 0
        return replace(hook, payload=hook.payload | {"tool_use_id": hook.payload.get("tool_call_id", "")})

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        if hook.name != "PermissionRequest":
            return ev.ToolCalled(call, "allow", cwd=self.cwd(hook))
        self._asked_about.add(call.id)
        return ev.ToolCalled(call, "ask", cwd=self.cwd(hook))

    async def rewrite_ruling(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> Ruling:
        if original.verdict != "ask":
            return Ruling("unsure", "Qwen Code takes a rewrite only where it would ask")
        return self.rules.rewrite_ruling(original.call, rewritten, original.cwd or self.agent.cwd)

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        if "error" in hook.payload:
            return super().finished(call, hook)
        response = section(hook.payload, "tool_response")
        text = text_of(response.get("llmContent"))
        going_on = call.args.get("run_in_background") or text.startswith("Background agent launched")
        return ev.ToolFinished(call, "pending" if going_on else "success", text, response.get("returnDisplay"))

    def task_of(self, hook: Hook) -> str:
        begun = self._spawner(hook.subagent or "")
        return str(begun.call.args.get("description", "")) if begun else ""

    async def on_user_prompt_submit(self, hook: Hook) -> Json | None:
        await self._settle_idle()
        typed = hook.payload.get("submitted_prompt")
        if not (typed or hook.payload.get("prompt")) and self.agent.in_turn:  # it is fired again after each result
            return None
        return await self.answer(hook, ev.Prompted(typed or hook.payload.get("prompt", ""), bool(typed)))

    async def on_permission_request(self, hook: Hook) -> Json | None:
        called, outcome = await self.begin_call(hook)
        if outcome.rewrite is not None:
            decision = {"behavior": "allow", "updatedInput": self.rewritten(called.call, outcome.rewrite)}
            return {"hookSpecificOutput": {"hookEventName": hook.name, "decision": decision}}
        if outcome.block is not None:
            return self.encode(hook, ev.PermissionAsked(called.call), Decision(block=outcome.block))
        return await self.answer(hook, self.asked(called.call, hook))

    async def on_pre_tool_use(self, hook: Hook) -> Json | None:
        call = self.call(hook)
        begun = self.calls.find(call, hook.subagent)
        if begun is None or begun.call.id not in self._asked_about:
            return await super().on_pre_tool_use(hook)
        self._asked_about.discard(begun.call.id)
        begun.running = call
        self.not_waiting(hook.subagent)
        return None

    async def on_post_tool_use(self, hook: Hook) -> Json | None:
        shown = section(hook.payload, "tool_response", "returnDisplay")
        ending = "failed" if "error" in hook.payload else _ENDINGS.get(shown.get("status", ""))
        for name in [name for name in self.agent.subagents if name.endswith(f"-{hook.payload['tool_use_id']}")]:
            await self._end_subagent(name, ending, str(hook.payload.get("error") or shown.get("terminateReason", "")))
        return await super().on_post_tool_use(hook)

    async def on_subagent_start(self, hook: Hook) -> Json | None:
        if path := self.transcript_of(hook.subagent or ""):
            self.follow(path, hook.subagent)
        return await super().on_subagent_start(hook)

    async def on_subagent_stop(self, hook: Hook) -> Json | None:
        """In the foreground it fires however the subagent ended, and the spawning call's result then says how."""
        return None if self._spawner(hook.subagent or "") else await super().on_subagent_stop(hook)

    async def on_notification(self, hook: Hook) -> None:
        """No hook reports an interrupt. The notice that Qwen Code waits for input is all that follows one."""
        if not self.agent.in_turn or hook.payload["timestamp"] < self._active:
            return
        if hook.payload.get("notification_type") == "idle_prompt":
            self._idle_since = time.monotonic()
        elif hook.payload.get("notification_type") == "permission_prompt":  # a hook of the person's can ask too
            self.set_status("waiting")

    async def on_stop_failure(self, hook: Hook) -> Json | None:
        self._idle_since = 0
        return await super().on_stop_failure(hook)

    async def look(self) -> None:
        await super().look()
        if time.monotonic() - self._idle_since > _FAILURE_LAG:
            await self._settle_idle()
        for name, transcript in list(self.transcripts.items()):
            if name and self.is_busy(name):  # one that fails in the background fires no hook
                facts = Files().json(transcript.path.with_suffix(".meta.json"))
                await self._end_subagent(name, _ENDINGS.get(facts.get("status", "")), str(facts.get("lastError", "")))

    async def _settle_idle(self) -> None:
        if self._idle_since:
            self._idle_since = 0
            self._asked_about.clear()
            await self.end_turn("interrupted")

    async def _end_subagent(self, name: str, ending: ev.Ending | None, why: str) -> None:
        if ending and self.is_busy(name):
            await self.catch_up(name)
            await self.learn(ev.SubagentEnded(ending, "" if ending == "done" else why, subagent=name))

    def _spawner(self, subagent: str) -> OpenCall | None:
        """The open call that started a subagent, whose id ends in the call's."""
        begun = (one for reader in (None, *self.agent.subagents) for one in self.calls.of(reader))
        return next((one for one in begun if subagent.endswith(f"-{one.running.id}")), None)
