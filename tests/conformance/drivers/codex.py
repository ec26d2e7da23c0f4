import hashlib
import json

from plugloom.testing.model import shell
from tests.conformance.driver import ASKED, DENIED, Driver


class Codex(Driver):
    cli = "codex"
    bulk = False
    dialog = "Would you like to run"
    volatile = (
        r"Chunk ID: \w+",
        r"Wall time: [\d.]+",
        r"arg0\w+",
        r"\d{10}\.\d+",
        r'(?s)"client_metadata": \{.*?\n  \}',
    )

    def settings(self, box, hook):
        box.write(box.home / ".codex/rules/own.rules", f'prefix_rule(pattern={DENIED.split()}, decision="forbidden")\n')
        own = {"type": "command", "command": str(hook), "timeout": 30, "async": False}
        text = json.dumps({"event_name": "post_tool_use", "hooks": [own]}, sort_keys=True, separators=(",", ":"))
        trust = {"trusted_hash": f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"}
        state = {f"{box.home}/.codex/config.toml:post_tool_use:0:0": trust}
        return {"hooks": {"PostToolUse": [{"hooks": [own]}], "state": state}, "sandbox_mode": "workspace-write"}

    def shell(self, command):
        """Codex asks when the model wants to leave the sandbox, as it must to write under .git."""
        if command.startswith((ASKED, DENIED)):
            return shell(command, sandbox_permissions="require_escalated", justification="It writes to .git.")
        return shell(command)

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path.name}\n@@\n-{old}\n+{new}\n*** End Patch"
        return [shell(f"apply_patch <<'EOF'\n{patch}\nEOF")]


DRIVER = Codex()
