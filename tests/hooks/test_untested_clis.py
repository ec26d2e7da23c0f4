"""Cursor CLI, Auggie and Amp need their vendors' logins. A stand-in plays what their documentation describes.

This shows that our side holds together, and nothing about the real programs.
"""

import json
import sys
import threading

import pytest

from tests.rig import until

STAND_IN = f"""#!{sys.executable}
import json, pathlib, subprocess, sys
plugin = pathlib.Path(sys.argv[sys.argv.index("--plugin-dir") + 1])
hooks = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]
for event, payload in json.load(sys.stdin):
    if event == "meanwhile":
        subprocess.run(payload, shell=True, capture_output=True, check=True)
        continue
    command = hooks[event][0].get("hooks", hooks[event])[0]["command"]
    payload = json.dumps({{"conversation_id": "c-1", "hook_event_name": event, **payload}})
    said = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True, check=True).stdout
    print(said or "null")
print(subprocess.check_output(["plugloom", "ls", "--json"], text=True).replace("\\n", ""))
"""
PLUGIN = """
from plugloom import Block, Plugin, Tell

class Guard(Plugin):
    def tool_called(self, event):
        return Block("no") if event.call.command == "rm x" else None

    def tool_finished(self, event):
        return Tell(f"{event.call.tool} {event.status}")

    def turn_ended(self, event):
        return None if self.agent.sent_back else Block("go on")
"""


def play(sandbox, cli, program, hooks):
    sandbox.write(sandbox.bin / program, STAND_IN, executable=True)
    sandbox.write(sandbox.plugloom_home / "plugins/guard.py", PLUGIN)
    lines = sandbox.plugloom("run", "--with", "guard", cli, input=json.dumps(hooks)).splitlines()
    *answers, (agent,) = map(json.loads, lines)
    (arrow,) = [arrow for arrow in agent["arrows"] if arrow["card"] == "guard"]
    assert (agent["status"], arrow["state"]) == ("idle", "partly")
    assert "untested" in arrow["reason"]
    return answers


def test_cursor(sandbox):
    def shell(command, **more):
        return {"tool_name": "Shell", "tool_input": {"command": command}, "tool_use_id": command, **more}

    hooks = [
        ("beforeSubmitPrompt", {"prompt": "hello"}),
        ("preToolUse", shell("rm x")),
        ("preToolUse", shell("false")),
        ("postToolUse", shell("false", tool_output='{"exitCode": 1, "stdout": ""}')),
        ("subagentStart", {"subagent_id": "s", "subagent_type": "explore", "task": "look"}),
        ("subagentStop", {"subagent_type": "explore", "task": "look", "status": "error"}),
        ("stop", {"status": "completed"}),
        ("stop", {"status": "aborted"}),
    ]
    assert play(sandbox, "cursor", "cursor-agent", hooks) == [
        *(None, {"permission": "deny", "user_message": "no", "agent_message": "no"}),
        *(None, {"additional_context": "Bash error"}, None, None, {"followup_message": "go on"}, None),
    ]


def test_a_turn_that_ends_while_the_host_is_away_does_not_stay_working(sandbox):
    def stop_as_the_person():
        until((sandbox.project / "working").exists)
        sandbox.plugloom("stop")
        sandbox.write("stopped", "")

    threading.Thread(target=stop_as_the_person, daemon=True).start()
    hooks = [
        ("beforeSubmitPrompt", {"prompt": "hello"}),
        ("meanwhile", "plugloom ls | grep working && touch working && until [ -e stopped ]; do sleep 0.1; done"),
        ("stop", {"status": "completed"}),
        ("meanwhile", "for _ in $(seq 30); do plugloom ls | grep idle && break; done"),
    ]
    assert play(sandbox, "cursor", "cursor-agent", hooks) == [None, None]


def test_auggie(sandbox):
    edit = {"tool_name": "str-replace-editor", "tool_input": {"path": "a.py", "old_str_1": "a", "new_str_1": "b"}}
    hooks = [
        ("PreToolUse", {"tool_name": "launch-process", "tool_input": {"command": "rm x"}}),
        ("PreToolUse", edit),
        ("PostToolUse", edit | {"tool_error": "no match"}),
        *[("Stop", {"agent_stop_cause": "end_turn"})] * 2,
    ]
    denied, nothing, told, sent_back, _ = [
        answer and answer["hookSpecificOutput"] for answer in play(sandbox, "auggie", "auggie", hooks)
    ]
    assert (denied["permissionDecision"], nothing, told["additionalContext"]) == ("deny", None, "Edit error")
    assert (sent_back["decision"], sent_back["reason"]) == ("block", "go on")


@pytest.mark.bulk
def test_amp_runs_with_no_plugins(sandbox):
    sandbox.write(sandbox.bin / "amp", '#!/bin/sh\necho "$@" >&2; plugloom ls --json; exit 7\n', executable=True)
    done = sandbox.run(["plugloom", "run", "--with", "caveman", "amp", "-x", "hello"])
    (agent,) = json.loads(done.stdout)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (7, "-x hello")
    assert {arrow["state"] for arrow in agent["arrows"]} == {"unsupported"}
