"""Claude Code on settings hooks: the fallback where hooks run but the mod cannot."""

import re
from pathlib import Path

from plugloom.adapters.common.base import BASICS, Adapter, Command, Launch
from plugloom.adapters.common.files import section
from plugloom.adapters.common.hooks.commands import HOST_AWAY, hook_table, install_client, status_command
from plugloom.adapters.common.hooks.encoder import ask, claude_style, context, specific
from plugloom.adapters.common.hooks.link import HookLink
from plugloom.adapters.common.records import Json
from plugloom.adapters.common.tools import ToolNames
from plugloom.model import events as ev
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.decide import Decision
from plugloom.model.effects import Ask, Replace, Tell
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from . import trust
from .arguments import GRAMMAR
from .calls import MONITOR_STREAMS, is_monitor
from .hooks_decoder import WORKTREE, HooksDecoder
from .rules import ClaudeRules
from .settings import settings_at
from .transcript import results_folder

_SPEAKING = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
_EVENTS = (
    *_SPEAKING,
    *("SessionStart", "PermissionRequest", "PostToolUseFailure", "PostToolBatch"),
    *("SubagentStart", "SubagentStop", "StopFailure"),
)

_ON_HOOKS = "This Claude Code runs on hooks, as it cannot run the mod"
SUPPORTS = {
    **BASICS,
    **dict.fromkeys((Capability.REWRITE, Capability.APPROVE, Capability.SUBAGENTS, Capability.TOAST), LIVE),
    Capability.REPLACE: Support("partly", f"{_ON_HOOKS}: only a command, read or search that succeeds is covered."),
    Capability.DRAW: Support("partly", f"{_ON_HOOKS}: bands show as text, and panes only on the canvas."),
    Capability.SYSTEM_PROMPT: Support("no", f"{_ON_HOOKS}: text goes with the next request."),
    Capability.ASK: Support("no", f"{_ON_HOOKS}: its conversation cannot be forked."),
    Capability.FILL: Support("no", f"{_ON_HOOKS}: its input box cannot be filled."),
    Capability.ANSWER: Support("no", f"{_ON_HOOKS}: its dialogs take no answer from outside."),
    Capability.PROMPT: Support("no", f"{_ON_HOOKS}: it takes no prompt from outside."),
    Capability.INTERRUPT: Support("no", f"{_ON_HOOKS}: it cannot be interrupted from outside."),
}


def prepare(launch: Launch) -> Command:
    """The hooks come as a plugin, which leaves `--settings` to the person: only the last one given counts."""
    install_client(launch, {event: {"systemMessage": HOST_AWAY} for event in _SPEAKING})
    launch.write("hooks/.claude-plugin/plugin.json", {"name": "plugloom"})
    launch.write("hooks/hooks/hooks.json", {"hooks": hook_table(launch, _EVENTS)})
    status_line = _status_line(launch)
    launch.notes.headless = GRAMMAR.has(launch.args, "-p", "--print")
    launch.notes.status_line = bool(status_line)
    return Command([f"--plugin-dir={launch.folder / 'hooks'}", *status_line, *launch.args])


def _status_line(launch: Launch) -> list[str]:
    settings = settings_at(launch)
    taken = GRAMMAR.has(launch.args, "--settings")
    if taken or not launch.terminal or any("statusLine" in managed for managed in settings.managed.values()):
        return []
    theirs = str(settings.status_line.get("command") or "")
    # Each refresh runs their command too, and that may be a heavy one.
    line = {"refreshInterval": 10 if theirs else 2, **settings.status_line}
    line |= {"type": "command", "command": status_command(launch, theirs)}
    return [f"--settings={launch.write('status-line.json', {'statusLine': line})}"]


def _with_text(event: ev.ToolFinished, text: str) -> Json | None:
    """A hook replaces the tool's own record, so only the records whose text has a known place can be."""
    data = dict(section(event.data))
    if "stdout" in data:
        return data | {"stdout": text, "stderr": ""}
    if "content" in section(data, "file"):
        return data | {"file": data["file"] | {"content": text}}
    if event.call.tool == "Grep" and "content" in data:
        return data | {"content": text}
    return None


def _replace(event: ev.ToolFinished, decision: Decision) -> Json:
    return specific(updatedToolOutput=_with_text(event, decision.replacement or ""))


class HooksLink(HookLink):
    rules: ClaudeRules
    decoder_type, rules_type = HooksDecoder, ClaudeRules
    encoder = claude_style(ToolNames({})).with_rows(
        {
            (ev.Compacted, Tell): context,
            (ev.SubagentStarted, Tell): context,
            (ev.ToolCalled, Ask): ask,
            (ev.ToolFinished, Replace): _replace,
        }
    )
    speaks_on = _SPEAKING
    status_rows = 6

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self.output_limit = self.rules.settings().output_limit

    def support(self, capability: Capability) -> Support:
        return SUPPORTS.get(capability) or super().support(capability)

    def absence(self) -> str | None:
        if (hooks_off := self.rules.settings().hooks_off) or self.agent.session:
            return hooks_off
        return "Claude Code has run no hook yet. It runs none until you have trusted the folder."

    def asks_for_trust(self) -> bool:
        return trust.asks_for_trust(self.launch, self.agent.project)

    def readable_folder(self) -> Path | None:
        return results_folder(self.agent.transcript)

    def no_replace(self, event: ev.ToolFinished) -> str | None:
        """A result that an earlier plugin has replaced comes with no data."""
        if event.status == "error" or (event.data and _with_text(event, event.text) is None):
            return "on hooks, Claude Code takes a new result only for a command, read or search that succeeded"
        return None

    def no_rewrite(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> str | None:
        if self.agent.planning:
            return "in plan mode, Claude Code would ask about the rewritten call"
        cwd = original.cwd or self.agent.cwd
        isolated = WORKTREE.match(str(cwd)) or not cwd.is_relative_to(self.launch.cwd)
        if isolated and re.search(r"\bgit\b", rewritten.command or ""):
            return "in a worktree, this Claude Code may refuse git that another program starts"
        return MONITOR_STREAMS if is_monitor(original.call) else None
