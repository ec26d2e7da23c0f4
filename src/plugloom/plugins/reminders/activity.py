"""Whether an agent's call could have changed a rules file. If none could, the change is the person's own."""

import math
import os
import re
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakSet

from plugloom import Plugin, ToolCall, ToolFinished, shell

_WRITES_NOTHING = {
    *("Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch", "ToolSearch", "TodoWrite", "TaskOutput", "BashOutput"),
    *("Agent", "Task", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode"),
}
_IDLE_PROGRAMS = {"sleep", "echo", "true", "pwd", "cd"}
_NAMES_RULES = re.compile(r"reminders\.|\.plugloom|hookify\.")
_LONGEST_SEARCHED = 200_000
"""A longer command is taken to go on in the background, as searching it would use up the deadline."""
_DETACHES = re.compile(r"(?<![&>|])&(?![&>])|\b(?:nohup|setsid|disown|tmux|screen|crontab|systemd-run|at now)\b")
_NOTICED_WITHIN = 2.0
"""Seconds for another agent's arrow to notice a change."""

_watching: "WeakSet[Activity]" = WeakSet()


@dataclass
class _Span:
    """The time in which one call may write."""

    subagent: str | None = None
    edits: Collection[str] | None = None
    """The real paths that an editing tool changes. Any other call may change any file."""
    line: str = ""
    """The command, for a shell call."""
    end: float = math.inf


class Activity:
    """The calls of one agent that has an arrow."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin, self.agent = plugin, plugin.agent
        self.watched: list[Path] = []
        """Where its arrow's rules may lie."""
        self._host = plugin.data_dir
        """Tells hosts apart, as a process that runs tests or a replay has several."""
        self._open: dict[str, _Span] = {}
        self._closed: deque[_Span] = deque(maxlen=50)
        _watching.add(self)

    def stop(self) -> None:
        _watching.discard(self)

    def missed_calls(self) -> None:
        """The agent was at work while the arrow was away, and one of its calls may still run."""
        self._open[""] = _Span()

    def began(self, call: ToolCall, subagent: str | None) -> None:
        self._close("")
        if call.tool in _WRITES_NOTHING:
            return
        edits = [os.path.realpath(self.agent.cwd / path) for path in call.edits if "\0" not in str(path)]
        self._open[call.id or "no id"] = _Span(subagent, edits or None, call.command or "")
        if self._names_rules(call.written) or self._is_script_about_rules(call):
            self._plugin.state["wrote_about_rules"] = True

    def finished(self, event: ToolFinished) -> None:
        self._close("")
        span = self._open.get(event.call.id or "no id")
        line = event.call.command or ""
        goes_on = event.status == "pending" or len(line) > _LONGEST_SEARCHED or _DETACHES.search(line)
        if not (span and goes_on):
            self._close(event.call.id or "no id")
        elif self._names_rules(span.line) or self._plugin.state.get("wrote_about_rules"):
            self._plugin.state["in_background"] = True

    def rested(self, subagent: str | None) -> None:
        """Its turn has ended, and with it the calls that gave no result or went on in the background."""
        for name in [name for name, span in self._open.items() if span.subagent == subagent]:
            self._close(name)

    def forget_background(self) -> None:
        """The person has accepted a change, so what was started in the background before that counts no longer."""
        self._plugin.state.pop("in_background", None)

    def suspicion(self) -> Callable[[Path], bool]:
        """Call it when a change is noticed. The test that it gives is for the thread that then reads the files."""
        noticed = time.monotonic()
        peers = [activity for activity in _watching if activity._host == self._host]
        agents, watched = self._plugin.agents, {activity.agent for activity in peers}
        unseen = [each for each in agents if each not in watched and each.project == self.agent.project]
        busy_since = min((each.started for each in unseen if not each.at_rest), default=math.inf)
        spans = [(activity, activity._spans()) for activity in peers if activity.agent in agents]

        def by_agent(path: Path) -> bool:
            calls = (
                (activity, span) for activity, known in spans for span in (*known, *activity._open.copy().values())
            )
            return _changed_at(path) >= busy_since or any(each._could(span, path, noticed) for each, span in calls)

        return by_agent

    def _spans(self) -> list[_Span]:
        lasting = [_Span()] if self._plugin.state.get("in_background") else []
        return [*self._open.values(), *self._closed, *lasting]

    def _could(self, span: _Span, path: Path, noticed: float) -> bool:
        is_own = any(path.match(str(place)) or path == place for place in self.watched)
        if span.end + (0 if is_own else _NOTICED_WITHIN) < noticed:
            return False
        if span.edits is not None:
            return os.path.realpath(path) in span.edits
        return (is_own or self._names_rules(span.line)) and not _only_reads(span.line)

    def _close(self, name: str) -> None:
        if span := self._open.pop(name, None):
            span.end = time.monotonic()
            self._closed.append(span)

    def _names_rules(self, text: str) -> bool:
        return bool(_NAMES_RULES.search(text)) or any(place.name in text for place in self.watched)

    def _is_script_about_rules(self, call: ToolCall) -> bool:
        line = call.command or ""
        return self._names_rules(line) and any(self._names_rules(each.text or "") for each in shell.changes(line, "/"))


def _only_reads(line: str) -> bool:
    script = shell.parse(line)
    return bool(script.plain and script.commands) and all(
        not any(redirect.touches_file for redirect in command.redirects)
        and (command.program in _IDLE_PROGRAMS or shell.read_only(line[slice(*command.span)], "/", "/"))
        for command in script.commands
    )


def _changed_at(path: Path) -> float:
    """When the file last changed, or, if it is gone, the nearest folder around it."""
    for each in (path, *path.parents):
        with suppress(OSError):
            return each.lstat().st_ctime
    return 0
