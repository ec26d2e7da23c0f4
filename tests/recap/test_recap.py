"""`plugloom recap` and `plugloom jump`, on real CLIs."""

import json
import shlex

import pytest

from tests.conformance.conversation import set_up
from tests.conformance.driver import drivers
from tests.rig import until

RARER = ("codex", "opencode", "pi", "qwen", "gemini", "copilot", "droid")
PRICED = ("claude",)
"""The CLIs that know a price for the scripted model."""
SIZED = ("claude", "codex", "pi", "qwen")
GUARD = {"when": "before_tool", "action": "ask", "runs": "ls guarded", "message": "Sure?"}


@pytest.mark.parametrize("name", ["claude", *(pytest.param(name, marks=pytest.mark.bulk) for name in RARER)])
def test_an_ended_agent_is_recapped_from_its_transcript(name, model, sandbox):
    """The run is headless, so the call that a rule asks about is refused."""
    driver = drivers()[name]
    cli = set_up(driver, sandbox)
    sandbox.write("notes.txt", "old\n")
    sandbox.write(".plugloom/reminders.json", {"rules": [GUARD, {"when": "prompt", "message": "Take care."}]})
    edits = driver.edit(str(sandbox.project / "notes.txt"), "old", "new") if name == "claude" else []
    model.on("TIDY", *edits, driver.shell("ls guarded"), "All is tidy. " * 12)
    sandbox.plugloom("run", "--name", "one", "--with", "reminders,checkpoints", *cli.headless("TIDY up", *driver.args))

    (recap,) = json.loads(sandbox.plugloom("recap", "--json"))

    assert [prompt["text"].strip('"') for prompt in recap["prompts"]] == ["TIDY up"]
    assert recap["answer"].startswith("All is tidy.")
    assert [(one["outcome"], one["call"]) for one in recap["decisions"]] == [("blocked", "Bash ls guarded")]
    assert "Sure? This call needs the user's approval" in model.turns[-1].text
    assert recap["tokens"]["output"]
    assert bool(recap["cost"]) == (name in PRICED)
    assert bool(recap["context_limit"]) == (name in SIZED), recap["context_limit"]
    if edits:
        assert recap["files"] == [{"path": "notes.txt", "added": 1, "removed": 1}]
        printed = sandbox.plugloom("recap", "one", "--since", "1h")
        assert "notes.txt  +1 -1" in printed
        assert max(map(len, printed.splitlines())) <= 80


def test_jump_finds_the_pane_from_outside_tmux_and_from_inside(sandbox, terminal):
    tmux = ["tmux", "-f", "/dev/null", "-S", str(sandbox.tmp / "own")]
    waits = sandbox.write(sandbox.bin / "waits", "#!/bin/sh\necho the-agent-is-here\nexec cat\n", executable=True)
    sandbox.run([*tmux, "new-session", "-d", "-s", "work", f"plugloom run --name one {shlex.quote(str(waits))}"])
    try:
        sandbox.run([*tmux, "new-window", "-t", "work", "cat", ";", "new-session", "-d", "-s", "other", "/bin/sh"])
        until(lambda: "one" in sandbox.plugloom("ls"), 30)

        screen = terminal(["plugloom", "jump", "one"])
        screen.wait("the-agent-is-here", 30)

        sandbox.plugloom("stop")
        sandbox.run([*tmux, "switch-client", "-t", "other"], check=True)
        screen.wait_gone("the-agent-is-here", 30)
        screen.submit("plugloom jump one")
        screen.wait("the-agent-is-here", 30)
    finally:
        sandbox.run([*tmux, "kill-server"])
