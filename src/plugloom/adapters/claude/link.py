"""One Claude Code agent on the mod."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from plugloom.adapters.common.base import Adapter, Launch
from plugloom.adapters.common.bridge import PROTOCOL
from plugloom.adapters.common.bridge.encoder import bridge_encoder, text
from plugloom.adapters.common.bridge.link import BridgeLink
from plugloom.adapters.common.records import Json
from plugloom.adapters.common.tools import ToolNames
from plugloom.model import events as ev
from plugloom.model import writing
from plugloom.model.capabilities import Capability, Support
from plugloom.model.dialog_text import questions_of
from plugloom.model.effects import Tell
from plugloom.model.inbox import Response
from plugloom.runtime import awaiting
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Answer, Message, Unavailable

from . import trust
from .calls import MONITOR_STREAMS, is_monitor, tool_call, usage_of
from .decoder import EXPLICIT, ModDecoder
from .pieces import Pieces
from .processes import Processes
from .rules import ClaudeRules
from .screen import ModScreen
from .transcript import results_folder

STARTING = 3.0
SILENCE = 5.0
"""Seconds without a poll after which an interactive mod counts as gone."""

_ON_SCREEN = (Capability.DRAW, Capability.TOAST, Capability.FILL)

_READING = {"tools": writing.READING_TOOLS, "command": writing.READING_COMMAND, "longest": writing.LONGEST_COMMAND}
"""How the mod tells a call that plainly writes nothing. A request costs most here, so it spares those that it can."""


class ModLink(BridgeLink):
    decoder: ModDecoder
    screen: ModScreen
    rules: ClaudeRules
    decoder_type, screen_type, rules_type = ModDecoder, ModScreen, ClaudeRules
    encoder = bridge_encoder(ToolNames({})).with_rows({(ev.Compacted, Tell): text, (ev.SubagentStarted, Tell): text})

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self._processes = Processes(self)
        self._pieces = Pieces()
        self._system_changed = False
        self._last_number = 0
        self._made = time.monotonic()
        self.output_limit = self.rules.settings().output_limit

    async def receive(self, route: str, body: Any) -> Any:
        if route not in ("events", "poll") or body.get("protocol") != PROTOCOL:
            return await super().receive(route, body)
        if body["from"] == self._processes.current:
            return await super().receive(route, self._without_repeats(body))
        if not await self._processes.admit(body):
            return await self._processes.stand_by(route, body)
        self._last_number, self.screen.interactive = 0, body["interactive"]
        self.board.rewire(self.agent)
        self.board.changed(self.agent, save=True)  # a later host knows the process by its session
        self.refresh()
        self.channel.wake()  # ends the poll of the process before it
        greeted = any(event["name"] == "hello" for event in body["events"])
        if route == "poll":
            body["hold"] = 0
        return await super().receive(route, self._without_repeats(body)) | {"greet": not greeted}

    def state(self, waits: awaiting.Awaited) -> Json:
        state = super().state(waits)
        # Once the mod has a system prompt to add, it breaks the cache for each section. It must not before that.
        self._system_changed |= any(state["system"].values())
        system = state["system"] | {"isFresh": self.launch.notes.fresh_prompt}
        return state | {
            "agent": self.agent.id,
            "busy": self.agent.status in ("working", "waiting") or self.agent.in_turn,
            "waits": sorted(event.handler for event in waits.events),
            "reading": _READING,
            "aroundWrites": bool(waits.around_writes),
            "programs": waits.programs(),
            "judged": waits.programs(to_rewrite=True),
            "explicit": EXPLICIT,
            "results": [results._asdict() for results in waits.results],
            "system": system if self._system_changed else {},
        }

    async def settle(self) -> None:
        while not self.channel.heard and time.monotonic() - self._made < STARTING:
            await asyncio.sleep(0.05)  # Claude shows its prompt a moment before it loads mods
        await super().settle()

    def absence(self) -> str | None:
        if not self.channel.heard:
            return self.rules.settings().hooks_off or (
                "Claude Code has not loaded plugloom's mod yet. It does once it has started and the folder is trusted."
            )
        if self.screen.interactive and self.channel.silence > SILENCE:
            return self.rules.settings().hooks_off or "plugloom's mod in Claude Code has gone silent."
        return None

    def asks_for_trust(self) -> bool:
        return not self.channel.heard and trust.asks_for_trust(self.launch, self.agent.project)

    def outlives_launcher(self) -> bool:
        silence = self.channel.silence if self.channel.heard else time.monotonic() - self._made
        return self.launch.notes.background and silence < SILENCE

    def support(self, capability: Capability) -> Support:
        if capability in _ON_SCREEN and not self.screen.interactive:
            return Support("no", "A headless Claude Code has no screen; views are on the canvas and in `plugloom top`.")
        if capability in (Capability.ANSWER, Capability.PROMPT) and not self.screen.interactive:
            return Support("no", "A headless Claude Code shows no dialog, and takes no further prompt.")
        if capability == Capability.TOOLS and self.launch.notes.branched:
            return Support("no", "A conversation begun in Claude Code's background has no MCP connection of its own.")
        return super().support(capability)

    def is_headless(self) -> bool:
        return not self.screen.interactive

    def no_rewrite(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> str | None:
        if self.agent.planning:
            return "in plan mode, Claude Code lets no allow carry over to a rewritten call"
        hook = next((hook for hook in self.rules.settings().dialog_hooks if hook.sees_shell), None)
        if hook and original.verdict != "allow":
            return f"your hook on dialogs in {hook.source} must see what the model wrote"
        return MONITOR_STREAMS if is_monitor(original.call) else None

    def readable_folder(self) -> Path | None:
        return results_folder(self.agent.transcript)

    def room(self) -> tuple[int, int]:
        return self.screen.room

    def toast(self, text: str) -> None:
        super().toast(text.replace("\n", "  ·  "))

    def refusal_takes_text(self, asked: ev.PermissionAsked) -> bool:
        return True

    async def answer(self, asked: ev.PermissionAsked, response: Response) -> bool:
        return bool(
            await self.channel.perform("answer", {"dialog": asked.dialog, "decision": _decision(asked, response)})
        )

    async def measure(self) -> None:
        if self.agent.in_turn and not self.absence():  # unasked, Claude tells only when a turn has ended
            with suppress(Unavailable):
                await self.decoder.note_usage(await self.channel.perform("usage", seconds=2))

    async def draft(self) -> str:
        return str(await self.channel.perform("draft")) if self.screen.interactive else ""

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        whose = {"agentId": subagent} if subagent else {}
        found = await self.channel.perform("messages", {"last": last, **whose})
        if not isinstance(found, list):
            raise Unavailable(str(found.get("deny")))
        messages = []
        for one in found:
            uses = one.get("toolUses", ())
            if one["text"] or uses:
                calls = tuple(tool_call(use["tool"], use["input"]) for use in uses)
                messages.append(Message(one["role"], one["text"], calls))
            messages += [Message("tool", use["text"]) for use in uses if use.get("text")]
        return messages[-last:]

    async def ask(self, prompt: str) -> Answer | None:
        await self.decoder.note_data_rules(await self.channel.perform("info"))  # they can change during a session
        if self.agent.private:
            raise Unavailable(self.agent.private)
        forked = await self.channel.perform("ask", {"prompt": prompt}, seconds=300)
        if forked.get("reason") == "nothing-to-fork":
            return None
        if not forked.get("isAnswered") and forked.get("reason") != "empty-reply":
            raise Unavailable(f"The fork gave no answer ({forked.get('reason')}).")
        return Answer(forked.get("text", ""), usage_of(forked.get("usage")), self.agent.model)

    def _without_repeats(self, body: Json) -> Json:
        """The mod sends events again after it has given up waiting. It numbers all but the results of actions."""
        events = [event for event in body["events"] if event.get("number", math.inf) > self._last_number]
        self._last_number = max([self._last_number, *(event.get("number", 0) for event in events)])
        return body | {"events": self._pieces.joined(events)}


def _decision(asked: ev.PermissionAsked, response: Response) -> Json:
    if not response.yes:
        return {"behavior": "deny", "message": f"The user said no to this. {response.message}".strip()}
    if asked.call.tool not in ("AskUserQuestion", "ExitPlanMode"):
        return {"behavior": "allow"}
    # These take an allow only with an input, to which the mod adds the call's own.
    pairs = zip(questions_of(asked.call), response.picked, strict=True)
    answers = {question.text: ", ".join(picked) for question, picked in pairs}
    return {"behavior": "allow", "updatedInput": {"answers": answers} if answers else {}}
