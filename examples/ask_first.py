from plugloom import Ask, Capability, Plugin, ToolCalled, shell


class AskFirst(Plugin):
    """Put a release to the person, even where the CLI would allow it."""

    needs = (Capability.EVENTS, Capability.DIALOG)

    def tool_called(self, event: ToolCalled) -> Ask | None:
        line = event.call.command or ""
        if shell.runs(line, "npm publish") or shell.runs(line, "cargo publish"):
            return Ask("A published version cannot be taken back.")
        return None
