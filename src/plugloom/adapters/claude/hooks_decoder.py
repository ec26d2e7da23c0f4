"""Claude Code's settings hooks."""

import re
import time
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.common.base import AgentLink
from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.hooks.decoder import Hook, HookDecoder
from plugloom.adapters.common.records import Json, text_of
from plugloom.model import events as ev

from .calls import goes_on, tool_call
from .rules import ClaudeRules
from .transcript import ClaudeReader

_NOTIFICATION = re.compile(r"<task-id>(.*?)</task-id>.*?<status>(failed|killed)</status>", re.DOTALL)
WORKTREE = re.compile(r".*/\.claude/worktrees/[^/]+")


class HooksDecoder(HookDecoder[ClaudeReader]):
    reader = ClaudeReader
    learns = (ev.TokensUsed, ev.SubagentEnded, ev.TurnEnded)
    reports_batches = True
    longest_pause = 2

    def __init__(self, link: AgentLink) -> None:
        super().__init__(link)
        assert isinstance(link.rules, ClaudeRules)
        self._rules = link.rules
        self._described: set[str] = set()
        """The subagents whose description is Claude's own, and no guess."""
        self._last_hook = 0.0

    def translate(self, hook: Hook) -> None:
        self._last_hook = time.time()

    def call(self, hook: Hook) -> ev.ToolCall:
        payload = hook.payload
        return tool_call(payload["tool_name"], dict(section(payload, "tool_input")), payload.get("tool_use_id", ""))

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        cwd, mode = self.cwd(hook), hook.payload.get("permission_mode", "")
        return ev.ToolCalled(call, *self._rules.verdict(call, cwd, self.folder(hook), mode), cwd=cwd)

    def asked(self, call: ev.ToolCall, hook: Hook) -> ev.PermissionAsked:
        """The payload does not say who asks, but Claude suggests no rule to save when a rule or a hook does."""
        has_hooks = any(own.event is ev.ToolCalled for own in self._rules.own_hooks())
        by_a_hook = has_hooks and "permission_suggestions" not in hook.payload
        rewritten = self.call(hook).command != call.command  # each rewrite comes with an allow
        return ev.PermissionAsked(call, ruled=by_a_hook, despite_allow=rewritten, planning=bool(self.planning(hook)))

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        event = super().finished(call, hook)
        if not (data := section(event.data)):
            return event
        if "stdout" in data:
            text = "\n".join(filter(None, [data["stdout"], data.get("stderr")]))
        else:
            text = text_of(section(data, "file").get("content") or data.get("content")) or event.text
        return replace(event, text=text, status="pending" if goes_on(call, data) else event.status)

    def folder(self, hook: Hook) -> Path:
        """A hook's `cwd` follows the shell, so after the start it counts only if it is in one of Claude's worktrees."""
        if worktree := WORKTREE.match(str(self.cwd(hook))):
            return Path(worktree[0])
        if hook.name == "SessionStart" and hook.payload.get("source") == "startup":
            return self.cwd(hook)
        if WORKTREE.match(str(self.agent.cwd)):
            return self.launch.cwd
        return self.agent.cwd

    def task_of(self, hook: Hook) -> str:
        """It is in a file that Claude may write only just after. Until then, a lone open call gives a guess."""
        starting = [one.call for one in self.calls.of(None) if one.call.tool in ("Agent", "Task")]
        guess = str(starting[0].args.get("description", "")) if len(starting) == 1 else ""
        return self._description_on_file(hook.subagent or "") or guess

    def compaction_is_over(self) -> bool:
        return self._reported_status()[0] != "busy"

    def transcript_of(self, subagent: str) -> Path | None:
        main = self.agent.transcript
        return main and main.with_suffix("") / f"subagents/agent-{subagent}.jsonl"

    async def on_session_start(self, hook: Hook) -> None:
        if hook.payload.get("source") == "compact":  # a PostCompact hook would print a line each time
            await self.ask(hook, ev.Compacted())
        else:
            await super().on_session_start(hook)

    async def on_user_prompt_submit(self, hook: Hook) -> None:
        prompt = hook.payload.get("prompt", "")
        if not prompt.lstrip().startswith("<task-notification>"):
            await super().on_user_prompt_submit(hook)
            return
        for task, status in _NOTIFICATION.findall(prompt[:2000]):
            await self.end_subagent(task, "failed" if status == "failed" else "stopped")
        await self.ask(hook, ev.Prompted(prompt, by_person=False))

    async def on_post_tool_use(self, hook: Hook) -> None:
        if hook.payload["tool_name"] == "TaskStop":
            await self.end_subagent(str(section(hook.payload, "tool_response").get("task_id")), "stopped")
        await self._describe_subagents()
        await super().on_post_tool_use(hook)

    async def report(self, event: ev.Event) -> None:
        if isinstance(event, ev.SubagentEnded):
            await self._describe_subagents()
        await super().report(event)

    async def learn(self, event: ev.Event) -> None:
        if not (isinstance(event, ev.TurnEnded) and event.reason == "error"):  # `StopFailure` says more
            await super().learn(event)

    async def look(self) -> None:
        await super().look()
        await self._describe_subagents()
        status, since = self._reported_status()
        if status == "busy":  # no hook follows a Yes
            await self.dialogs_closed()
            if since > self._last_hook:  # a PreCompact hook would print a line each time
                await self.begin_compaction()
        elif status == "idle" and since > self.transcripts.turn_began:  # nor an Esc before the model's first word
            await self.end_turn("interrupted")

    async def take_status(self, given: Json) -> None:
        if given.get("session_id") != self.agent.session:
            return
        await self.note_context_limit(section(given, "context_window").get("context_window_size"))
        cost = section(given, "cost").get("total_cost_usd")
        if cost and cost != self.agent.cost and not self.launch.route:  # Claude knows no price for another server
            await self.report(ev.Noted(cost=cost))

    async def _describe_subagents(self) -> None:
        for name in self.agent.subagents.keys() - self._described:
            if description := self._description_on_file(name):
                self._described.add(name)
                await self.report(ev.Noted(description=description, subagent=name))

    def _description_on_file(self, subagent: str) -> str:
        if transcript := self.transcripts.followed.get(subagent):
            return str(Files().json(transcript.path.with_suffix(".meta.json")).get("description") or "")
        return ""

    def _reported_status(self) -> tuple[object, float]:
        """What Claude says of itself, and since when."""
        sessions = map(Files().json, Files().glob(self._rules.config / "sessions", "*.json"))
        own = next((one for one in sessions if one.get("sessionId") == self.agent.session), {})
        return own.get("status"), (own.get("statusUpdatedAt") or own.get("updatedAt") or 0) / 1000
