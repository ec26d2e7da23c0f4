"""The events of Claude Code's mod."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.decoder import Decoder, Exchange
from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import Json
from plugloom.adapters.common.tools import tool_status
from plugloom.model import events as ev
from plugloom.runtime import pipeline

from .calls import goes_on, tool_call, usage_of

_Status = Literal["working", "waiting", "idle"]

_STATUS: dict[str, _Status] = {"busy": "working", "waiting": "waiting", "idle": "idle"}
_ENDINGS: dict[str, ev.Ending] = {"answer": "done", "aborted": "stopped"}
_THE_PERSON = ("composer", "bridge", "sdk")
EXPLICIT = ("rule", "hook", "setting", "plugin")
"""The fields of a verdict that name something of the person's as its cause."""


class ModDecoder(Decoder):
    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        self._status: _Status | None = None
        """As Claude last reported it, which beats what follows from the other events."""
        self._steps: dict[str | None, str] = {}
        """The model of each request that is under way and has had no `Stepped`, by subagent."""
        self._failures: dict[str | None, str] = {}
        self._unended: int | None = None
        """A turn after which Claude has said that it is idle, which it may do before it says how the turn ended."""

    async def decode(self, exchange: Exchange) -> None:
        exchange.subagent = exchange.payload.get("agentId")
        await super().decode(exchange)
        if self._status not in (None, self.agent.status) and exchange.name != "permission_asked":
            await self.report(ev.Noted(status=self._status))

    async def note_data_rules(self, info: Json) -> None:
        rules = ", ".join(info.get("dataRules") or ())
        private = f"Claude Code says that this session is under data rules ({rules})." if rules else ""
        if private != (self.agent.private or ""):
            await self.report(ev.Noted(private=private))

    async def note_usage(self, usage: Json) -> None:
        limit = section(usage, "context").get("window")
        await self.report(ev.Noted(cost=self._dollars(usage), context_limit=limit))

    async def on_hello(self, exchange: Exchange) -> None:
        event, info = exchange.payload, exchange.payload["info"]
        self._status = _STATUS.get(section(info, "state").get("status", "idle"))
        await self.report(ev.Noted(transcript=_path(info.get("transcriptPath")), cwd=_path(event.get("cwd"))))
        await self.note_data_rules(info)
        if event["session"] != self.agent.session or not self.launch.notes.greeted:
            self.launch.notes.greeted = True
            await self.report(ev.Started("resume" if event["turns"] else "startup", event["session"]))
        await self.take_open_dialogs(event.get("dialogs", []))

    async def on_started(self, exchange: Exchange) -> None:
        event = exchange.payload
        await self.report(ev.Noted(transcript=_path(event.get("transcript_path"))))
        if event["session_id"] != self.agent.session:
            await self.report(ev.Started("clear" if event["source"] == "clear" else "resume", event["session_id"]))

    async def on_bye(self, exchange: Exchange) -> None:
        """The mod waits for this before Claude exits, so that no earlier event is lost."""

    async def on_moved(self, exchange: Exchange) -> None:
        event = exchange.payload
        await self.report(ev.Noted(cwd=Path(event["cwd"]), transcript=_path(event.get("transcript"))))

    async def on_status(self, exchange: Exchange) -> None:
        self._status = _STATUS.get(exchange.payload["status"])
        if self._status == "idle" and self.agent.in_turn:
            self._unended = self.agent.turn
            await self.report(ev.Noted(in_turn=False))
        if self._status != "waiting":
            await self.dialogs_closed()

    async def on_measured(self, exchange: Exchange) -> None:
        await self.note_usage(exchange.payload)

    async def on_compacted(self, exchange: Exchange) -> None:
        if self._is_ours(exchange):
            await self.ask(exchange, ev.Compacted())

    async def on_prompted(self, exchange: Exchange) -> None:
        event, origin = exchange.payload, section(exchange.payload, "origin").get("kind")
        if origin == "task-notification":  # it is raised twice, so text given to it may be lost or doubled
            exchange.until = 0
        is_said = origin == "plugin" and section(event, "origin").get("name") == "plugloom"
        by_person = is_said or (origin in _THE_PERSON and not event.get("isMeta"))
        await self.ask(exchange, ev.Prompted(event["text"], by_person))

    async def on_step_began(self, exchange: Exchange) -> None:
        self._steps[exchange.subagent] = exchange.payload.get("model", "")

    async def on_step_ended(self, exchange: Exchange) -> None:
        if usage := usage_of(exchange.payload.get("usage")):
            await self.report(ev.TokensUsed(usage, exchange.payload.get("model", ""), subagent=exchange.subagent))
        await self._announce_step(exchange.subagent)

    async def on_tool_called(self, exchange: Exchange) -> None:
        await self._announce_step(exchange.subagent)  # tools start while the answer still streams
        if not self._is_ours(exchange):
            return
        event = exchange.payload
        await self._note_mode(event.get("mode"))
        await self.ask(exchange, ev.ToolCalled(_call(event), *_verdict(event), _path(event.get("cwd"))))

    async def on_permission_asked(self, exchange: Exchange) -> None:
        if not self._is_ours(exchange):
            return
        event, checks = exchange.payload, exchange.payload["checks"]
        ruled = not checks or any(not one["checked"] or _is_explicit(one["checked"]) for one in checks)
        call = tool_call(event["tool_name"], event["tool_input"], checks[0]["id"] if len(checks) == 1 else "")
        await self._note_mode(event.get("permission_mode"))
        dialog = event.get("dialog", "")
        await self.ask(exchange, ev.PermissionAsked(call, ruled, dialog=dialog, since=event.get("since", 0)))

    async def on_dialog_closed(self, exchange: Exchange) -> None:
        dialog = exchange.payload["dialog"]
        if self.agent.dialogs.named(dialog) and len(self.agent.dialogs) == 1:
            self._status = None  # until Claude's next word on it
        await self.report(ev.DialogClosed(dialog=dialog, subagent=exchange.subagent))

    async def on_tool_finished(self, exchange: Exchange) -> None:
        if not self._is_ours(exchange):
            return
        event, call = exchange.payload, _call(exchange.payload)
        result, denial = event.get("result"), event.get("deny")
        if denial:  # a refusal has no place for text
            exchange.until = 0
        status = tool_status(failed=denial or event.get("isError"), pending=goes_on(call, result))
        await self.ask(exchange, ev.ToolFinished(call, status, event.get("text") or denial or "", result))

    async def on_file_attached(self, exchange: Exchange) -> None:
        read = ev.ToolFinished(ev.ToolCall("Read"), text=exchange.payload["text"], subagent=exchange.subagent)
        decision = await pipeline.handle_attachment(self.link.board, self.agent, read)
        exchange.reply, _ = self.link.encoder.encode(read, decision)

    async def on_subagent_started(self, exchange: Exchange) -> None:
        await self.ask(exchange, ev.SubagentStarted(exchange.payload.get("description", ""), exchange.payload["kind"]))

    async def on_subagent_described(self, exchange: Exchange) -> None:
        if exchange.subagent:
            await self.report(ev.Noted(description=exchange.payload["description"], subagent=exchange.subagent))

    async def on_turn_began(self, exchange: Exchange) -> None:
        """A subagent that had ended may be sent another message."""
        if exchange.subagent in self.agent.subagents and not self.is_busy(exchange.subagent):
            await self.report(ev.SubagentStarted(subagent=exchange.subagent))

    async def on_turn_ended(self, exchange: Exchange) -> None:
        await self.ask(exchange, ev.TurnEnded("answer", exchange.payload.get("answer") or ""))

    async def on_failed(self, exchange: Exchange) -> None:
        if self._is_ours(exchange):
            self._failures[exchange.subagent] = exchange.payload.get("text") or ""

    async def on_turn_over(self, exchange: Exchange) -> None:
        """Claude says this of every turn, a subagent's too, however it ended."""
        event, name = exchange.payload, exchange.subagent
        failure = self._failures.pop(name, "")
        self._steps.pop(name, None)
        if name is not None:
            await self._end_subagent(name, event, failure)
        elif self.agent.in_turn or self._unended == self.agent.turn:
            self._unended = None
            # An answer has been through `turn_ended`. One that has not is a turn that ended at a refused dialog.
            if event["reason"] in ("answer", "aborted"):
                await self.report(ev.TurnEnded("interrupted", event["answer"]))
            else:
                await self.report(ev.TurnEnded("error", failure))

    async def _end_subagent(self, name: str, event: Json, failure: str) -> None:
        if not self.is_busy(name):
            return
        listed = section(event, "listed")
        description = self.agent.subagents[name].description or listed.get("description")
        await self.report(ev.Noted(description=description, cost=self._dollars(listed), subagent=name))
        ending = _ENDINGS.get(event["reason"], "failed")
        await self.report(ev.SubagentEnded(ending, failure if ending == "failed" else "", subagent=name))

    async def _announce_step(self, subagent: str | None) -> None:
        if subagent in self._steps:
            await self.report(ev.Stepped(model=self._steps.pop(subagent), subagent=subagent))

    async def _note_mode(self, mode: object) -> None:
        if (mode == "plan") != self.agent.planning:
            await self.report(ev.Noted(planning=mode == "plan"))

    def _dollars(self, usage: Mapping[str, object]) -> float | None:
        """Claude makes a price up for a model that it does not know, and knows none for the person's own server."""
        cost = section(usage, "cost")
        if self.launch.route or cost.get("hasUnknownPrice"):
            return None
        return cost.get("usd")

    def _is_ours(self, exchange: Exchange) -> bool:
        """A fork's attempts at tools, and compaction, come with ids of their own, and never make a step."""
        return exchange.subagent is None or exchange.subagent in self.agent.subagents


def _call(event: Json) -> ev.ToolCall:
    return tool_call(event["tool"], event["input"], event["id"])


def _verdict(event: Json) -> tuple[ev.Verdict, bool]:
    """What Claude would do with a call, and whether something of the person's may have a say."""
    verdict = event.get("verdict")
    if not verdict:
        return "unknown", True
    if verdict["decision"] != "ask":
        return verdict["decision"], False
    if event.get("mode") in ("auto", "dontAsk"):  # the mode decides in the person's place, and may refuse
        return "unknown", True
    return "ask", _is_explicit(verdict)


def _is_explicit(verdict: Json) -> bool:
    return any(map(verdict.get, EXPLICIT))


def _path(path: str | None) -> Path | None:
    return Path(path) if path else None
