"""Dangerous mode in one conversation with the real Claude Code."""

import itertools
import json
import re

import pytest

from plugloom.testing.model import call, shell, subagent, write
from tests.claude.ways import ON_HOOKS, ON_MOD, READY
from tests.rig import until
from tests.rig.board import wait_started

DIALOG = "Do you want to"
QUESTION = {
    "question": "Which colour is it?",
    "header": "Colour",
    "options": [{"label": label, "description": label} for label in ("Red", "Blue")],
    "multiSelect": False,
}
GUARD = """#!/bin/sh
grep -q guarded || exit 0
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}'
"""
WAYS = [ON_MOD, pytest.param(ON_HOOKS, marks=pytest.mark.bulk)]


class Conversation:
    def __init__(self, way, sandbox, model, settings, *args):
        way.prepare(sandbox, settings)
        self.sandbox, self.model, self._numbers = sandbox, model, itertools.count()
        self.screen = sandbox.terminal(["plugloom", "run", "--name", "risky", "claude", *args], size=(80, 40))
        self.screen.wait(READY)
        wait_started(sandbox)

    def start(self, *steps):
        word = f"STEP{next(self._numbers)}"
        self.model.on(word, *steps, f"Ended {word}.")
        self.screen.submit(word)
        return f"Ended {word}."

    def runs(self, *steps):
        self.screen.wait(self.start(*steps))

    def asks(self, *steps, dialog=DIALOG):
        """The screen with the dialog, which is then refused."""
        self.start(*steps)
        shown = self.screen.wait(dialog)
        self.screen.answer(dialog, "Escape")
        until(
            lambda: json.loads(self.sandbox.plugloom("ls", "--json"))[0]["status"] == "idle", explain=self.screen.screen
        )
        return shown

    def files(self):
        return {file.name for file in self.sandbox.project.glob("*.txt")}


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_one_conversation(way, sandbox, model):
    rules = {"ask": ["Bash(touch ruled.txt)"], "deny": ["Bash(touch denied.txt)"]}
    guard = sandbox.write(sandbox.bin / "guard", GUARD, executable=True)
    hooks = {"PreToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": str(guard)}]}]}
    claude = Conversation(way, sandbox, model, {"permissions": rules, "hooks": hooks})
    claude.asks(shell("touch before.txt"))

    sandbox.plugloom("on", "dangerous", "risky")
    sandbox.plugloom("on", "tokensaver", "risky", "seconds=30")
    claude.screen.wait(re.compile(r"dangerous mode · (59m \d+s|1h 00m) left"))
    assert re.search(r"\dm( \d+s)? left", sandbox.plugloom("ls"))
    model.on("CHILD", shell("touch child.txt"), "The child is done.")
    claude.runs(shell("touch on.txt"), write("written.txt", "x"), shell("touch denied.txt"), subagent("CHILD"))
    model.wait_for("<task-notification>")
    assert claude.files() == {"on.txt", "written.txt", "child.txt"}
    assert sandbox.plugloom("log", "risky").count("approve") == 3
    [approved] = json.loads(sandbox.plugloom("why", "risky", "--match", "touch on.txt", "--json"))
    [line] = approved["cards"]["dangerous"]  # and none on rules or hooks, as none covers this call
    assert line.startswith("approve") and "not applied" not in line

    claude.asks(shell("touch ruled.txt"))
    claude.asks(write("guarded.txt", "x"))
    claude.asks(call("AskUserQuestion", questions=[QUESTION]), dialog="to navigate")

    sandbox.plugloom("off", "dangerous", "risky")
    claude.screen.wait_gone("dangerous mode ·")
    assert "rtk" not in claude.asks(shell("git add ."))

    sandbox.plugloom("on", "dangerous", "risky")
    sandbox.plugloom("stop")
    claude.start(shell("touch down.txt"))
    claude.screen.wait(DIALOG)
    assert claude.files() == {"on.txt", "written.txt", "child.txt"}


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_plan_mode(way, sandbox, model):
    claude = Conversation(way, sandbox, model, {"useAutoModeDuringPlan": False}, "--permission-mode", "plan")
    sandbox.plugloom("on", "dangerous", "risky")
    sandbox.plugloom("on", "tokensaver", "risky", "seconds=30")
    claude.asks(write("planned.txt", "x"))
    assert "rtk" not in claude.asks(shell("git branch planned"))
    claude.asks(call("ExitPlanMode"), dialog="Exit plan mode?")
    assert not claude.files()
    assert "planned" not in sandbox.run(["git", "branch"]).stdout


def test_the_cli_can_switch_it_off_but_not_on(sandbox, model):
    sandbox.write(".plugloom/arrows.json", {"dangerous": {}})
    claude = Conversation(ON_MOD, sandbox, model, {})
    claude.screen.submit("/loom on dangerous")
    claude.screen.wait("Only you can switch dangerous on")
    sandbox.plugloom("on", "dangerous", "risky", "for=always")
    claude.screen.wait("until switched off")
    claude.screen.submit("/loom off dangerous")
    claude.screen.wait_gone("until switched off")
    claude.asks(shell("touch off.txt"))
