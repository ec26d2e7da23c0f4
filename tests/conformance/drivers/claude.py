from tests.conformance.driver import ALLOWED, DENIED, Driver


class Claude(Driver):
    cli = "claude"
    bulk = False
    dialog = "Do you want to proceed?"

    def settings(self, box, hook):
        allowed = ["Edit", *(f"Bash({command}:*)" for command in ALLOWED)]
        return {
            "permissions": {"allow": allowed, "deny": [f"Bash({DENIED}:*)"]},
            "hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": str(hook)}]}]},
        }


DRIVER = Claude()
