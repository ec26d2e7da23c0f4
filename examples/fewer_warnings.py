from plugloom import Capability, Plugin, Replace, ToolFinished


class FewerWarnings(Plugin):
    """Keep npm's notices of deprecated packages from the model."""

    needs = (Capability.EVENTS, Capability.REPLACE)

    def tool_finished(self, event: ToolFinished) -> Replace | None:
        lines = event.text.splitlines()
        kept = [line for line in lines if not line.startswith("npm warn deprecated")]
        if event.call.command is None or kept == lines:
            return None
        return Replace("\n".join([*kept, "[notices of deprecated packages were left out]"]))
