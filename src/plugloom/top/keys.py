"""Keep keys in order when they come in a burst, as they do over SSH."""

import asyncio
from contextlib import suppress

from textual import events
from textual.app import App


class InOrder(App[None]):
    """Textual sends a key to the focused widget at once, even if the key before has yet to move the focus."""

    def __init__(self) -> None:
        super().__init__()
        self._keys: asyncio.Queue[events.Event] = asyncio.Queue()

    def on_mount(self) -> None:
        self.run_worker(self._feed())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._keys.put_nowait(event)
        else:
            await super().on_event(event)

    async def _feed(self) -> None:
        while True:
            key = await self._keys.get()
            way = (self.focused or self.screen).ancestors_with_self
            await super().on_event(key)
            for node in [*way, self]:  # behind the key as it bubbles up, and then behind what its action queued
                passed = asyncio.Event()
                if node.call_later(passed.set):
                    with suppress(TimeoutError):  # the key may have closed its dialog
                        await asyncio.wait_for(passed.wait(), 0.5)
