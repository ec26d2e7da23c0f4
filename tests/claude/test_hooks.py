"""The real Claude Code on hooks, for what the conformance suite does not look at."""

import json

from plugloom.testing.model import Held, error, shell, subagent
from tests.claude.ways import ON_HOOKS, READY
from tests.rig import until
from tests.rig.board import wait_status


def test_one_conversation(sandbox, model, terminal):
    ON_HOOKS.prepare(sandbox, {"statusLine": {"type": "command", "command": "echo MY-OWN-LINE", "refreshInterval": 1}})
    sandbox.write(".claude/settings.local.json", {"permissions": {"allow": ["Bash(git add:*)"]}})
    claude = terminal(["plugloom", "claude"], size=(80, 40))
    claude.wait(READY)
    sandbox.plugloom("on", "tokensaver", "seconds=30")
    assert "runs on hooks" in until(lambda: "hooks" in (listing := sandbox.plugloom("ls")) and listing)

    # What is allowed stays allowed through RTK, and what asks still asks, with the original text.
    model.on("SHELL", shell("git status"), shell("git add ."), shell("git stash; cat fifo"), "Shell done.")
    sandbox.run(["mkfifo", "fifo"], check=True)
    sandbox.write(".git/info/exclude", "fifo\n")
    claude.submit("SHELL")
    assert "rtk" not in claude.wait("Do you want to proceed?")
    wait_status(sandbox, "waiting")
    claude.answer("Do you want to proceed?", "Enter")
    wait_status(sandbox, "working")
    (sandbox.project / "fifo").write_text("")
    claude.wait("Shell done.")
    stats = json.loads(sandbox.plugloom("tokensaver", "stats", "--json"))
    assert {row["command"] for row in stats["commands"]} == {"git status", "git add"}

    # Subagents that start together keep their own names, under the person's status line.
    model.on("BOTH", [subagent("SLOW", "the slow one"), subagent("BROKEN", "the broken one")], "Started.")
    model.on("SLOW", held := Held())
    model.on("BROKEN", error("no luck"))
    claude.submit("BOTH")
    screen = claude.wait(lambda screen: "● the slow one" in screen and "✗ the broken one" in screen)
    assert screen.index("MY-OWN-LINE") < screen.rindex("● the slow one")
    held.release()
    claude.wait("✓ the slow one")
    wait_status(sandbox, "idle")

    # Claude leaves no trace of an Esc that comes before the model's first word.
    model.on("NEVER", held := Held())
    claude.submit("NEVER")
    held.wait()
    wait_status(sandbox, "working")
    claude.press("Escape")
    wait_status(sandbox, "idle")
