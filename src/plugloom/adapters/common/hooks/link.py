"""The way of a hook: from its payload to our events, and from their outcome to what it prints.

POST /agent/<the CLI's name for the event>  {until, payload}  ->  what the hook prints
POST /agent/status                                            ->  the bands, as text
"""

import os
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

from plugloom.adapters.base import Adapter, Json, Launch
from plugloom.model import events as ev
from plugloom.model.decide import Decision
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .calls import OpenCall, OpenCalls
from .dialect import Dialect, Hook
from .views import TextViews


class HookLink(Dialect):
    """`on_pre_tool_use` takes `PreToolUse`, and so on. Each returns the hook's answer."""

    aliases: ClassVar[Mapping[str, str]] = {}
    """Claude Code's names for the events that this CLI calls something else."""
    speaks_on: Collection[str] = ()
    """The events whose answer can show the person text."""
    announces = False
    """It fires a hook as it starts, so silence means that our hooks do not run."""
    reports_batches = False
    """`PostToolBatch` marks the end of an answer's calls."""
    status_rows = 0
    """The status line's rows for bands. With none, they are printed when a turn ends."""

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self.calls, self.views = OpenCalls(), TextViews(agent)
        self._in_step: set[str | None] = set()
        self._heard = bool(agent.session)
        self._sent_back_with = ""

    async def receive(self, route: str, body: Any) -> Any:
        if route == "ping":
            return None
        if route == "status":
            return self.views.bands(self.status_rows, self.board.services.now()).encode()
        kind = self.aliases.get(route, route)
        handler = getattr(self, "on_" + re.sub(r"\B(?=[A-Z])", "_", kind).lower(), None)
        if handler is None:
            return await super().receive(route, body)
        hook = self.translate(Hook(route, body["payload"], time.time() < body["until"]))
        self._heard = True
        await self._take_facts(hook, kind)
        answer = await handler(hook) or {}
        if not (hook.waiting and route in self.speaks_on):
            return self.reply(answer, "")
        self.board.flush_toasts(self.agent)
        printing = kind == "Stop" and not self.status_rows and not self.agent.in_turn
        bands = self.views.changed_bands(self.board.services.now()) if printing else ""
        return self.reply(answer, "\n".join(filter(None, [self.views.take_toasts(), bands])))

    def absence(self) -> str | None:
        silent = f"{self.adapter.title} has run none of plugloom's hooks yet. It may be starting, or showing a dialog."
        return self.launch.notes.hooks_off or (silent if self.announces and not self._heard else None)

    def toast(self, text: str) -> None:
        self.views.toasts.append(text)

    async def answer(self, hook: Hook, event: ev.Event) -> Json:
        event = replace(event, subagent=hook.subagent)
        return self.encode(hook, event, await self.dispatch(event, waiting=hook.waiting))

    async def dispatch(self, event: ev.Event, *, waiting: bool = True) -> Decision:
        if isinstance(event, ev.TurnEnded | ev.SubagentEnded | ev.Started):
            self._end_step(event.subagent)
        outcome = await super().dispatch(event, waiting=waiting)
        if isinstance(event, ev.TurnEnded):
            self._sent_back_with = outcome.block or ""
        return outcome

    async def on_session_start(self, hook: Hook) -> Json | None:
        source = hook.payload.get("source")
        if source == "compact":
            return None
        how: Literal["startup", "resume", "clear"] = source if source in ("resume", "clear") else "startup"
        if how == "clear":
            await self.end_turn("interrupted")
        return await self.answer(hook, ev.Started(how, hook.payload.get("session_id", "")))

    async def on_user_prompt_submit(self, hook: Hook) -> Json | None:
        self._in_step.discard(hook.subagent)
        prompt = hook.payload.get("prompt", "")
        refired = bool(self._sent_back_with) and self._sent_back_with in prompt
        return await self.answer(hook, ev.Prompted(prompt, hook.subagent is None and not refired))

    async def on_pre_tool_use(self, hook: Hook) -> Json | None:
        return self.encode(hook, *await self.begin_call(hook))

    async def on_permission_request(self, hook: Hook) -> Json | None:
        call = self.call(hook)
        begun = self.calls.find(call, hook.subagent)
        return await self.answer(hook, self.asked(begun.call if begun else call, hook))

    async def on_post_tool_use(self, hook: Hook) -> Json | None:
        call = self.call(hook)
        if begun := self.calls.find(call, hook.subagent):
            self._end_call(begun)
        return await self.answer(hook, self.finished(begun.call if begun else call, hook))

    async def on_post_tool_use_failure(self, hook: Hook) -> Json | None:
        return await self.on_post_tool_use(hook)

    async def on_post_tool_batch(self, hook: Hook) -> Json | None:
        self._end_step(hook.subagent)
        return None

    async def on_subagent_start(self, hook: Hook) -> Json | None:
        return await self.answer(hook, ev.SubagentStarted(self.task_of(hook), hook.payload.get("agent_type", "")))

    async def on_subagent_stop(self, hook: Hook) -> Json | None:
        if hook.subagent and self.is_busy(hook.subagent):
            await self._infer_step(hook.subagent, last=True)
            await self.learn(ev.SubagentEnded(subagent=hook.subagent))
        return None

    async def on_post_compact(self, hook: Hook) -> Json | None:
        return await self.answer(hook, ev.Compacted())

    async def on_stop(self, hook: Hook) -> Json | None:
        await self._infer_step(None, last=True)
        return await self.answer(hook, ev.TurnEnded("answer", hook.payload.get("last_assistant_message") or ""))

    async def on_stop_failure(self, hook: Hook) -> Json | None:
        why = str(hook.payload.get("last_assistant_message") or hook.payload.get("error") or "")
        if hook.subagent is None:
            await self.end_turn("error", why)
        elif self.is_busy(hook.subagent):
            await self.learn(ev.SubagentEnded("failed", why, subagent=hook.subagent))
        return None

    async def on_interrupt(self, hook: Hook) -> Json | None:
        if hook.subagent is None:
            await self.end_turn("interrupted")
        return None

    async def begin_call(self, hook: Hook) -> tuple[ev.ToolCalled, Decision]:
        await self._infer_step(hook.subagent)
        begun = self.calls.add(self.call(hook), hook.subagent)
        event = replace(self.called(begun.call, hook), subagent=hook.subagent)
        outcome = await self.dispatch(event, waiting=hook.waiting)
        if outcome.rewrite is not None:
            begun.running = replace(begun.call, args=outcome.rewrite)
        if outcome.block is not None:
            self._end_call(begun)
        return event, outcome

    async def end_turn(self, reason: Literal["error", "interrupted"], why: str = "") -> None:
        if self.agent.in_turn:
            await self.learn(ev.TurnEnded(reason, why))

    async def look(self) -> None:
        await super().look()
        await self._end_missed_turn()

    async def _end_missed_turn(self) -> None:
        """The client leaves a mark for each event that it could not deliver. These would leave the status wrong."""
        stop = next((name for name, kind in self.aliases.items() if kind == "Stop"), "Stop")
        endings = {stop: ev.TurnEnded(), "StopFailure": ev.TurnEnded("error"), "Interrupt": ev.TurnEnded("interrupted")}
        for route, ending in endings.items():
            with suppress(OSError):
                os.rmdir(f"{self.launch.folder}/missed-{route}")
                if self.agent.in_turn:
                    await self.learn(ending)

    async def _take_facts(self, hook: Hook, kind: str) -> None:
        await self._end_missed_turn()
        self.notice_new_rules()
        payload = hook.payload
        if hook.subagent is None:
            if payload.get("transcript_path"):
                self.follow(Path(payload["transcript_path"]))
            if isinstance(payload.get("model"), str):
                self.agent.model = payload["model"]
            if "permission_mode" in payload:
                self.agent.planning = payload["permission_mode"] == "plan"
            session = payload.get("session_id")
            if kind == "UserPromptSubmit" and session and session != self.agent.session:  # its start went unheard
                await self.learn(ev.Started("resume" if self.agent.session else "startup", session))
        writer = hook.subagent if hook.subagent in self.transcripts else None
        await self.catch_up(writer, working=kind in ("PreToolUse", "Stop") and writer == hook.subagent)

    async def _infer_step(self, subagent: str | None, *, last: bool = False) -> None:
        """A call that follows results, or an answer that ends the work, took one request to the model."""
        counted = self.counts_steps and None in self.transcripts and self.transcripts[None].offset
        if not counted and (last or subagent not in self._in_step):
            self._in_step.add(subagent)
            await self.learn(ev.Stepped(subagent=subagent))

    def _end_call(self, begun: OpenCall) -> None:
        self.calls.close(begun)
        if not self.reports_batches and not self.calls.of(begun.subagent):
            self._in_step.discard(begun.subagent)

    def _end_step(self, subagent: str | None) -> None:
        self._in_step.discard(subagent)
        self.calls.close(*self.calls.of(subagent))
