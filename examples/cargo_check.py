from plugloom import Capability, Plugin, Tell, ToolFinished


class CargoCheck(Plugin):
    """Ask for a cargo check after a manifest changes."""

    needs = (Capability.EVENTS, Capability.TELL)

    def tool_finished(self, event: ToolFinished) -> Tell | None:
        if event.status == "success" and any(path.name == "Cargo.toml" for path in event.call.edits):
            return Tell("Run cargo check before going on.", reason="Cargo.toml changed")
        return None
