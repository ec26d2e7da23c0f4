"""A hook of the person's that refuses a dialog, and is slower than plugloom's."""

import hashlib
import json

import pytest

from plugloom.testing.model import shell
from tests.conformance.conversation import Conversation
from tests.rules import dialects

DENY = {"behavior": "deny", "message": "Not that one."}
NESTED = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": DENY}}


def with_hook(kind):
    class WithHook(kind):
        def settings(self, box, _):
            answer = json.dumps(DENY if self.cli == "copilot" else NESTED)
            script = f"#!/bin/sh\ngrep -q refused || exit 0\nsleep 1\necho '{answer}'\n"
            program = str(box.write(box.bin / "guard", script, executable=True))
            hook = {"type": "command", "command": program}
            hooks = {"PermissionRequest": [{"hooks": [hook]}]}
            if self.cli == "copilot":
                hooks = {"permissionRequest": [{"type": "command", "bash": program}]}
            if self.cli == "codex":
                hook |= {"timeout": 30, "async": False}
                text = json.dumps(
                    {"event_name": "permission_request", "hooks": [hook]}, sort_keys=True, separators=",:"
                )
                trust = {"trusted_hash": f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"}
                hooks["state"] = {f"{box.home}/.codex/config.toml:permission_request:0:0": trust}
            return super().settings(box, _) | {"hooks": hooks}

    return WithHook({}, lenient=False)


@pytest.mark.bulk
@pytest.mark.parametrize(
    "kind", [dialects.Claude, dialects.ClaudeOnHooks, dialects.Codex, dialects.Qwen, dialects.Copilot]
)
def test_its_refusal_beats_dangerous_mode(sandbox, kind):
    dialect = with_hook(kind)
    talk = Conversation(dialect, sandbox)
    steps = [shell(f"git checkout -b {name}", **dialect.extra) for name in ("refused", "other")]
    if dialect.dialog:
        assert not talk.start(options=["--with", "dangerous,tokensaver"]).turn(*steps).dialogs
    else:
        sandbox.model.on("GO", *steps)
        sandbox.plugloom("run", "--with", "dangerous,tokensaver", *talk.cli.headless("GO"))
    assert "Not that one." in sandbox.model.turns[-1].results[0]
    assert not (sandbox.project / ".git/refs/heads/refused").exists()
    assert (sandbox.project / ".git/refs/heads/other").exists() == (
        kind not in (dialects.Copilot, dialects.ClaudeOnHooks)
    )
