from pydantic import BaseModel, Field

from plugloom import Block, Capability, Plugin, ToolFinished, TurnEnded
from plugloom.shell import runs


class ProveIt(Plugin):
    """Send the agent back, once, if it stops after an edit with no passing test since."""

    needs = (Capability.EVENTS, Capability.CONTINUE)

    class Options(BaseModel):
        command: str = Field("pytest", description="What runs the tests.")

    options: Options

    def tool_finished(self, event: ToolFinished) -> None:
        if event.status == "success" and event.call.edits:
            self.state["untested"] = True
        elif event.status == "success" and runs(event.call.command or "", self.options.command):
            self.state["untested"] = False

    def turn_ended(self, event: TurnEnded) -> Block | None:
        if event.reason == "answer" and self.state.pop("untested", False):
            return Block(f"You changed files. Run `{self.options.command}` and mend what fails before you stop.")
        return None
