"""The link of a CLI with command hooks. launch/hook_client.pl is the other end.

POST /agent/<the CLI's name for the event>  {until, hold, payload}            ->  what the hook prints, or a ticket
POST /agent/answer                          {until, hold, payload: {ticket}}  ->  the same
POST /agent/status                          {until, hold, payload}            ->  the bands, as text
"""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from plugloom.adapters.common.base import Adapter, AgentLink, Launch
from plugloom.adapters.common.records import Json, TurnReason
from plugloom.adapters.common.tickets import Ticket, Tickets
from plugloom.launch.hook_client import MISSED, TICKET
from plugloom.model.capabilities import Capability, Support
from plugloom.model.events import ToolCall, ToolCalled
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Message

from .decoder import Hook, HookDecoder
from .views import TextViews

LOOK_SECONDS = 0.5
LAST_PAUSE = 32
"""After the work, the pauses double up to this. A transcript can lag for seconds, and ends with the last usage."""
_ENDINGS: dict[str, TurnReason] = {"Stop": "answer", "StopFailure": "error", "Interrupt": "interrupted"}


class HookLink(AgentLink):
    decoder_type: type[HookDecoder[Any]]
    speaks_on: Collection[str] = ()
    """The events whose reply can show the person text."""
    announces = False
    """The CLI fires a hook as it starts, so silence means that our hooks do not run."""
    status_rows = 0
    """The rows for bands, where a launch has a status line. Without one, they are printed when a turn ends."""

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self.decoder = self.decoder_type(self)
        self._views = TextViews(agent)
        self._tickets = Tickets()
        self._heard = bool(agent.session)
        self._work_began = asyncio.Event()
        self._looking = board.start(self._keep_looking())

    async def receive(self, route: str, body: Any) -> Any:
        if route == "ping":
            return None
        if route == "status":
            await self.decoder.take_status(body["payload"])
            return self._views.bands(self.status_rows, self.board.services.now()).encode()
        if route == "answer":
            answer = await self._tickets.ask_again(body["payload"]["ticket"], body["hold"], body["until"])
        elif self.decoder.knows(route):
            hook = Hook(route, body["payload"], body["until"])
            answer = await self._tickets.start(hook, self._answer(route, hook), body.get("hold"))
        else:
            return await super().receive(route, body)
        if isinstance(answer, Ticket):
            return TICKET + answer.id.encode()
        return answer

    def output(self, event: str, reply: Json, text: str) -> Json | bytes | None:
        """What a hook prints, given the encoder's reply and the text for the person."""
        if "hookSpecificOutput" in reply:
            reply["hookSpecificOutput"]["hookEventName"] = event
        if text:
            reply["systemMessage"] = "\n".join(filter(None, [reply.get("systemMessage"), text]))
        return reply or None

    def support(self, capability: Capability) -> Support:
        if capability is Capability.REWRITE and self.rules.watches_shell:
            return Support("no", "A hook of yours has a say on shell commands, and a rewrite could get past it.")
        return super().support(capability)

    def no_rewrite(self, original: ToolCalled, rewritten: ToolCall) -> str | None:
        if rewritten.command is None:
            return f"{self.adapter.title} can have only its shell commands rewritten"
        return None

    def absence(self) -> str | None:
        if self.launch.notes.hooks_off or self._heard or not self.announces:
            return self.launch.notes.hooks_off
        return f"{self.adapter.title} has run none of plugloom's hooks yet. It may be starting, or showing a dialog."

    def toast(self, text: str) -> None:
        self._views.toasts.append(text)

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        if not self.decoder.learns:
            return await super().messages(subagent, last)
        writer = self.decoder.transcripts.writer(subagent)
        await self.decoder.catch_up(writer)
        if transcript := self.decoder.transcripts.followed.get(writer):
            return transcript.messages(subagent, last)
        return []

    async def read_rest(self) -> None:
        await self.decoder.catch_up(None)

    def refresh(self) -> None:
        if self.closed or not self._at_work():
            return
        self._work_began.set()
        if self._looking.done():
            self._looking = self.board.start(self._keep_looking())

    async def _answer(self, event: str, hook: Hook) -> Json | bytes | None:
        self._heard = True
        await self._make_up_for_missed_hooks()
        self.notice_new_rules()
        await self.decoder.decode(hook)
        self.refresh()
        return self.output(event, hook.reply, self._text_for_the_person(event, hook))

    def _text_for_the_person(self, event: str, hook: Hook) -> str:
        if not hook.waiting or event not in self.speaks_on:
            return ""
        self.board.flush_toasts(self.agent)
        texts = [self._views.take_toasts()]
        if hook.name == "Stop" and not self.launch.notes.status_line and not self.agent.in_turn:
            texts.append(self._views.changed_bands(self.board.services.now()))
        return "\n".join(filter(None, texts))

    async def _make_up_for_missed_hooks(self) -> None:
        """The client lists each event that it could not deliver."""
        try:
            taken = (self.launch.folder / MISSED).rename(self.launch.folder / f"{MISSED}.taken")
            missed = [self.decoder.aliases.get(event, event) for event in taken.read_text().split()]
        except OSError:
            return
        self.record_missed(missed.count("PreToolUse"))
        if ending := next((_ENDINGS[event] for event in reversed(missed) if event in _ENDINGS), None):
            await self.decoder.end_turn(ending)

    def _at_work(self) -> bool:
        return self.agent.status in ("working", "waiting")

    async def _keep_looking(self) -> None:
        await self._make_up_for_missed_hooks()
        pause = LOOK_SECONDS
        while pause <= LAST_PAUSE:
            await asyncio.sleep(LOOK_SECONDS)
            if not self._at_work():
                self._work_began.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._work_began.wait(), pause - LOOK_SECONDS)
            if self.closed:
                return
            await self.decoder.look()
            await self._make_up_for_missed_hooks()
            pause = LOOK_SECONDS if self._at_work() else min(pause * 2, self.decoder.longest_pause)
