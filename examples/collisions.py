from collections.abc import Iterator

from plugloom import Capability, Ended, Plugin, Tell, ToolFinished

RECENT = 15 * 60


class Collisions(Plugin):
    """Warn an agent that edits a file which another agent changed a moment ago."""

    needs = (Capability.EVENTS, Capability.TELL)

    def tool_finished(self, event: ToolFinished) -> Iterator[Tell]:
        for path in event.call.edits if event.status == "success" else ():
            file = str((self.agent.cwd / path).resolve())
            who, when = self.shared.get(file, (self.agent.name, 0))
            self.shared[file] = (self.agent.name, self.now())
            if who != self.agent.name and self.now() - when < RECENT:
                self.agent.toast(f"{who} is working on {path.name} too.")
                yield Tell(f"Another agent changed {path} minutes ago. Read it again, and keep its changes.", who)

    def ended(self, event: Ended) -> None:
        for file, (who, when) in list(self.shared.items()):
            if who == self.agent.name or self.now() - when >= RECENT:
                del self.shared[file]
