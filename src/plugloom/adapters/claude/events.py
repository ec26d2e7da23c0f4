"""The mod's events, decoded into ours, and what the mod is to do about the outcome."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from plugloom.adapters.base import Json
from plugloom.model.events import (
    Compacted,
    Ending,
    PermissionAsked,
    Prompted,
    Started,
    Status,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    ToolCall,
    ToolCalled,
    ToolFinished,
    ToolStatus,
    TurnEnded,
    Usage,
    Verdict,
)

if TYPE_CHECKING:
    from .link import ModLink

_STATUS: dict[str, Status] = {"busy": "working", "waiting": "waiting", "idle": "idle"}
_ENDINGS: dict[str, Ending] = {"answer": "done", "aborted": "stopped"}
_THE_PERSON = ("composer", "bridge", "sdk")
_EXPLICIT = ("rule", "hook", "setting", "plugin")


class Decoder:
    """One method an event of the mod, with `_` for the dot."""

    def __init__(self, link: "ModLink") -> None:
        self._link, self._agent = link, link.agent
        self.status: Status | None = None
        """As Claude last reported it, which beats what core works out."""
        self._steps: dict[str | None, str] = {}
        """The model of each request that is under way and not yet counted, by subagent."""
        self._failures: dict[str | None, str] = {}
        self._unended: int | None = None
        """A turn after which Claude has said that it is idle, which it may do before it says how the turn ended."""
        self.handlers = {name.replace("_", "."): getattr(self, name) for name in vars(Decoder) if name[0] != "_"}

    async def hello(self, e: Json, waiting: bool) -> None:
        info = e["info"]
        self._agent.transcript = Path(info["transcriptPath"]) if info.get("transcriptPath") else None
        self.status = _STATUS.get(info.get("state", {}).get("status", "idle"))
        self._link.note_data_rules(info)
        if e["session"] != self._agent.session or not self._link.launch.notes.greeted:
            self._link.launch.notes.greeted = True
            await self._link.dispatch(Started("resume" if e["turns"] else "startup", e["session"]), waiting=False)

    async def session_begin(self, e: Json, waiting: bool) -> None:
        self._agent.transcript = Path(e["transcript_path"]) if e.get("transcript_path") else None
        if e["session_id"] != self._agent.session:
            await self._link.dispatch(
                Started("clear" if e["source"] == "clear" else "resume", e["session_id"]), waiting=False
            )

    async def session_state(self, e: Json, waiting: bool) -> None:
        self.status = _STATUS.get(e["status"])
        if self.status == "idle" and self._agent.in_turn:
            self._agent.in_turn, self._unended = False, self._agent.turn
        if self.status != "waiting":
            for sub in self._agent.subagents.values():
                sub.status = "running" if sub.status == "waiting" else sub.status

    async def compact(self, e: Json, waiting: bool) -> None:
        if self._is_ours(e.get("agentId")):
            await self._link.dispatch(Compacted(subagent=e.get("agentId")), waiting=False)

    async def prompt_submit(self, e: Json, waiting: bool) -> Json:
        origin = e.get("origin", {}).get("kind")
        by_person = origin in _THE_PERSON and not e.get("isMeta")
        waiting &= origin != "task-notification"  # it is raised twice, so text given to it may be lost or doubled
        outcome = await self._link.dispatch(Prompted(e["text"], by_person), waiting=waiting)
        return {"context": outcome.text, "drop": outcome.block}

    async def turn_start(self, e: Json, waiting: bool) -> None:
        known = self._agent.subagents.get(e.get("agentId", ""))
        if known and known.ended is not None:  # it was sent another message
            await self._link.dispatch(SubagentStarted(subagent=known.id), waiting=False)

    async def step_start(self, e: Json, waiting: bool) -> None:
        self._steps[e.get("agentId")] = e.get("model", "")

    async def step_end(self, e: Json, waiting: bool) -> None:
        subagent, usage = e.get("agentId"), usage_of(e.get("usage"))
        if subagent in self._steps:
            await self._count_step(subagent, usage)
        elif usage and (sub := self._agent.subagents.get(subagent or "")):
            sub.tokens = (sub.tokens or 0) + usage.total

    async def stop(self, e: Json, waiting: bool) -> Json:
        return {"block": (await self._link.dispatch(TurnEnded("answer", e.get("answer") or ""), waiting=waiting)).block}

    async def failure(self, e: Json, waiting: bool) -> None:
        if self._is_ours(e.get("agentId")):
            self._failures[e.get("agentId")] = e.get("text") or ""

    async def turn_complete(self, e: Json, waiting: bool) -> None:
        name, reason = e.get("agentId"), e["reason"]
        failure = self._failures.pop(name, "")
        self._steps.pop(name, None)
        if name is None and (self._agent.in_turn or self._unended == self._agent.turn):
            self._unended = None
            # An answer has been through `stop`. One that has not is a turn that ended at a refused dialog.
            how: Any = "interrupted" if reason in ("answer", "aborted") else "error"
            await self._link.dispatch(TurnEnded(how, failure if how == "error" else e["answer"]), waiting=False)
        elif name is not None and (sub := self._agent.subagents.get(name)) and sub.ended is None:
            listed = e.get("listed") or {}
            cost = listed.get("cost") or {}
            sub.cost = None if cost.get("hasUnknownPrice") else cost.get("usd")
            sub.description = sub.description or listed.get("description", "")
            ending = _ENDINGS.get(reason, "failed")
            await self._link.dispatch(
                SubagentEnded(ending, failure * (ending == "failed"), subagent=name), waiting=False
            )

    async def agent_spawn(self, e: Json, waiting: bool) -> None:
        known = self._agent.subagents.get(e.get("agentId", ""))
        if known and known.ended is not None:  # a quick one can end before its spawn is reported
            known.description, known.kind = e["description"], e["kind"]
        elif e.get("agentId"):
            await self._link.dispatch(
                SubagentStarted(e["description"], e["kind"], subagent=e["agentId"]), waiting=False
            )

    async def tool_call(self, e: Json, waiting: bool) -> Json | None:
        subagent = e.get("agentId")
        if subagent in self._steps:  # tools start while the answer still streams
            await self._count_step(subagent, None)
        if not self._is_ours(subagent):
            return None
        call, verdict, mode = ToolCall(e["tool"], e["input"], e["id"]), e.get("verdict"), e.get("mode")
        self._agent.planning = mode == "plan"
        decision: Verdict = verdict["decision"] if verdict else "unknown"
        if decision == "ask" and mode in ("auto", "dontAsk"):
            decision = "unknown"  # the mode decides in the person's place, and may refuse
        ruled = any(map(e["verdict"].get, _EXPLICIT)) if decision == "ask" else decision == "unknown"
        event = ToolCalled(call, decision, ruled, Path(e["cwd"]) if e.get("cwd") else None, subagent=subagent)
        outcome = await self._link.dispatch(event, waiting=waiting)
        if outcome.rewrite is None:
            return {"deny": outcome.block}
        changes = {name: value for name, value in outcome.rewrite.items() if call.args.get(name) != value}
        return {"changes": changes or None}

    async def tool_result(self, e: Json, waiting: bool) -> Json | None:
        subagent, result, denial = e.get("agentId"), e.get("result"), e.get("deny")
        if not self._is_ours(subagent):
            return None
        status: ToolStatus = "error" if denial or e.get("isError") else "pending" if _goes_on(result) else "success"
        call = ToolCall(e["tool"], e["input"], e["id"])
        event = ToolFinished(call, status, e.get("text") or denial or "", result, subagent=subagent)
        return {"context": (await self._link.dispatch(event, waiting=waiting and not denial)).text}

    async def permission(self, e: Json, waiting: bool) -> Json | None:
        if not self._is_ours(e.get("agent_id")):
            return None
        checks = e["checks"]
        ruled = not checks or any(not one["checked"] or any(map(one["checked"].get, _EXPLICIT)) for one in checks)
        self._agent.planning = e.get("permission_mode") == "plan"
        call = ToolCall(e["tool_name"], e["tool_input"], checks[0]["id"] if len(checks) == 1 else "")
        outcome = await self._link.dispatch(PermissionAsked(call, ruled, subagent=e.get("agent_id")), waiting=waiting)
        self._agent.planning = False  # the mode is told with this event only, and may change at any time
        if outcome.block is not None:
            return {"decision": {"behavior": "deny", "message": outcome.block}}
        return {"decision": {"behavior": "allow"}} if outcome.approve else None

    def _is_ours(self, subagent: str | None) -> bool:
        """A fork's attempts at tools, and compaction, come with ids of their own, and never make a step."""
        return subagent is None or subagent in self._agent.subagents

    async def _count_step(self, subagent: str | None, usage: Usage | None) -> None:
        await self._link.dispatch(Stepped(usage, self._steps.pop(subagent), subagent=subagent), waiting=False)


def usage_of(usage: Json | None) -> Usage | None:
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return Usage(*(usage.get(name) or 0 for name in names)) if usage else None


def _goes_on(result: object) -> bool:
    return isinstance(result, dict) and bool(result.get("backgroundTaskId") or result.get("status") == "async_launched")
