from functools import partial

from plugloom import Button, Capability, Column, Compacted, Plugin, Row, Started, Tell, Text, View, command


class Pins(Plugin):
    """Keep instructions in front of the model through compaction and /clear. Add one with /pin."""

    needs = (Capability.EVENTS, Capability.TELL, Capability.DRAW)

    @command("pin")
    def pin(self, text: str) -> str:
        if not text.strip():
            return "Say what to pin: /pin Leave the public API as it is."
        self.state.setdefault("pins", []).append(text)
        self.agent.tell_next(f"Keep to this from now on: {text}", "pinned")
        return "Pinned."

    def started(self, event: Started) -> list[Tell]:
        return self._again() if event.source == "clear" else []

    def compacted(self, event: Compacted) -> list[Tell]:
        return self._again() if event.subagent is None else []

    def band(self) -> View:
        return Column(*map(self._row, self.state.get("pins", ())), limit=3)

    def _row(self, pin: str) -> View:
        return Row(Button("Unpin", partial(self._unpin, pin), id=pin), " ", Text(pin, color="cyan"))

    def _unpin(self, pin: str) -> None:
        self.state["pins"].remove(pin)
        self.agent.tell_next(f"This no longer holds: {pin}", "unpinned")

    def _again(self) -> list[Tell]:
        return [Tell(f"Keep to this: {pin}", "pinned") for pin in self.state.get("pins", ())]
