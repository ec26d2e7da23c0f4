from tests.conformance.driver import ALLOWED, DENIED, Driver


class Copilot(Driver):
    cli = "copilot"
    args = (
        *(f"--allow-tool=shell({command})" for command in ALLOWED),
        "--allow-tool=write",
        f"--deny-tool=shell({DENIED})",
    )
    dialog = "Do you want to "  # run this command, or use this tool
    interrupt = ("Escape", "Escape")

    def settings(self, box, hook):
        return {"hooks": {"postToolUse": [{"type": "command", "bash": str(hook)}]}}


DRIVER = Copilot()
