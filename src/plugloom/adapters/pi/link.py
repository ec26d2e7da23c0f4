"""Decode the events of pi's bridge."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from plugloom.adapters.base import Json
from plugloom.adapters.common.channel import ChannelLink
from plugloom.adapters.common.tools import ToolNames
from plugloom.adapters.common.transcript import text_of
from plugloom.model import events as ev
from plugloom.model.capabilities import Capability, Support
from plugloom.model.rules import Ruling
from plugloom.runtime.link import Message, OwnHook

BRIDGE = Path(__file__).with_name("plugloom.js")
_NAMES = ToolNames(
    {"bash": "Bash", "read": "Read", "edit": "Edit", "write": "Write", "grep": "Grep", "find": "Glob", "ls": "LS"},
    {tool: {"path": "file_path"} for tool in ("read", "edit", "write")},
)
_SOURCES: dict[str, Literal["startup", "resume", "clear"]] = {"startup": "startup", "new": "clear"}
_ENDINGS: dict[str, Literal["answer", "error", "interrupted"]] = {"error": "error", "aborted": "interrupted"}
_ROLES: dict[str, Literal["user", "assistant", "tool"]] = {
    "user": "user",
    "assistant": "assistant",
    "toolResult": "tool",
}
_NEED_A_TERMINAL = (Capability.CONTINUE, Capability.DRAW, Capability.TOAST, Capability.FILL)


class PiLink(ChannelLink):
    output_limit = 50 * 1024
    _extensions: list[Json] | None = None
    """The person's, once the bridge has listed them."""
    _scripted: frozenset[str] = frozenset()
    """The ids of the calls under decision that another tool has made, such as a codemode script."""

    def support(self, capability: Capability) -> Support:
        if capability in _NEED_A_TERMINAL and (self.launch.notes.headless or not self.launch.terminal):
            return Support("no", "This needs pi's terminal interface.")
        if capability is Capability.REWRITE and self.heard and (doubt := self._doubt()):
            return Support("no", doubt)
        return super().support(capability)

    async def rewrite_ruling(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> Ruling:
        if original.call.id in self._scripted:
            return Ruling("unsure", "a script made this call, and may depend on the form of its result")
        if rewritten.tool == "Edit" and set(_NAMES.changes(original.call, rewritten.args)) - {"path"}:
            return Ruling("unsure", "the text of an edit cannot be rewritten")
        return await super().rewrite_ruling(original, rewritten)

    def own_hooks(self) -> Sequence[OwnHook]:
        guards = self._guards()
        paths = (extension["path"] for extension in self._extensions or ())
        return [OwnHook(ev.ToolCalled if path in guards else None, path, path, path in guards) for path in paths]

    async def draft(self) -> str:
        return str(await self.request("draft")) if self.agent.can(Capability.FILL) else ""

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        said = await self.request("messages", last) if subagent is None and last > 0 else []
        return [self._message(message) for message in said if message["role"] in _ROLES]

    async def on_hello(self, event: Json, waiting: bool) -> None:
        listed, bridge = event.get("extensions"), self.launch.notes.bridge
        self._extensions = listed and [one for one in listed if _is_the_persons(one["path"], bridge)]
        self.board.rewire(self.agent)
        self.refresh()

    async def on_started(self, event: Json, waiting: bool) -> None:
        self.agent.transcript = Path(event["transcript"]) if event.get("transcript") else None
        if event["reason"] != "reload":
            resumed = self.agent.transcript and self.agent.transcript.exists()
            source = "resume" if resumed else _SOURCES.get(event["reason"], "resume")
            await self.dispatch(ev.Started(source, event["session"]), waiting=False)

    async def on_prompted(self, event: Json, waiting: bool) -> Json:
        answer = await self.prompt(ev.Prompted(event["text"], event["source"] != "extension"), waiting)
        if event["idle"]:  # another extension may yet take the prompt, or pi refuse it
            self.set_status("idle")
        return answer

    async def on_working(self, event: Json, waiting: bool) -> None:
        self.set_status("working")

    async def on_stepped(self, event: Json, waiting: bool) -> None:
        if event["stopReason"] not in _ENDINGS:
            usage = ev.Usage(*(event["usage"][name] for name in ("input", "output", "cacheRead", "cacheWrite")))
            await self.dispatch(ev.Stepped(usage, event["model"]), waiting=False)

    async def on_tool_called(self, event: Json, waiting: bool) -> Json:
        call, doubt = self._call(event["toolName"], event["input"], event["toolCallId"]), bool(self._doubt())
        if event.get("parentToolCallId"):
            self._scripted |= {call.id}
        outcome = await self.dispatch(ev.ToolCalled(call, "unknown" if doubt else "allow", doubt), waiting=waiting)
        self._scripted -= {call.id}
        return {"block": outcome.block, "args": outcome.rewrite and _NAMES.changes(call, outcome.rewrite)}

    async def on_tool_finished(self, event: Json, waiting: bool) -> Json:
        call = self._call(event["toolName"], event["input"], event["toolCallId"])
        status: ev.ToolStatus = "error" if event["isError"] else "success"
        finished = ev.ToolFinished(call, status, text_of(event["content"]), event.get("details"))
        return {"text": (await self.dispatch(finished, waiting=waiting)).text}

    async def on_compacted(self, event: Json, waiting: bool) -> None:
        await self.dispatch(ev.Compacted(), waiting=False)

    async def on_turn_ended(self, event: Json, waiting: bool) -> Json:
        last = event.get("last") or {}
        reason = _ENDINGS.get(last.get("stopReason", "aborted"), "answer")
        said = last.get("errorMessage", "") if reason == "error" else text_of(last.get("content"))
        return {"block": (await self.dispatch(ev.TurnEnded(reason, said), waiting=waiting)).block}

    def _guards(self) -> list[str]:
        return [extension["path"] for extension in self._extensions or () if "tool_call" in extension["events"]]

    def _doubt(self) -> str:
        """pi has no permissions, but an extension of the person's may ask or refuse, and it runs after ours."""
        if self._extensions is None:
            return "This version of pi does not tell whether an extension of yours checks tool calls."
        if guards := self._guards():
            name = os.path.join(*Path(guards[0]).parts[-2:])
            return f"Your extension {name} checks tool calls, and would be shown the rewrite in place of the original."
        return ""

    def _call(self, tool: str, args: Json, id: str) -> ev.ToolCall:
        call = _NAMES.call(tool, args, id, self.launch.cwd)
        if tool == "edit" and isinstance(edits := args.get("edits"), list) and edits:
            first, *more = (_edit(edit) for edit in edits)
            return replace(call, args={**call.args, **first, "edits": more})
        return call

    def _message(self, message: Json) -> Message:
        blocks = message["content"] if isinstance(message["content"], list) else []
        calls = [self._call(one["name"], one["arguments"], one["id"]) for one in blocks if one["type"] == "toolCall"]
        return Message(_ROLES[message["role"]], text_of(message["content"]), tuple(calls))


def _is_the_persons(extension: str, bridge: str) -> bool:
    """Of pi's built-in extensions only the one for MCP handles `tool_call`, and only to wait for a server."""
    return not extension.startswith("builtin:") and os.path.realpath(extension) != os.path.realpath(bridge)


def _edit(edit: Any) -> Json:
    return {"old_string": edit.get("oldText"), "new_string": edit.get("newText")} if isinstance(edit, dict) else {}
