"""How Claude Code's hooks put things. A CLI's own link overrides the places where it differs."""

from dataclasses import dataclass
from pathlib import Path

import orjson

from plugloom.adapters.base import Json
from plugloom.adapters.common.files import section
from plugloom.adapters.common.tools import ToolNames
from plugloom.adapters.common.transcript import text_of
from plugloom.model import events as ev
from plugloom.model.capabilities import Capability, Support
from plugloom.model.decide import Decision
from plugloom.model.rules import Ruling

from .following import FollowingLink


@dataclass
class Hook:
    """One run of a hook."""

    name: str
    """The CLI's name for the event."""
    payload: Json
    waiting: bool = True
    """False if the client has given up on an answer."""

    @property
    def subagent(self) -> str | None:
        return self.payload.get("agent_id") or None


class Dialect(FollowingLink):
    tools = ToolNames({})

    def translate(self, hook: Hook) -> Hook:
        """The hook with Claude Code's field names."""
        return hook

    def call(self, hook: Hook) -> ev.ToolCall:
        payload = hook.payload
        args, cwd = section(payload, "tool_input"), self.cwd(hook)
        return self.tools.call(payload["tool_name"], args, payload.get("tool_use_id", ""), cwd)

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        """With the CLI's verdict, as far as it can be worked out."""
        return ev.ToolCalled(call, "unknown", cwd=self.cwd(hook))

    def asked(self, call: ev.ToolCall, hook: Hook) -> ev.PermissionAsked:
        return ev.PermissionAsked(call)

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        if "error" in hook.payload:
            return ev.ToolFinished(call, "error", text_of(hook.payload["error"]))
        data = hook.payload.get("tool_response")
        return ev.ToolFinished(call, "success", text_of(data) or (orjson.dumps(data).decode() if data else ""), data)

    def encode(self, hook: Hook, event: ev.Event, outcome: Decision) -> Json:
        said: Json = {"additionalContext": outcome.text} if outcome.tells else {}
        if isinstance(event, ev.PermissionAsked) and (outcome.approve or outcome.block):
            said["decision"] = (
                {"behavior": "deny", "message": outcome.block} if outcome.block else {"behavior": "allow"}
            )
        elif isinstance(event, ev.ToolCalled) and outcome.block:
            said |= {"permissionDecision": "deny", "permissionDecisionReason": outcome.block}
        elif isinstance(event, ev.ToolCalled) and outcome.rewrite is not None:
            said |= {"permissionDecision": "allow", "updatedInput": self.rewritten(event.call, outcome.rewrite)}
        elif outcome.block:
            return {"decision": "block", "reason": outcome.block}
        return {"hookSpecificOutput": {"hookEventName": hook.name, **said}} if said else {}

    def reply(self, answer: Json, text: str) -> Json | bytes | None:
        """What the hook prints, given its answer and the text for the person."""
        return answer | {"systemMessage": text} if text else answer or None

    def task_of(self, hook: Hook) -> str:
        """The description of a subagent that has just started."""
        return ""

    def support(self, capability: Capability) -> Support:
        if capability is Capability.REWRITE and self.rules.watches_shell:
            return Support("no", "A hook of yours has a say on shell commands, and a rewrite could get past it.")
        return super().support(capability)

    async def rewrite_ruling(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> Ruling:
        if rewritten.command is None:
            return Ruling("unsure", f"{self.adapter.title} can have only its shell commands rewritten")
        return await super().rewrite_ruling(original, rewritten)

    def rewritten(self, call: ev.ToolCall, rewrite: Json) -> Json:
        """A tool's whole new input, under the CLI's names."""
        return {**section(call.raw, "args"), **self.tools.changes(call, rewrite)}

    def cwd(self, hook: Hook) -> Path:
        return Path(hook.payload.get("cwd") or self.agent.cwd)
