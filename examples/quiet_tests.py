from plugloom import Capability, Plugin, Rewrite, ToolCalled
from plugloom.shell import parse


class QuietTests(Plugin):
    """Run pytest with short output, unless the agent chose otherwise."""

    needs = (Capability.EVENTS, Capability.REWRITE)
    programs = ("pytest",)  # the CLI need not wait for us on any other call

    def tool_called(self, event: ToolCalled) -> Rewrite | None:
        line = event.call.command or ""
        script = parse(line)
        for command in script.commands if script.plain else ():
            chosen = any(option.startswith(("-q", "-v", "--verbose", "--tb")) for option in command.argv)
            if command.program == "pytest" and not (chosen or command.via or "--" in command.argv):
                end = command.span[1]
                return Rewrite(command=f"{line[:end]} -q --tb=short{line[end:]}", reason="shorter test output")
        return None
