"""The events of pi's bridge."""

import os
from pathlib import Path
from typing import Literal

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.decoder import Decoder, Exchange
from plugloom.adapters.common.records import Json, TurnReason, text_of
from plugloom.adapters.common.tools import tool_status
from plugloom.model import events as ev

from .calls import tool_call

_SOURCES: dict[str, Literal["startup", "resume", "clear"]] = {"startup": "startup", "new": "clear"}
_ENDINGS: dict[str, TurnReason] = {"error": "error", "aborted": "interrupted"}


class PiDecoder(Decoder):
    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        self.extensions: list[Json] | None = None
        """The person's, once the bridge has listed them."""
        self.scripted: set[str] = set()
        """The ids of the calls under decision that another tool has made, such as a codemode script."""

    @property
    def guards(self) -> list[str]:
        """The person's extensions that check tool calls."""
        return [extension["path"] for extension in self.extensions or () if "tool_call" in extension["events"]]

    async def on_hello(self, exchange: Exchange) -> None:
        if (listed := exchange.payload.get("extensions")) is not None:
            self.extensions = [one for one in listed if self._is_the_persons(one["path"])]
        self.link.board.rewire(self.agent)

    async def on_started(self, exchange: Exchange) -> None:
        event = exchange.payload
        transcript = Path(event["transcript"]) if event.get("transcript") else None
        await self.report(ev.Noted(transcript=transcript, cwd=Path(event["cwd"])))
        if event["reason"] != "reload":
            source = "resume" if transcript and transcript.exists() else _SOURCES.get(event["reason"], "resume")
            await self.report(ev.Started(source, event["session"]))

    async def on_prompted(self, exchange: Exchange) -> None:
        event = exchange.payload
        await self.ask(exchange, ev.Prompted(event["text"], event["source"] != "extension"))
        if event["idle"]:  # another extension may yet take the prompt, or pi refuse it
            await self.report(ev.Noted(status="idle"))

    async def on_working(self, exchange: Exchange) -> None:
        await self.report(ev.Noted(status="working"))

    async def on_idle(self, exchange: Exchange) -> None:
        await self.report(ev.Noted(status="idle"))

    async def on_stepped(self, exchange: Exchange) -> None:
        event = exchange.payload
        if event["stopReason"] not in _ENDINGS:
            usage = ev.Usage(*(event["usage"][name] for name in ("input", "output", "cacheRead", "cacheWrite")))
            await self.report(ev.TokensUsed(usage, event["model"]))
            cost = (self.agent.cost or 0) + event["usage"].get("cost", {}).get("total", 0)
            await self.report(ev.Noted(cost=cost or None, context_limit=event.get("limit")))
            await self.report(ev.Stepped(model=event["model"]))

    async def on_tool_called(self, exchange: Exchange) -> None:
        """pi has no permissions, but an extension of the person's may ask or refuse, and it runs after ours."""
        call, guarded = self._call(exchange.payload), self.extensions is None or bool(self.guards)
        await self._ask_about(exchange, ev.ToolCalled(call, "unknown" if guarded else "allow", guarded))

    async def on_permission_asked(self, exchange: Exchange) -> None:
        """The bridge's own dialog, which only an `Ask` brings up."""
        call = self._call(exchange.payload)
        await self.report(ev.PermissionAsked(call, ruled=True, dialog=call.id))

    async def on_dialog_closed(self, exchange: Exchange) -> None:
        await self.report(ev.DialogClosed(dialog=exchange.payload["toolCallId"]))

    async def on_tool_finished(self, exchange: Exchange) -> None:
        event = exchange.payload
        status, text = tool_status(failed=event["isError"]), text_of(event["content"])
        await self._ask_about(exchange, ev.ToolFinished(self._call(event), status, text, event.get("details")))

    async def on_compacted(self, exchange: Exchange) -> None:
        await self.report(ev.Compacted())

    async def on_turn_ended(self, exchange: Exchange) -> None:
        last = exchange.payload.get("last") or {}
        reason = _ENDINGS.get(last.get("stopReason", "aborted"), "answer")
        said = last.get("errorMessage", "") if reason == "error" else text_of(last.get("content"))
        await self.ask(exchange, ev.TurnEnded(reason, said))

    async def _ask_about(self, exchange: Exchange, event: ev.ToolCalled | ev.ToolFinished) -> None:
        if exchange.payload.get("parentToolCallId"):
            self.scripted.add(event.call.id)
        await self.ask(exchange, event)
        self.scripted.discard(event.call.id)

    def _call(self, event: Json) -> ev.ToolCall:
        return tool_call(event["toolName"], event["input"], event["toolCallId"], self.agent.cwd)

    def _is_the_persons(self, extension: str) -> bool:
        """Of pi's built-in extensions only the one for MCP handles `tool_call`, and only to wait for a server."""
        is_ours = os.path.realpath(extension) == os.path.realpath(self.launch.notes.bridge)
        return not (is_ours or extension.startswith("builtin:"))
