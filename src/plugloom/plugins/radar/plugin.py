"""The Radar card. Core keeps the facts about subagents; this decides what shows, and when."""

from collections.abc import Sequence
from functools import partial
from typing import Self

from plugloom import (
    Button,
    Cancellable,
    Capability,
    Column,
    Event,
    Message,
    Plugin,
    Row,
    SubagentEnded,
    Text,
    Unavailable,
    View,
    command,
    mask_secrets,
)

from .entry import Entry
from .labels import label
from .options import RadarOptions

# Letters, because a permission dialog can take a focused pane's place at any moment, and there "1" means yes.
_HOTKEYS = "abcdefghi"


class Radar(Plugin):
    """Show what each subagent is doing, and which ones are in trouble."""

    title = "Agent Radar"
    needs = (Capability.EVENTS, Capability.SUBAGENTS)
    wants = (Capability.DRAW,)
    Options = RadarOptions
    options: RadarOptions

    def connected(self) -> None:
        self._timer: tuple[float, Cancellable] | None = None
        self._opened: str | None = None
        self._transcript: list[View] = []
        self._first = 0
        self._wake_in_time()

    def _moved(self, event: Event) -> None:
        if event.subagent is not None:
            self._wake_in_time()
            if event.subagent == self._opened:
                self.spawn(self._read(event.subagent))

    subagent_started = stepped = tool_called = permission_asked = tool_finished = _moved

    def subagent_ended(self, event: SubagentEnded) -> None:
        self._moved(event)
        if self.options.toasts and (sub := self.agent.subagents.get(event.subagent or "")):
            self.agent.toast(Entry(sub, self.options, self.now()).toast())

    @command("radar")
    def show(self) -> None:
        """Show this agent's subagents."""
        self._opened, self._first = None, 0
        self.open_pane()

    def band(self) -> View | None:
        rows = [entry.row() for entry in self._entries() if entry.in_band]
        return Column(*rows, limit=self.options.rows) if rows and self.options.rows else None

    def pane(self) -> View:
        entries = self._entries()
        if opened := next((entry for entry in entries if entry.sub.id == self._opened), None):
            return Column(opened.row(), *self._transcript, Button("Return to the list", self._close, key="r"))
        first = self._first if self._first < len(entries) else 0
        finished = any(entry.sub.ended is not None for entry in entries)
        return Column(
            Row(Text(self.title, bold=True), f"  {_counts(entries)}"),  # Claude Code titles a pane only among several
            *map(self._row, entries[first:], _HOTKEYS),
            Button("More", partial(self._turn, first), key="m") if len(entries) > len(_HOTKEYS) else None,
            Button("Clear finished", self._clear, key="x") if finished else None,
        )

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View:
        return _counts([entry for radar in arrows for entry in radar._entries()])

    def _entries(self) -> list[Entry]:
        subs, cleared, now = self.agent.subagents.values(), self.state.get("cleared", 0), self.now()
        running = [sub for sub in subs if sub.ended is None]
        finished = sorted((sub for sub in subs if (sub.ended or 0) > cleared), key=lambda sub: -(sub.ended or 0))
        kept = running + finished[: max(self.options.keep - len(running), 0)]
        return sorted((Entry(sub, self.options, now) for sub in kept), key=lambda entry: entry.order)

    def _row(self, entry: Entry, key: str) -> Row:
        icon, color = entry.mark()
        button = Button(entry.name, partial(self._open, entry.sub.id), key=key, id=entry.sub.id)
        return Row(Text(f"{icon} ", color=color), button, *entry.facts())

    def _wake_in_time(self) -> None:
        """Keep one timer, for the next change that no event will announce. Core redraws after it."""
        now = self.now()
        due = min((entry.changes_at for entry in self._entries() if entry.changes_at > now), default=None)
        if due is not None and (self._timer is None or due < self._timer[0]):
            if self._timer:
                self._timer[1].cancel()
            self._timer = due, self.after(due - now, self._woken)

    def _woken(self) -> None:
        self._timer = None
        self._wake_in_time()

    def _open(self, subagent: str) -> None:
        self._opened, self._transcript = subagent, [Text("Reading…", dim=True)]
        self.spawn(self._read(subagent))

    def _close(self) -> None:
        self._opened = None

    def _turn(self, first: int) -> None:
        self._first = first + len(_HOTKEYS)

    def _clear(self) -> None:
        self.state["cleared"] = self.now()

    async def _read(self, subagent: str) -> None:
        try:
            messages = await self.agent.messages(subagent, last=self.options.messages)
            lines: list[View] = [self._quote(message) for message in messages] or [Text("No messages yet.", dim=True)]
        except Unavailable as error:
            lines = [Text(str(error), dim=True)]
        if subagent == self._opened:
            self._transcript = lines

    def _quote(self, message: Message) -> Text:
        length = self.options.message_length
        calls = (f"[{label(call)}]" for call in message.calls)
        said = " ".join([*mask_secrets(message.text[: length * 4]).split(), *calls])
        cut = said if len(said) <= length else f"{said[: length - 1]}…"
        return Text(f"{message.role}: {cut}", dim=message.role == "tool")


def _counts(entries: Sequence[Entry]) -> str:
    running = sum(entry.sub.ended is None for entry in entries)
    return f"{running} running · {len(entries) - running} finished"
