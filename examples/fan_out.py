from pydantic import BaseModel, Field

from plugloom import Capability, Column, Elapsed, Plugin, Row, SubagentEnded, SubagentStarted, Tell, View, command


class FanOut(Plugin):
    """Keep an eye on subagents: say when too many run, and have the agent own up to one that failed."""

    needs = (Capability.EVENTS, Capability.SUBAGENTS, Capability.TELL)

    class Options(BaseModel):
        most: int = Field(4, ge=1, description="How many may run at once before you are told.")

    options: Options

    def subagent_started(self, event: SubagentStarted) -> None:
        if sum(sub.ended is None for sub in self.agent.subagents.values()) == self.options.most + 1:
            self.agent.toast(f"More than {self.options.most} subagents are running.")

    def subagent_ended(self, event: SubagentEnded) -> Tell | None:
        if event.outcome == "failed" and (sub := self.agent.subagents.get(event.subagent or "")):
            return Tell(f"The subagent for {sub.description!r} failed. Redo its work, or say that it is missing.")
        return None

    @command("fan-out")
    def show(self) -> None:
        self.open_pane()

    def pane(self) -> View:
        running = [sub for sub in self.agent.subagents.values() if sub.ended is None]
        return (
            Column(*(Row(Elapsed(sub.started, dim=True), "  ", sub.description) for sub in running))
            if running
            else "No subagent is running."
        )
