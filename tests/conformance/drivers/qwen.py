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
        return {
            "permissions": {"allow": allowed, "deny": [f"Bash({DENIED} *)"]},
            "tools": {
                "allowed": ["run_shell_command(expr)"],  # without this, a headless run has no shell
                "shell": {"enableInteractiveShell": False},  # on a busy machine, its pty loses a quick command's output
            },
            # A hook on shell commands would leave the token saver only those that Qwen Code takes no rewrite for.
            "hooks": {"PostToolBatch": [{"hooks": [{"type": "command", "command": str(hook)}]}]},
        }


DRIVER = Qwen()
