"""The card: it follows its agent's inbox, and tells of each item once."""

import asyncio
import zlib

from plugloom import Button, Cancellable, Item, Plugin, Refused, Row, View, duration, read_secret

from . import delivery, options

_KEPT = 500
_FOUND_AGAIN_SECONDS = 60
"""For this long after a start, an item that reads like one that was told of is taken for that one."""
_SENTENCES = {
    "permission": "waits for permission",
    "question": "has a question",
    "plan": "has a plan for you to review",
    "turn": "has ended its turn",
    "trust": "waits for you to trust a project",
    "note": "has a note for you",
    "change": "has a change for you to accept",
}


class Notify(Plugin):
    """Tell you, on the desktop or your phone, when an agent has waited for you for half a minute."""

    title = "Notify"
    Options = options.Options
    options: options.Options

    def connected(self) -> None:
        self._timer: Cancellable | None = None
        self._began = self.now()
        self._told_before: dict[str, str] = dict(self.state.get("told", {}))
        """A new host gives each item a new id."""
        self._bad_urls = ""
        if self.state.get("drawn") != self.since:
            self.state.update(drawn=self.since, failure="")
        if self.options.to:
            self.spawn(self._check_urls())
        self.inbox_changed()

    def problem(self) -> str | None:
        if not (self.options.on_desktop or self.options.to):
            return "It has nowhere to tell you. Set desktop=on, or give URLs with to=."
        no_desktop = self.options.on_desktop and delivery.desktop_obstacle(self.agent.env)
        return no_desktop or self._bad_urls or self.state["failure"] or None

    def note(self) -> str:
        return f"You are told of what has waited for {duration(self.options.seconds)}."

    def pane(self) -> View:
        return Row(Button("Send a test", lambda: self.spawn(self._deliver(f"This is a test from {self.agent.name}."))))

    def inbox_changed(self) -> None:
        if self._timer:
            self._timer.cancel()
        waits = []
        for item in self._untold():
            left = item.since + self.options.seconds - self.now()
            if left > 0:
                waits.append(left)
            else:
                self._note_as_told(item)
                self.spawn(self._deliver(self._message(item), item))
        self._timer = self.after(min(waits), self.inbox_changed) if waits else None

    def _untold(self) -> list[Item]:
        """What several agents wait for has one id, so the ids are shared among the arrows."""
        inbox = self.agent.inbox
        if self.now() - self._began > _FOUND_AGAIN_SECONDS:
            self._told_before.clear()
        for item in inbox:
            if earlier := next((id for id, mark in self._told_before.items() if mark == _mark(item)), None):
                del self._told_before[earlier]
                self._note_as_told(item)
        still_there = {item.id for item in inbox} | self._told_before.keys()
        self.state["told"] = {id: mark for id, mark in self.state.get("told", {}).items() if id in still_there}
        wanted = [item for item in inbox if item.kind in (self.options.kinds or _SENTENCES)]
        return [item for item in wanted if item.id not in self.shared.get("told", ())]

    def _note_as_told(self, item: Item) -> None:
        self.state.setdefault("told", {})[item.id] = _mark(item)
        self.shared["told"] = [*self.shared.get("told", ()), item.id][-_KEPT:]

    def _message(self, item: Item) -> str:
        sentence = f"{item.agent} {_SENTENCES[item.kind]}"
        return f"{sentence}: {item.text}" if self.options.detail else f"{sentence}."

    async def _check_urls(self) -> None:
        self._bad_urls = await self._to_urls("")

    async def _deliver(self, text: str, item: Item | None = None) -> None:
        failures = []
        if self.options.on_desktop:
            failures.append(await delivery.to_desktop(text, self.agent.env))
        if self.options.to:
            failures.append(await self._to_urls(text, item))
            self._bad_urls = ""
        failure = " ".join(filter(None, failures))
        self.state["failure"] = failure and f"The last notification failed. {failure}"
        if failure:
            self.record("warning", f"A notification failed. {failure}")
        else:
            self.record("notified", item.kind if item else "a test")

    async def _to_urls(self, text: str, item: Item | None = None) -> str:
        try:
            urls = await asyncio.to_thread(read_secret, self.options.to, self.agent.env)
        except Refused as refusal:
            return str(refusal)
        if item and item.id not in {waiting.id for waiting in self.agent.inbox}:  # a keyring can take its time
            return ""
        return await delivery.to_urls(text, urls)


def _mark(item: Item) -> str:
    """The same for an item under the next host. That knows when a turn has ended, but no longer with which words."""
    about = item.since if item.kind == "turn" else (item.text, item.detail)
    return f"{item.kind} {zlib.crc32(ascii(about).encode()):x}"
