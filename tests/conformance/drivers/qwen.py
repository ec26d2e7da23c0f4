from tests.conformance.driver import ALLOWED, DENIED, Driver

# On a busy machine Qwen Code loses the output of a command that exits at once, with or without plugloom.
LINGERING_BASH = """#!/bin/sh
[ -n "$QWEN_CODE" ] || exec /bin/bash "$@"
/bin/bash "$@"; status=$?; sleep 0.2; exit $status
"""


class Qwen(Driver):
    cli = "qwen"
    dialog = "Waiting for user confirmation"
    resumed = "Type your message"
    quit = "/quit"
    volatile = (r"PGID: \d+",)

    def settings(self, box, hook):
        box.write(box.bin / "bash", LINGERING_BASH, executable=True)
        allowed = ["Edit", "agent", *(f"Bash({command} *)" for command in ALLOWED)]
        return {
            "permissions": {"allow": allowed, "deny": [f"Bash({DENIED} *)"]},
            "tools": {"allowed": ["run_shell_command(expr)"]},  # without this, a headless run has no shell
            # A hook on shell commands would leave the token saver only those that Qwen Code takes no rewrite for.
            "hooks": {"PostToolBatch": [{"hooks": [{"type": "command", "command": str(hook)}]}]},
        }


DRIVER = Qwen()
