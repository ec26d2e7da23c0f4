"""Droid's hooks. A subagent is a session of its own, and only the transcript tells of a call that failed."""

from dataclasses import replace
from pathlib import Path

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.hooks.decoder import Hook, HookDecoder
from plugloom.adapters.common.tools import tool_status
from plugloom.model import events as ev

from .transcript import TOOLS, DroidReader, tokens_so_far


class DroidDecoder(HookDecoder[DroidReader]):
    tools, reader = TOOLS, DroidReader
    learns = (ev.ToolFinished,)

    def __init__(self, link: AgentLink) -> None:
        self._counted: dict[Path, list[int]] = {}
        """The tokens that have been reported, by transcript."""
        super().__init__(link)

    def translate(self, hook: Hook) -> None:
        payload, session = hook.payload, hook.payload.get("session_id", "")
        in_a_command = any(begun.call.command for begun in self.calls.of(None))
        nested = in_a_command and hook.name == "SessionStart" and session != self.agent.session
        if nested or payload.get("calling_session_id") or session in self.agent.subagents:
            payload["agent_id"] = session
        if (path := Path(payload["transcript_path"])) not in self._counted:
            self._counted[path] = tokens_so_far(path)

    def planning(self, hook: Hook) -> bool:
        return hook.payload.get("permission_mode") == "spec"

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        status = tool_status(pending=call.args.get("run_in_background"))
        return replace(super().finished(call, hook), status=status)

    def transcript_of(self, subagent: str) -> Path | None:
        return self.agent.transcript and self.agent.transcript.with_stem(subagent)

    def subagent_started(self, hook: Hook) -> ev.SubagentStarted:
        tasks = [begun.call.args for begun in self.calls.of(None) if begun.call.tool == "Agent"]
        taken = [one.description for name, one in self.agent.subagents.items() if self.is_busy(name)]
        task = next((task for task in tasks if task.get("description") not in taken), {})
        return ev.SubagentStarted(task.get("description", ""), task.get("subagent_type", ""), subagent=hook.subagent)

    async def on_session_start(self, hook: Hook) -> None:
        if hook.subagent is None:
            await super().on_session_start(hook)
        elif not self.is_busy(hook.subagent):  # it fires twice
            await self.on_subagent_start(hook)

    async def on_user_prompt_submit(self, hook: Hook) -> None:
        if str(hook.payload.get("message_id")).startswith("task-completion:"):
            await self.ask(hook, ev.Prompted(hook.payload["prompt"], False))
        else:
            await super().on_user_prompt_submit(hook)

    async def on_notification(self, hook: Hook) -> None:
        kind = hook.payload.get("notification_type")
        if kind == "permission_prompt" and (begun := self.calls.of(hook.subagent)):
            await self.report(ev.PermissionAsked(begun[-1].call, subagent=hook.subagent))
        elif kind == "idle_prompt" and hook.subagent:
            await self.end_subagent(hook.subagent, "stopped")
        elif kind == "idle_prompt":
            await self.end_turn("interrupted")

    async def on_stop(self, hook: Hook) -> None:
        """It fires for a subagent too, and after an API error, whose text is saved as the person's."""
        last = self.transcripts.reader(hook.subagent).messages.get(hook.payload.get("message_id", ""))
        hook.payload["last_assistant_message"] = last.text if last else ""
        if last and last.role == "user":
            await self.on_stop_failure(hook)
        elif hook.subagent:
            await self.on_subagent_stop(hook)
        else:
            await super().on_stop(hook)

    async def catch_up(self, writer: str | None, *, at_work: bool = False) -> None:
        await super().catch_up(writer, at_work=at_work)
        if writer in self.transcripts.followed:
            await self._count_tokens(self.transcripts.followed[writer].path, writer)

    async def learn(self, event: ev.Event) -> None:
        """A call that a plugin blocked is no longer open, and has been accounted for."""
        if isinstance(event, ev.ToolFinished) and (begun := self.calls.find(event.call, event.subagent)):
            self.end_call(begun)
            await self.report(replace(event, call=begun.call))

    async def _count_tokens(self, transcript: Path, subagent: str | None) -> None:
        now = tokens_so_far(transcript)
        before = self._counted.setdefault(transcript, now)
        if sum(now) > sum(before):
            self._counted[transcript] = now
            usage = ev.Usage(*(count - earlier for count, earlier in zip(now, before, strict=True)))
            await self.report(ev.TokensUsed(usage, self.agent.model, subagent=subagent))
