"""Decode the events of OpenCode's bridge. Each names its `session`; one with a `parent` is a subagent's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Literal

from plugloom.adapters.base import Adapter, Json, Launch
from plugloom.adapters.common.channel import ChannelLink
from plugloom.model import events as ev
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.rules import Ruling
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Message, OwnHook, Unavailable

from .calls import NAMES, Calls
from .rules import OpenCodeRules

_RULES_SECONDS = 2
_ONLY_A_PERSON = ("skillShell", "sandboxEscalation", "configProtected")  # Kilo's marks on a request
_OUTCOMES: dict[str, ev.Ending] = {"answer": "done", "error": "failed", "interrupted": "stopped"}


@dataclass
class _Turn:
    """The CLI reports a step only after its tools, and the end of a turn without saying how it ended."""

    reason: Literal["answer", "error", "interrupted"] = "interrupted"
    said: str = ""
    announced: bool = False
    """The step under way has had its `Stepped`."""
    unreported: ev.Usage | None = None
    """The usage of such a step, which goes with the next one."""
    steps: set[str] = field(default_factory=set)


class OpenCodeLink(ChannelLink):
    rules: OpenCodeRules
    rules_type = OpenCodeRules
    output_limit = 50 * 1024

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self._calls = Calls(launch.cwd)
        self._plugins: list[str] = []
        self._created = ""
        self._turns: defaultdict[str, _Turn] = defaultdict(_Turn)
        self._dialogs: dict[str, str] = {}
        """The session of each open dialog or question."""

    def support(self, capability: Capability) -> Support:
        if capability in self.launch.notes.lacks:
            return super().support(capability)
        if capability is Capability.APPROVE and self.launch.notes.headless:
            note = f"`{self.adapter.name} run` takes this as `--auto`, which cannot expire or spare ask rules."
            return Support("partly" if capability in self.launch.wanted else "launch", note, lasting=True)
        if capability is Capability.REWRITE and self.agent.unattended:
            return LIVE
        return super().support(capability)

    async def rewrite_ruling(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> Ruling:
        if original.call.parts:
            return Ruling("unsure", "a patch cannot be rewritten")
        return await super().rewrite_ruling(original, rewritten)

    def own_hooks(self) -> Sequence[OwnHook]:
        """They run before the bridge, so they never see a rewrite."""
        return [OwnHook(None, plugin, plugin) for plugin in self._plugins]

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        if not (session := subagent or self.agent.session) or last <= 0:
            return []
        said = await self.request("messages", {"session": session, "limit": last + 1})
        return [message for one in said for message in self._calls.messages(one)][-last:]

    async def decode(self, event: Json, waiting: bool) -> Json | None:
        answer: Json | None = await super().decode(event, waiting)
        if self._dialogs:  # whatever else has moved meanwhile
            self.set_status("waiting")
        return answer

    async def on_hello(self, event: Json, waiting: bool) -> None:
        self._calls.servers = event["servers"]
        self._plugins = [plugin for plugin in event.get("plugins", ()) if plugin != self.launch.notes.bridge]

    async def on_created(self, event: Json, waiting: bool) -> None:
        if not event.get("parent"):
            self._created = event["session"]

    async def on_prompted(self, event: Json, waiting: bool) -> Json:
        session = event["session"]
        self._turns[session].reason = "interrupted"
        if subagent := _subagent(event):
            task = re.sub(r" \(@[^()]* subagent\)$", "", event.get("title") or "")
            await self.dispatch(ev.SubagentStarted(task, event["agent"], subagent=subagent), waiting=False)
            return {}
        if session != self.agent.session:
            new: Literal["clear", "startup"] = "clear" if self.agent.session else "startup"
            await self.dispatch(ev.Started(new if session == self._created else "resume", session), waiting=False)
        self.agent.planning = event["agent"] == "plan"
        typed = [part for part in event["parts"] if not part.get("synthetic") and "plugloom" not in _marks(part)]
        text = "\n".join(part["text"] for part in typed or event["parts"])
        return await self.prompt(ev.Prompted(text, by_person=bool(typed or not event["parts"])), waiting)

    async def on_said(self, event: Json, waiting: bool) -> None:
        self._turns[event["session"]].said = event["text"]

    async def on_stepped(self, event: Json, waiting: bool) -> None:
        message, turn = event["message"], self._turns.get(event["session"])
        if message.get("error") or message.get("summary") or turn is None or message["id"] in turn.steps:
            return
        turn.steps.add(message["id"])
        turn.reason = "interrupted" if message.get("finish") in (None, "tool-calls") else "answer"
        tokens, cache = message["tokens"], message["tokens"]["cache"]
        counts = (tokens["input"], tokens["output"] + tokens["reasoning"], cache["read"], cache["write"])
        turn.unreported = ev.Usage(*map(sum, zip(counts, astuple(turn.unreported or ev.Usage()), strict=True)))
        if message.get("cost") and (sub := self.agent.subagents.get(event["session"])):
            sub.cost = (sub.cost or 0) + message["cost"]
        await self._step(event, message["modelID"])
        turn.announced = False

    async def on_tool_called(self, event: Json, waiting: bool) -> Json:
        await self._step(event)
        call = self._calls.neutral(event["tool"], event["args"], event["callID"])
        # Only in dangerous mode can a rewrite apply, so only then are the rules worth a request.
        if waiting and self.agent.unattended:
            await self._ask_rules(event, call.id)
        called = ev.ToolCalled(call, "unknown", cwd=self.launch.cwd, subagent=_subagent(event))
        if workdir := call.args.get("workdir"):
            called = replace(called, cwd=self.launch.cwd / str(workdir))
        outcome = await self.dispatch(called, waiting=waiting)
        if not outcome.rewrite:
            return {"block": outcome.block}
        return {"args": NAMES.changes(call, outcome.rewrite), "approve": not self.launch.notes.headless}

    async def on_tool_finished(self, event: Json, waiting: bool) -> Json:
        call, facts = self._calls.neutral(event["tool"], event["args"], event["callID"]), event.get("metadata", {})
        failed = "error" in event or (call.tool == "Bash" and facts.get("exit") != 0)
        status: ev.ToolStatus = "error" if failed else "pending" if facts.get("background") else "success"
        text = event.get("error") or event.get("output") or ""
        subagent = _subagent(event)
        finished = ev.ToolFinished(call, status, text, facts, subagent=subagent)
        return {"text": (await self.dispatch(finished, waiting=waiting)).text}

    async def on_permission_asked(self, event: Json, waiting: bool) -> Json:
        named = ev.ToolCall("", id=(event.get("tool") or {}).get("callID", ""))
        past = self.agent.find_call(named.id)
        call = (
            past.called.call
            if past and past.called
            else self._calls.neutral(event["permission"], _marks(event), named.id)
        )
        waiting = waiting and not self.launch.notes.headless  # `run` has answered by itself
        if waiting:
            await self._ask_rules(event, call.id)
        ruled = waiting and self.rules.stands_against(call.id, event["permission"], event["patterns"])
        for_person = event["permission"] == "doom_loop" or any(_marks(event).get(mark) for mark in _ONLY_A_PERSON)
        asked = ev.PermissionAsked(call, ruled, for_person, subagent=_subagent(event))
        outcome = await self.dispatch(asked, waiting=waiting)
        if not outcome.approve and outcome.block is None:
            self._dialogs[event["id"]] = event["session"]
        return {"approve": outcome.approve, "block": outcome.block}

    async def on_question_asked(self, event: Json, waiting: bool) -> None:
        self._dialogs[event["id"]] = event["session"]

    async def on_permission_replied(self, event: Json, waiting: bool) -> None:
        self._dialogs.pop(event["requestID"], None)
        if event["session"] not in self._dialogs.values() and (sub := self.agent.subagents.get(event["session"])):
            sub.status = "running" if sub.status == "waiting" else sub.status
        if self.agent.status == "waiting":
            self.set_status("working")

    on_question_replied = on_question_rejected = on_permission_replied

    async def on_session_status(self, event: Json, waiting: bool) -> None:
        if event["status"]["type"] != "idle" and self.agent.status == "idle":
            self.set_status("working")  # compaction and `!` commands come with no prompt

    async def on_session_error(self, event: Json, waiting: bool) -> None:
        error, turn = event.get("error") or {}, self._turns.get(event["session"])
        if turn and error.get("name") != "MessageAbortedError":
            turn.reason, turn.said = "error", (error.get("data") or {}).get("message") or error.get("name", "")

    async def on_session_compacted(self, event: Json, waiting: bool) -> None:
        await self.dispatch(ev.Compacted(subagent=_subagent(event)), waiting=False)

    async def on_turn_ended(self, event: Json, waiting: bool) -> Json:
        """The CLI may say this twice, and says it after compaction too."""
        session, turn = event["session"], self._turns.pop(event["session"], None) or _Turn()
        self._dialogs = {dialog: owner for dialog, owner in self._dialogs.items() if owner != session}
        if (sub := self.agent.subagents.get(session)) and sub.ended is None:
            why = turn.said if turn.reason == "error" else ""
            await self.dispatch(ev.SubagentEnded(_OUTCOMES[turn.reason], why, subagent=session), waiting=False)
        elif session == self.agent.session and self.agent.in_turn:
            return {"block": (await self.dispatch(ev.TurnEnded(turn.reason, turn.said), waiting=waiting)).block}
        elif not self.agent.in_turn and all(sub.ended for sub in self.agent.subagents.values()):
            self.set_status("idle")
        return {}

    async def _step(self, event: Json, model: str = "") -> None:
        turn = self._turns[event["session"]]
        if not turn.announced:
            usage, turn.unreported, turn.announced = turn.unreported, None, True
            await self.dispatch(ev.Stepped(usage, model, subagent=_subagent(event)), waiting=False)

    async def _ask_rules(self, event: Json, call_id: str) -> None:
        try:
            self.rules.take(call_id, await self.request("rules", event["session"], _RULES_SECONDS))
        except (Unavailable, LookupError, TypeError):
            self.rules.take(call_id, None)
            self.board.warn(self.agent, f"{self.adapter.title} did not tell its rules, so nothing was approved.")


def _subagent(event: Json) -> str | None:
    return event["session"] if event.get("parent") else None


def _marks(item: Json) -> Json:
    return item.get("metadata") or {}
