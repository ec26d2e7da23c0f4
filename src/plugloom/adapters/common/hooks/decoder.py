"""From hooks in Claude Code's dialect to our events. A CLI's own decoder overrides the places where it differs."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal

import orjson

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.decoder import Decoder, Exchange
from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import Json, Reader, TurnReason, text_of, work_ended
from plugloom.adapters.common.tools import ToolNames
from plugloom.adapters.common.transcript import R
from plugloom.model import events as ev
from plugloom.model.decide import Decision

from .calls import OpenCall, OpenCalls
from .transcripts import Transcripts

Hook = Exchange


class HookDecoder(Decoder, Generic[R]):
    aliases: ClassVar[Mapping[str, str]] = {}
    """Claude Code's names for the events that this CLI calls something else."""
    tools = ToolNames({})
    reader: Callable[..., Any] = Reader
    """Of its transcripts."""
    learns: tuple[type[ev.Event], ...] = ()
    """The events to take from a transcript. `Stepped` only if the transcript is current at each hook."""
    reports_batches = False
    """`PostToolBatch` marks the end of an answer's calls."""
    longest_pause = math.inf
    """Seconds between looks at an idle agent, for a CLI that can begin work with no hook."""

    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        self.calls = OpenCalls()
        self.transcripts: Transcripts[R] = Transcripts(self.agent, self.reader)
        self._in_step: set[str | None] = set()
        self._sent_back_with = ""
        self._compacting = False
        """The person has asked for it between turns."""
        if self.agent.transcript:
            self.transcripts.follow(self.agent.transcript)
        for name in filter(self.is_busy, self.agent.subagents):
            self.follow_subagent(name)

    # What a payload means.

    def translate(self, hook: Hook) -> None:
        """Give the payload Claude Code's field names."""

    def call(self, hook: Hook) -> ev.ToolCall:
        payload = hook.payload
        args, id = section(payload, "tool_input"), payload.get("tool_use_id", "")
        return self.tools.call(payload["tool_name"], args, id, self.cwd(hook))

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        """With the CLI's verdict, as far as it can be worked out."""
        return ev.ToolCalled(call, cwd=self.cwd(hook))

    def asked(self, call: ev.ToolCall, hook: Hook) -> ev.PermissionAsked:
        return ev.PermissionAsked(call)

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        if "error" in hook.payload:
            return ev.ToolFinished(call, "error", text_of(hook.payload["error"]))
        data = hook.payload.get("tool_response")
        if not data:
            return ev.ToolFinished(call, data=data)
        return ev.ToolFinished(call, "success", text_of(data) or orjson.dumps(data).decode(), data)

    def cwd(self, hook: Hook) -> Path:
        return Path(hook.payload.get("cwd") or self.agent.cwd)

    def folder(self, hook: Hook) -> Path:
        """Where the main agent works."""
        return self.cwd(hook)

    def planning(self, hook: Hook) -> bool | None:
        """None if this hook does not tell."""
        if "permission_mode" not in hook.payload:
            return None
        return bool(hook.payload["permission_mode"] == "plan")

    def task_of(self, hook: Hook) -> str:
        """The description of a subagent that has just started."""
        return ""

    def compaction_is_over(self) -> bool:
        """No hook follows a compaction that fails, so a CLI with a `PreCompact` hook needs another sign."""
        return True

    def transcript_of(self, subagent: str) -> Path | None:
        """Where a subagent's own transcript is, if that can be told without a hook."""
        return None

    # One method for each hook.

    def knows(self, name: str) -> bool:
        return super().knows(self.aliases.get(name, name))

    async def decode(self, hook: Hook) -> None:
        hook.name = self.aliases.get(hook.name, hook.name)
        self.translate(hook)
        hook.subagent = hook.payload.get("agent_id") or None
        if hook.subagent is None:
            await self._note_session(hook)
        writer = self.transcripts.writer(hook.subagent)
        await self.catch_up(writer, at_work=hook.name in ("PreToolUse", "Stop") and writer == hook.subagent)
        if hook.subagent is None and (planning := self.planning(hook)) not in (None, self.agent.planning):
            await self.report(ev.Noted(planning=planning))
        await super().decode(hook)

    async def on_session_start(self, hook: Hook) -> None:
        source = hook.payload.get("source")
        if source == "compact":
            return
        how: Literal["startup", "resume", "clear"] = source if source in ("resume", "clear") else "startup"
        if how == "clear":
            await self.end_turn("interrupted")
        await self.ask(hook, ev.Started(how, hook.payload.get("session_id", "")))

    async def on_user_prompt_submit(self, hook: Hook) -> None:
        self._in_step.discard(hook.subagent)
        prompt = hook.payload.get("prompt", "")
        fired_again = bool(self._sent_back_with) and self._sent_back_with in prompt
        await self.ask(hook, ev.Prompted(prompt, hook.subagent is None and not fired_again))

    async def on_pre_tool_use(self, hook: Hook) -> None:
        await self.begin_call(hook)

    async def on_permission_request(self, hook: Hook) -> None:
        call = self.call(hook)
        if begun := self.calls.find(call, hook.subagent):
            call = begun.call
        await self.ask(hook, self.asked(call, hook))

    async def on_post_tool_use(self, hook: Hook) -> None:
        call = self.call(hook)
        if begun := self.calls.find(call, hook.subagent):
            self.end_call(begun)
            call = begun.call
        await self.ask(hook, self.finished(call, hook))

    async def on_post_tool_use_failure(self, hook: Hook) -> None:
        await self.on_post_tool_use(hook)

    async def on_post_tool_batch(self, hook: Hook) -> None:
        self._end_step(hook.subagent)

    async def on_subagent_start(self, hook: Hook) -> None:
        self.follow_subagent(hook.subagent or "")
        await self.ask(hook, self.subagent_started(hook))

    async def on_subagent_stop(self, hook: Hook) -> None:
        if hook.subagent and self.is_busy(hook.subagent):
            await self._infer_step(hook.subagent, last=True)
            await self.report(ev.SubagentEnded(subagent=hook.subagent))

    async def on_pre_compact(self, hook: Hook) -> None:
        await self.begin_compaction()

    async def on_post_compact(self, hook: Hook) -> None:
        await self.report(ev.Compacted(subagent=hook.subagent))

    async def on_stop(self, hook: Hook) -> None:
        await self._infer_step(None, last=True)
        decision = await self.ask(hook, ev.TurnEnded("answer", hook.payload.get("last_assistant_message") or ""))
        self._sent_back_with = decision.block or ""

    async def on_stop_failure(self, hook: Hook) -> None:
        why = str(hook.payload.get("last_assistant_message") or hook.payload.get("error") or "")
        if self.is_busy(hook.subagent):
            await self.report(work_ended(hook.subagent, "error", why))

    async def on_interrupt(self, hook: Hook) -> None:
        if hook.subagent is None:
            await self.end_turn("interrupted")

    # What happens without a hook.

    async def look(self) -> None:
        """It is called twice a second while the agent works, and a few times after."""
        for writer in list(self.transcripts.followed):
            await self.catch_up(writer)
        if self._compacting and self.compaction_is_over():
            self._compacting = False
            if not self.agent.in_turn:
                await self.report(ev.Noted(status="idle"))

    async def take_status(self, given: Json) -> None:
        """What the CLI gives its status line, every few seconds."""

    async def catch_up(self, writer: str | None, *, at_work: bool = False) -> None:
        for event in self.transcripts.news(writer, at_work=at_work):
            await self.learn(event)
        if writer is None:
            await self.note_context_limit(self.transcripts.reader().context_limit)

    async def learn(self, event: ev.Event) -> None:
        """Take an event of a transcript, unless a hook reports it."""
        if isinstance(event, self.learns):
            await self.report(event)

    # Steps that the methods above share.

    async def ask(self, hook: Hook, event: ev.Event) -> Decision:
        self._keep_up_with(event, hook.subagent)
        return await super().ask(hook, event)

    async def report(self, event: ev.Event) -> None:
        self._keep_up_with(event, event.subagent)
        await super().report(event)

    async def begin_compaction(self) -> None:
        if self.agent.status == "idle":
            self._compacting = True
            self.transcripts.turn_began = time.time()
            await self.report(ev.Noted(status="working"))

    async def begin_call(self, hook: Hook) -> tuple[ev.ToolCall, Decision]:
        await self._infer_step(hook.subagent)
        begun = self.calls.add(self.call(hook), hook.subagent)
        decision = await self.ask(hook, self.called(begun.call, hook))
        if decision.rewrite is not None:
            begun.running = replace(begun.call, args=decision.rewrite)
        if decision.block is not None:
            self.end_call(begun)
        return begun.call, decision

    def end_call(self, begun: OpenCall) -> None:
        self.calls.close(begun)
        if not self.reports_batches and not self.calls.of(begun.subagent):
            self._in_step.discard(begun.subagent)

    async def end_turn(self, reason: TurnReason, why: str = "") -> None:
        if self.agent.in_turn:
            await self.report(ev.TurnEnded(reason, why))

    def subagent_started(self, hook: Hook) -> ev.SubagentStarted:
        return ev.SubagentStarted(self.task_of(hook), hook.payload.get("agent_type", ""), subagent=hook.subagent)

    def follow_subagent(self, name: str) -> None:
        if name not in self.transcripts.followed and (path := self.transcript_of(name)):
            self.transcripts.follow(path, name)

    async def end_subagent(self, name: str, outcome: ev.Ending, why: str = "") -> None:
        if self.is_busy(name):
            await self.report(ev.SubagentEnded(outcome, why, subagent=name))

    async def _note_session(self, hook: Hook) -> None:
        payload, agent = hook.payload, self.agent
        if payload.get("transcript_path") and (path := Path(payload["transcript_path"])) != agent.transcript:
            self.transcripts.follow(path)
            await self.report(ev.Noted(transcript=path))
        if isinstance(model := payload.get("model"), str) and model != agent.model:
            await self.report(ev.Noted(model=model))
        if (folder := self.folder(hook)) != agent.cwd:
            await self.report(ev.Noted(cwd=folder))
        session = payload.get("session_id")
        if hook.name == "UserPromptSubmit" and session and session != agent.session:  # its start went unheard
            await self.report(ev.Started("resume" if agent.session else "startup", session))

    def _keep_up_with(self, event: ev.Event, subagent: str | None) -> None:
        if isinstance(event, ev.Prompted) and subagent is None:
            self.transcripts.turn_began, self._compacting = time.time(), False
        if isinstance(event, ev.TurnEnded | ev.SubagentEnded | ev.Started):
            self._end_step(subagent)

    async def _infer_step(self, subagent: str | None, *, last: bool = False) -> None:
        """A call that follows results, or an answer that ends the work, took one request to the model."""
        transcript = self.transcripts.followed.get(None)
        if ev.Stepped in self.learns and transcript and transcript.offset:
            return
        if last or subagent not in self._in_step:
            self._in_step.add(subagent)
            await self.report(ev.Stepped(subagent=subagent))

    def _end_step(self, subagent: str | None) -> None:
        self._in_step.discard(subagent)
        self.calls.close(*self.calls.of(subagent))
