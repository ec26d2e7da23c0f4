from plugloom.testing.model import call
from tests.conformance.driver import ALLOWED, DENIED, Driver


class Droid(Driver):
    cli = "droid"
    dialog = "Yes, allow"
    resumed = "for help"
    quit = "/quit"
    tells_after_failures = False
    forced = (" FACTORY_RUNTIME_SETTINGS_PATH", " PLUGLOOM_AGENT")

    def settings(self, box, hook):
        own = [{"matcher": "Execute", "hooks": [{"type": "command", "command": str(hook)}]}]
        return {
            "commandAllowlist": list(ALLOWED),
            "commandBlocklist": [DENIED],
            "hooks": {"PostToolUse": own},
        }

    def shell(self, command):
        return call("Execute", command=command, riskLevel="medium", riskLevelReason="A test")

    def delegate(self, prompt):
        return [call("Task", prompt=prompt, description="A task", subagent_type="worker", **{"await": True})]


DRIVER = Droid()
