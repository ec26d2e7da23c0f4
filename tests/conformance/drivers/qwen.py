from tests.conformance.driver import ALLOWED, DENIED, Driver


class Qwen(Driver):
    cli = "qwen"
    bulk = False
    dialog = "Waiting for user confirmation"
    resumed = "Type your message"
    quit = "/quit"
    volatile = (r"PGID: \d+",)

    def settings(self, box, hook):
        allowed = ["Edit", "agent", *(f"Bash({command} *)" for command in ALLOWED)]
        own = [{"matcher": "run_shell_command", "hooks": [{"type": "command", "command": str(hook)}]}]
        return {"permissions": {"allow": allowed, "deny": [f"Bash({DENIED} *)"]}, "hooks": {"PostToolUse": own}}


DRIVER = Qwen()
