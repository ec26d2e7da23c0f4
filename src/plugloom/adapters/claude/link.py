"""The host's side of the mod."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from plugloom.adapters.base import Adapter, Json, Launch
from plugloom.adapters.common.bridge import BridgeLink
from plugloom.model.capabilities import Capability, Support
from plugloom.model.drawing import for_terminal, share
from plugloom.model.errors import NotFound
from plugloom.model.events import PermissionAsked, Prompted, ToolCall, ToolCalled, ToolFinished, TurnEnded
from plugloom.model.rules import Ruling
from plugloom.runtime import awaiting, surface, tells
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Answer, Message, Unavailable

from .events import Decoder, usage_of
from .processes import Processes
from .rules import ClaudeRules

STARTING = 3.0
SILENCE = 5.0
"""Seconds without a poll after which an interactive mod counts as gone."""

_NAMES = {
    Prompted: "prompt.submit",
    ToolCalled: "tool.call",
    PermissionAsked: "permission",
    ToolFinished: "tool.result",
    TurnEnded: "stop",
}
_FREQUENT = {"tool.call", "tool.result", "step.start", "step.end"}
_ON_SCREEN = (Capability.DRAW, Capability.TOAST, Capability.FILL)


class ModLink(BridgeLink):
    rules: ClaudeRules
    rules_type = ClaudeRules

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self._decoder = Decoder(self)
        self._processes = Processes(self)
        self._interactive = launch.terminal
        self._room = (0, 80)
        self._panes: set[str] = set()
        self._asked_for = ""
        self._system_changed = False
        self._last_number = 0
        self._made = time.monotonic()
        self.output_limit = self.rules.settings().output_limit

    async def receive(self, route: str, body: Any) -> Any:
        if route not in ("events", "poll") or body["from"] == self._processes.current:
            return await super().receive(route, body)
        if not self._processes.admit(body):
            return await self._processes.stand_by(route, body)
        self._last_number, self._interactive = 0, body["interactive"]
        self.board.rewire(self.agent)
        self.board.changed(self.agent, save=True)  # a later host knows the process by its session
        self.refresh()
        self._news.set()  # ends the poll of the process before it
        greeted = any(event["name"] == "hello" for event in body["events"])
        return await super().receive(route, body | {"hold": 0}) | {"greet": not greeted}

    async def decode(self, event: Json, waiting: bool) -> Any:
        if event["number"] <= self._last_number:  # it was sent again, after the mod gave up waiting
            return None
        self._last_number, name = event["number"], event["name"]
        if handler := self._decoder.handlers.get(name):
            answer = await handler(event, waiting)
            if (status := self._decoder.status) and status != self.agent.status and name != "permission":
                self.set_status(status)
            if name not in _FREQUENT:
                self.refresh()
            return answer
        answer = await self._from_screen(name, event)
        self.board.changed(self.agent, redraw=True)
        self.refresh()
        return answer

    def state(self) -> Json:
        agent, waits = self.agent, awaiting.of(self.agent)
        start, end = tells.system_prompt(agent)
        self._system_changed |= bool(start or end)
        state: Json = {
            "agent": agent.id,
            "arrows": bool(agent.arrows),
            "busy": agent.status in ("working", "waiting") or agent.in_turn,
            "waits": [name for event, name in _NAMES.items() if event in waits.events],
            "programs": waits.programs(),
            "judged": waits.programs(to_rewrite=True),
            "system": {"start": start, "end": end, "isFresh": self.launch.notes.fresh_prompt}
            if self._system_changed
            else {},
            "band": [],
            "panes": {},
            "commands": {},
        }
        return state | self._views() if self._interactive else state

    async def settle(self) -> None:
        while not self.heard and time.monotonic() - self._made < STARTING:
            await asyncio.sleep(0.05)  # Claude shows its prompt a moment before it loads mods
        await super().settle()

    def absence(self) -> str | None:
        if not self.heard:
            return self.rules.settings().hooks_off or (
                "Claude Code has not loaded plugloom's mod yet. It does once it has started and the folder is trusted."
            )
        if self._interactive and not self.polls and time.monotonic() - self.heard > SILENCE:
            return self.rules.settings().hooks_off or "plugloom's mod in Claude Code has gone silent."
        return None

    def outlives_launcher(self) -> bool:
        quiet_for = time.monotonic() - (self.heard or self._made)  # a new link must give the mod time to call
        return self._processes.in_background and (self.polls > 0 or quiet_for < SILENCE)

    def support(self, capability: Capability) -> Support:
        if capability in _ON_SCREEN and not self._interactive:
            return Support("no", "A headless Claude Code has no screen; views are on the canvas and in `plugloom top`.")
        if capability == Capability.TOOLS and self.launch.notes.branched:
            return Support("no", "A conversation begun in Claude Code's background has no MCP connection of its own.")
        return super().support(capability)

    async def rewrite_ruling(self, original: ToolCalled, rewritten: ToolCall) -> Ruling:
        if self.agent.planning:
            return Ruling("unsure", "in plan mode, Claude Code lets no allow carry over to a rewritten call")
        hook = next((hook for hook in self.rules.settings().dialog_hooks if hook.sees_shell), None)
        if hook and original.verdict != "allow":
            return Ruling("unsure", f"your hook on dialogs in {hook.source} must see what the model wrote")
        return await super().rewrite_ruling(original, rewritten)

    def room(self) -> tuple[int, int]:
        return self._room

    def toast(self, text: str) -> None:
        if self._interactive:
            self.push("toast", text.replace("\n", "  ·  "))

    def open_pane(self, card: str) -> None:
        self._asked_for = card

    async def fill(self, text: str) -> bool:
        return self._interactive and bool((await self.request("fill", {"text": text})).get("isFilled"))

    async def draft(self) -> str:
        return str((await self.request("draft"))["text"]) if self._interactive else ""

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        found = await self.request("messages", {"last": last, **({"agentId": subagent} if subagent else {})})
        if not isinstance(found, list):
            raise Unavailable(str(found.get("deny")))
        messages = []
        for one in found:
            uses = one.get("toolUses", ())
            if one["text"] or uses:
                messages.append(Message(one["role"], one["text"], tuple(ToolCall(u["tool"], u["input"]) for u in uses)))
            messages += [Message("tool", use["text"]) for use in uses if use.get("text")]
        return messages[-last:]

    async def ask(self, prompt: str) -> Answer | None:
        self.note_data_rules(await self.request("info"))  # they can change during a session
        if self.agent.private:
            raise Unavailable(self.agent.private)
        forked = await self.request("fork", {"prompt": prompt}, seconds=300)
        if forked.get("reason") == "nothing-to-fork":
            return None
        if not forked.get("isAnswered") and forked.get("reason") != "empty-reply":
            raise Unavailable(f"The fork gave no answer ({forked.get('reason')}).")
        return Answer(forked.get("text", ""), usage_of(forked.get("usage")), self.agent.model)

    def note_data_rules(self, info: Json) -> None:
        rules = ", ".join(info.get("dataRules") or ())
        private = f"Claude Code says that this session is under data rules ({rules})." if rules else None
        if private != self.agent.private:
            self.agent.private = private
            self.board.rewire(self.agent)

    async def _from_screen(self, name: str, event: Json) -> Json | None:
        match name:
            case "room":
                self._room = (event["room"][0] or 0, event["room"][1] or 80)
            case "typing":
                self.agent.typing = event["typing"]
            case "pane.close":
                self._panes.discard(event["id"])
            case "command" | "press":
                return await self._act(event)
        return None

    async def _act(self, event: Json) -> Json:
        self._asked_for = text = ""
        if "command" in event:
            text = await surface.run_command(self.agent, event["command"], event.get("args", ""))
        else:
            with suppress(NotFound):  # the view has changed since it was drawn
                await surface.press(self.board, self.agent, event["button"])
        if not (card := self._asked_for):
            return {"text": text}
        self._panes.add(card)
        pane = {"id": card, "title": self.board.card(card).title, "focus": True, "closeOnEscape": True}
        pane |= {"rows": 24, "columns": 72}  # at most; left to itself, Claude gives a third of the screen
        return {"text": text, "open": pane}

    def _views(self) -> Json:
        bands = [band for _, band in surface.bands(self.agent)]
        self._panes &= self.agent.arrows.keys()
        panes = {card: self.agent.arrows[card].drawing("pane") for card in self._panes}
        return {
            "room": self._room,
            "band": [line for lines in share(bands, *self._room) for line in lines],
            "panes": {card: for_terminal(pane) for card, pane in panes.items() if pane},
            "commands": {
                name: (method.__doc__ or arrow.card.summary).strip().partition("\n")[0]
                for name, (arrow, method) in surface.commands(self.agent).items()
            },
        }
