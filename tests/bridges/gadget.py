"""A plugin with a command, a pane and buttons, which also refuses prompts and dialogs. The host loads this file."""

from plugloom import Block, Button, Column, Elapsed, Plugin, Row, Tell, Text, command


class Gadget(Plugin):
    """Serves the tests of the bridges."""

    def prompted(self, event):
        return Block("that prompt is held back") if "FORBIDDEN" in event.text else None

    def permission_asked(self, event):
        return Block("that dialog is answered with no") if "FORBIDDEN" in (event.call.command or "") else None

    def tool_finished(self, event):
        return Tell("that file is missing") if (event.call.tool, event.status) == ("Read", "error") else None

    @command("gadget")
    def show(self):
        """Open the gadget."""
        self.open_pane()

    def band(self):
        more = Button("One more", lambda: self.state.update(count=self.state.get("count", 0) + 1))
        return Row(Text(f"count {self.state.get('count', 0)} ", color="green"), Elapsed(self.since), " ", more)

    def pane(self):
        return Column(Text("<b>{red-fg}text stays text \x1b[31m", bold=True), Row("a long row " * 20, "THE-END"))
