from collections.abc import Iterator

from plugloom import Capability, Ended, FilesChanged, Plugin, Tell

RECENT = 15 * 60


class Collisions(Plugin):
    """Warn an agent that edits a file which another agent changed a moment ago."""

    needs = (Capability.EVENTS, Capability.TELL)

    def files_changed(self, event: FilesChanged) -> Iterator[Tell]:
        for change in event.changes if event.by == "self" else ():
            who, when = self.shared.get(str(change.path), (self.agent.name, 0))
            self.shared[str(change.path)] = (self.agent.name, self.now())
            if who != self.agent.name and self.now() - when < RECENT:
                self.agent.toast(f"{who} is working on {change.path.name} too.")
                yield Tell(
                    f"Another agent changed {change.path} minutes ago. Read it again, and keep its changes.", who
                )

    def ended(self, event: Ended) -> None:
        for file, (who, when) in list(self.shared.items()):
            if who == self.agent.name or self.now() - when >= RECENT:
                del self.shared[file]
