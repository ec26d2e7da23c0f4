"""The events of OpenCode's bridge. Each names its `session`; one with a `parent` is a subagent's."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.bridge.link import BridgeLink
from plugloom.adapters.common.decoder import Decoder, Exchange
from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import Json, TurnReason, remember, work_ended
from plugloom.model import events as ev
from plugloom.runtime.link import Unavailable

from .calls import Calls, error_text, prompted, task_of, usage_of
from .rules import OpenCodeRules

_RULES_SECONDS = 2
_ONLY_A_PERSON = ("skillShell", "sandboxEscalation", "configProtected")  # Kilo's marks on a request


@dataclass
class _Turn:
    """The CLI reports a step only after its tools, and the end of a turn without saying how it ended."""

    reason: TurnReason = "interrupted"
    said: str = ""
    announced: bool = False
    """The step under way has had its `Stepped`."""
    steps: set[str] = field(default_factory=set)


class OpenCodeDecoder(Decoder):
    link: BridgeLink

    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        assert isinstance(link.rules, OpenCodeRules)
        self._rules = link.rules
        self.calls = Calls(self.agent.cwd)
        self.plugins: list[str] = []
        """The person's."""
        self._created = ""
        self._turns: defaultdict[str, _Turn] = defaultdict(_Turn)
        self.only_in_terminal: set[str] = set()
        """Among the open dialogs."""
        self._unjudged: dict[str, Exchange] = {}
        """By call, the dialogs that opened while no card could approve, so that their rules were not fetched."""

    async def decode(self, exchange: Exchange) -> None:
        if exchange.payload.get("parent"):
            exchange.subagent = exchange.payload["session"]
        await super().decode(exchange)

    async def is_ruled_after_all(self, call: ev.ToolCall) -> bool:
        """For a card that has been switched on since the call's dialog opened."""
        exchange = self._unjudged.get(call.id)
        return exchange is not None and await self._is_ruled(exchange, call.id)

    async def on_hello(self, exchange: Exchange) -> None:
        event = exchange.payload
        self.calls = Calls(Path(event["cwd"]), event["servers"])
        self.plugins = [plugin for plugin in event.get("plugins", ()) if plugin != self.launch.notes.bridge]
        await self.report(ev.Noted(cwd=self.calls.cwd))
        await self.take_open_dialogs(event.get("dialogs", []))

    async def on_created(self, exchange: Exchange) -> None:
        if not exchange.subagent:
            self._created = exchange.payload["session"]

    async def on_prompted(self, exchange: Exchange) -> None:
        event, session = exchange.payload, exchange.payload["session"]
        self._turns[session].reason = "interrupted"
        if exchange.subagent:
            await self.ask(exchange, ev.SubagentStarted(task_of(event.get("title") or ""), event["agent"]))
            return
        if session not in (self.agent.session, self._created):
            await self.report(ev.Started("resume", session))
        elif session != self.agent.session:
            await self.report(ev.Started("clear" if self.agent.session else "startup", session))
        await self.report(ev.Noted(planning=event["agent"] == "plan"))
        await self.ask(exchange, prompted(event["parts"]))

    async def on_said(self, exchange: Exchange) -> None:
        self._turns[exchange.payload["session"]].said = exchange.payload["text"]

    async def on_stepped(self, exchange: Exchange) -> None:
        message, turn = exchange.payload["message"], self._turns.get(exchange.payload["session"])
        if message.get("error") or message.get("summary") or turn is None or message["id"] in turn.steps:
            return
        turn.steps.add(message["id"])
        turn.reason = "interrupted" if message.get("finish") in (None, "tool-calls") else "answer"
        await self.report(ev.TokensUsed(usage_of(message), message["modelID"], subagent=exchange.subagent))
        await self._announce_step(exchange, message["modelID"])
        turn.announced = False
        if exchange.subagent is None:
            await self.note_context_limit(exchange.payload.get("limit", 0))
        if message.get("cost"):
            await self.report(ev.Noted(cost=(self.agent.cost or 0) + message["cost"]))
        if message.get("cost") and (subagent := self.agent.subagents.get(exchange.subagent or "")):
            await self.report(ev.Noted(cost=(subagent.cost or 0) + message["cost"], subagent=subagent.id))

    async def on_tool_called(self, exchange: Exchange) -> None:
        await self._announce_step(exchange)
        call = self._call(exchange.payload)
        cwd = self.calls.cwd / str(call.args.get("workdir") or "")
        if exchange.waiting and (self.agent.unattended or self.link.approves_by_flag()):  # only then do rules matter
            await self._fetch_rules(exchange, call.id)
        await self.ask(exchange, ev.ToolCalled(call, cwd=cwd))

    async def on_tool_finished(self, exchange: Exchange) -> None:
        await self.ask(exchange, self.calls.finished(self._call(exchange.payload), exchange.payload))

    async def on_permission_asked(self, exchange: Exchange) -> None:
        event, marks = exchange.payload, exchange.payload.get("metadata") or {}
        id = section(event, "tool").get("callID", "")
        if "begun" in event:
            call = self._call({**event["begun"], "callID": id})
        else:
            call = self.calls.neutral(event["permission"], {"patterns": event["patterns"], **marks}, id)
        if self.launch.notes.headless:  # `run` has answered by itself
            exchange.until = 0
        ruled = exchange.waiting and await self._is_ruled(exchange, id)
        self._unjudged.pop(id, None)  # a call can raise a second dialog
        if not exchange.waiting:
            remember(self._unjudged, id, exchange, most=100)
        if any(map(marks.get, _ONLY_A_PERSON)):
            self.only_in_terminal.add(event["id"])
        for_person = event["permission"] == "doom_loop" or event["id"] in self.only_in_terminal
        about = {"dialog": event["id"], "since": event.get("since", 0), "diff": marks.get("diff") or ""}
        await self.ask(exchange, ev.PermissionAsked(call, ruled, for_person, **about))

    async def on_question_asked(self, exchange: Exchange) -> None:
        event = exchange.payload
        questions = [one | {"multiSelect": one.get("multiple", False)} for one in event["questions"]]
        call = ev.ToolCall("AskUserQuestion", {"questions": questions}, section(event, "tool").get("callID", ""))
        await self.ask(exchange, ev.PermissionAsked(call, for_person=True, dialog=event["id"], since=event["since"]))

    async def on_permission_replied(self, exchange: Exchange) -> None:
        self.only_in_terminal.discard(exchange.payload["requestID"])
        await self.report(ev.DialogClosed(dialog=exchange.payload["requestID"], subagent=exchange.subagent))

    on_question_replied = on_question_rejected = on_permission_replied

    async def on_session_status(self, exchange: Exchange) -> None:
        """Compaction and `!` commands come with no prompt."""
        if exchange.payload["status"]["type"] != "idle" and self.agent.status == "idle":
            await self.report(ev.Noted(status="working"))

    async def on_session_error(self, exchange: Exchange) -> None:
        error, turn = exchange.payload.get("error") or {}, self._turns.get(exchange.payload["session"])
        if turn and error.get("name") != "MessageAbortedError":
            turn.reason, turn.said = "error", error_text(error)

    async def on_session_compacted(self, exchange: Exchange) -> None:
        await self.report(ev.Compacted(subagent=exchange.subagent))

    async def on_turn_ended(self, exchange: Exchange) -> None:
        """The CLI may say this twice, and says it after compaction too."""
        session = exchange.payload["session"]
        turn = self._turns.pop(session, None) or _Turn()
        if self.is_busy(session):
            why = turn.said if turn.reason == "error" else ""
            await self.report(work_ended(session, turn.reason, why))
        elif session == self.agent.session and self.agent.in_turn:
            await self.ask(exchange, ev.TurnEnded(turn.reason, turn.said))
        elif not any(map(self.is_busy, (None, *self.agent.subagents))):
            await self.report(ev.Noted(status="idle"))

    def _call(self, event: Json) -> ev.ToolCall:
        return self.calls.neutral(event["tool"], event["args"], event["callID"])

    async def _announce_step(self, exchange: Exchange, model: str = "") -> None:
        turn = self._turns[exchange.payload["session"]]
        if not turn.announced:
            turn.announced = True
            await self.report(ev.Stepped(model=model, subagent=exchange.subagent))

    async def _is_ruled(self, dialog: Exchange, call_id: str) -> bool:
        await self._fetch_rules(dialog, call_id)
        return self._rules.stands_against(call_id, dialog.payload["permission"], dialog.payload["patterns"])

    async def _fetch_rules(self, exchange: Exchange, call_id: str) -> None:
        try:
            told = await self.link.channel.perform("rules", exchange.payload["session"], _RULES_SECONDS)
            self._rules.take(call_id, told)
        except (Unavailable, LookupError, TypeError):
            self._rules.take(call_id, None)
            title = self.link.adapter.title
            self.link.board.warn(self.agent, f"{title} did not tell its rules, so nothing was approved.")
