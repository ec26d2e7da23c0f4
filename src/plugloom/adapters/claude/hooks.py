"""Claude Code on settings hooks: the fallback where hooks run but the mod cannot."""

import re
import time
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.base import Adapter, Command, Json, Launch
from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.hooks import HOST_AWAY, Hook, HookLink, hook_table, install_client, status_command
from plugloom.adapters.common.transcript import text_of
from plugloom.model import events as ev
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.rules import Ruling
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .arguments import GRAMMAR
from .rules import ClaudeRules
from .settings import SettingsReader
from .transcript import ClaudeTranscript

_SPEAKING = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
_EVENTS = (
    *_SPEAKING,
    *("SessionStart", "PermissionRequest", "PostToolUseFailure", "PostToolBatch"),
    *("SubagentStart", "SubagentStop", "StopFailure"),
)
_NOTIFICATION = re.compile(r"<task-id>(.*?)</task-id>.*?<status>(failed|killed)</status>", re.DOTALL)
_WORKTREE = re.compile(r".*/\.claude/worktrees/[^/]+")

_ON_HOOKS = "This Claude Code runs on hooks, as it cannot run the mod"
SUPPORTS = {
    **dict.fromkeys((Capability.EVENTS, Capability.TELL, Capability.BLOCK, Capability.CONTINUE), LIVE),
    **dict.fromkeys((Capability.REWRITE, Capability.APPROVE, Capability.SUBAGENTS, Capability.MESSAGES), LIVE),
    Capability.TOAST: LIVE,
    Capability.DRAW: Support("partly", f"{_ON_HOOKS}: bands show as text, and panes only on the canvas."),
    Capability.SYSTEM_PROMPT: Support("no", f"{_ON_HOOKS}: text goes with the next request."),
    Capability.ASK: Support("no", f"{_ON_HOOKS}: its conversation cannot be forked."),
    Capability.FILL: Support("no", f"{_ON_HOOKS}: its input box cannot be filled."),
}


def prepare(launch: Launch) -> Command:
    """The hooks come as a plugin, which leaves `--settings` to the person: only the last one given counts."""
    install_client(launch, {event: {"systemMessage": HOST_AWAY} for event in _SPEAKING})
    launch.write("hooks/.claude-plugin/plugin.json", {"name": "plugloom"})
    launch.write("hooks/hooks/hooks.json", {"hooks": hook_table(launch, _EVENTS)})
    status_line = _status_line(launch)
    launch.notes.status_line = bool(status_line)
    return Command([f"--plugin-dir={launch.folder / 'hooks'}", *status_line, *launch.args])


def _status_line(launch: Launch) -> list[str]:
    settings = SettingsReader(launch.args, launch.cwd, launch.cwd, launch.env).read(Files())
    taken = GRAMMAR.has(launch.args, "--settings")
    if taken or not launch.terminal or any("statusLine" in managed for managed in settings.managed.values()):
        return []
    theirs = str(settings.status_line.get("command") or "")
    # Each refresh runs their command too, and that may be a heavy one.
    line = {"refreshInterval": 10 if theirs else 2, **settings.status_line}
    line |= {"type": "command", "command": status_command(launch, theirs)}
    return [f"--settings={launch.write('status-line.json', {'statusLine': line})}"]


class HooksLink(HookLink):
    rules: ClaudeRules
    rules_type = ClaudeRules
    transcript_type = ClaudeTranscript
    speaks_on = _SPEAKING
    reports_batches = True

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self.output_limit = self.rules.settings().output_limit
        self.status_rows = 6 if launch.notes.status_line else 0
        self._prompted = 0.0

    def support(self, capability: Capability) -> Support:
        return SUPPORTS.get(capability) or super().support(capability)

    def absence(self) -> str | None:
        unheard = "Claude Code has run no hook yet. It runs none until you have trusted the folder."
        return self.rules.settings().hooks_off or (None if self.agent.session else unheard)

    async def rewrite_ruling(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> Ruling:
        cwd = original.cwd or self.agent.cwd
        isolated = _WORKTREE.match(str(cwd)) or not cwd.is_relative_to(self.agent.cwd)
        if isolated and re.search(r"\bgit\b", rewritten.command or ""):
            return Ruling("unsure", "in a worktree, this Claude Code may refuse git that another program starts")
        return self.rules.rewrite_ruling(original.call, rewritten, cwd)

    def called(self, call: ev.ToolCall, hook: Hook) -> ev.ToolCalled:
        cwd, mode = self.cwd(hook), hook.payload.get("permission_mode", "")
        worktree = _WORKTREE.match(str(cwd))
        project = Path(worktree[0]) if worktree else self.agent.cwd
        return ev.ToolCalled(call, *self.rules.verdict(call, cwd, project, mode), cwd=cwd)

    def asked(self, call: ev.ToolCall, hook: Hook) -> ev.PermissionAsked:
        """The payload does not say who asks, but Claude suggests no rule to save when a rule or a hook does."""
        settings, past = self.rules.settings(), self.agent.find_call(call.id)
        may_be_a_hook = any(own.event is ev.ToolCalled for own in settings.own_hooks)
        ruled = (
            (may_be_a_hook and "permission_suggestions" not in hook.payload)
            or (past and past.rewrite)  # something has overruled the allow that came with a rewrite
            or (hook.subagent and hook.payload.get("permission_mode") == "plan")
        )
        return ev.PermissionAsked(call, ruled=bool(ruled))

    def finished(self, call: ev.ToolCall, hook: Hook) -> ev.ToolFinished:
        event = super().finished(call, hook)
        if not (data := section(event.data)):
            return event
        if call.tool == "Bash":
            event = replace(event, text="\n".join(filter(None, [data.get("stdout"), data.get("stderr")])))
        elif text := text_of(section(data, "file").get("content") or data.get("content")):
            event = replace(event, text=text)
        return replace(event, status="pending") if data.get("backgroundTaskId") or data.get("isAsync") else event

    async def on_session_start(self, hook: Hook) -> Json | None:
        if hook.payload.get("source") == "compact":  # a PostCompact hook would print a line each time
            return await self.answer(hook, ev.Compacted())
        return await super().on_session_start(hook)

    async def on_user_prompt_submit(self, hook: Hook) -> Json | None:
        prompt, self._prompted = hook.payload.get("prompt", ""), time.time()
        if not prompt.lstrip().startswith("<task-notification>"):
            return await super().on_user_prompt_submit(hook)
        for task, status in _NOTIFICATION.findall(prompt[:2000]):
            await self._end_subagent(task, "failed" if status == "failed" else "stopped")
        return await self.answer(hook, ev.Prompted(prompt, by_person=False))

    async def on_subagent_start(self, hook: Hook) -> Json | None:
        if self.agent.transcript and hook.subagent:
            self.follow(self.agent.transcript.with_suffix("") / f"subagents/agent-{hook.subagent}.jsonl", hook.subagent)
        return await super().on_subagent_start(hook)

    async def on_subagent_stop(self, hook: Hook) -> Json | None:
        self._note_subagents()
        return await super().on_subagent_stop(hook)

    async def on_stop_failure(self, hook: Hook) -> Json | None:
        self._note_subagents()
        return await super().on_stop_failure(hook)

    async def on_post_tool_use(self, hook: Hook) -> Json | None:
        data = section(hook.payload, "tool_response")
        if hook.payload["tool_name"] == "TaskStop":
            await self._end_subagent(str(data.get("task_id")), "stopped")
        self._note_subagents()
        return await super().on_post_tool_use(hook)

    def task_of(self, hook: Hook) -> str:
        """Known only if one subagent is being started. Otherwise it is in a file that Claude writes just after."""
        starting = [one.call for one in self.calls.of(None) if one.call.tool in ("Agent", "Task")]
        return str(starting[0].args.get("description", "")) if len(starting) == 1 else ""

    async def look(self) -> None:
        await super().look()
        self._note_subagents()
        status, since = self._reported_status()
        if status == "busy":  # no hook follows a Yes
            for name in (None, *self.agent.subagents):
                self.not_waiting(name)
        elif status == "idle" and since > self._prompted:  # nor an Esc before the model's first word
            await self.end_turn("interrupted")

    def _note_subagents(self) -> None:
        for name, transcript in self.transcripts.items():
            subagent = self.agent.subagents.get(name or "")
            # A quick one can end before its description is written.
            unfinished = subagent is not None and (subagent.ended is None or not subagent.description)
            if subagent and unfinished and isinstance(transcript, ClaudeTranscript):
                about = Files().json(transcript.path.with_suffix(".meta.json"))
                facts = (str(about.get("description") or subagent.description), transcript.tokens or None)
                if facts != (subagent.description, subagent.tokens):
                    subagent.description, subagent.tokens = facts
                    self.board.changed(self.agent, redraw=True)

    async def _end_subagent(self, name: str, outcome: ev.Ending) -> None:
        if self.is_busy(name):
            await self.learn(ev.SubagentEnded(outcome, subagent=name))

    def _reported_status(self) -> tuple[object, float]:
        """What Claude says of itself, and since when."""
        sessions = map(Files().json, Files().glob(self.rules.config / "sessions", "*.json"))
        own = next((one for one in sessions if one.get("sessionId") == self.agent.session), {})
        return own.get("status"), (own.get("statusUpdatedAt") or own.get("updatedAt") or 0) / 1000
