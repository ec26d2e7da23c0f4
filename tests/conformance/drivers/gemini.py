import json

from plugloom.testing.model import call
from tests.conformance.driver import ALLOWED, DENIED, Driver


class Gemini(Driver):
    cli = "gemini"
    dialog = "Allow once"
    resumed = "Type your message"
    quit = "/quit"
    volatile = (r"PGID: \d+", r"_\d{13}\w*")
    forced = (r"(?:loom/run/agents/\w+/gemini-home|home)(?=/\.gemini)",)

    def settings(self, box, hook):
        def rule(tool, decision, prefixes=()):
            lines = {"toolName": tool, "decision": decision, "priority": 500} | (
                {"commandPrefix": prefixes} if prefixes else {}
            )
            return "[[rule]]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in lines.items())

        def unscripted(request):
            """A subagent that only answers has failed, and is asked once more to call this."""
            return call("complete_task", result={"response": "ok"}) if "complete_task" in request.tool_names else "done"

        box.model.default = unscripted
        rules = [rule("run_shell_command", "allow", ALLOWED), rule("run_shell_command", "deny", [DENIED])]
        box.write(box.home / ".gemini/policies/own.toml", "".join([*rules, rule("replace", "allow")]))
        own = [{"matcher": "run_shell_command", "hooks": [{"type": "command", "command": str(hook)}]}]
        return {"hooks": {"AfterTool": own}}


DRIVER = Gemini()
