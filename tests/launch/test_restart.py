"""A restart checks first, keeps every argument, and stays on its own conversation."""

import json
import shutil

import pytest

from plugloom import Capability
from plugloom.host.saved_launch import SavedLaunch
from tests.rig.board import agents

STAND_IN = """#!/bin/sh
case "$*" in
--help) printf '  --budget <dollars>  How much\\n  --quiet  Say less\\n'; exit ;;
*--version*) exit ;;
*broken*) exit 3 ;;
esac
echo "got: $*. in ${PWD##*/}"
read -r _
exit 0
"""


@pytest.fixture(autouse=True)
def stand_ins(sandbox):
    for name in ("gemini", "aider"):
        sandbox.write(sandbox.bin / name, STAND_IN, executable=True)


def test_every_argument_is_kept_but_the_first_prompt(sandbox, terminal):
    screen = terminal(["plugloom", "gemini", "--budget", "5 or 6", "--hidden", "200k", "--quiet", "GO"])
    screen.wait("--quiet GO.")
    sandbox.plugloom("restart")
    screen.wait("got: --budget 5 or 6 --hidden 200k --quiet. in")
    failed = sandbox.run(["plugloom", "restart", "--model", "broken"])
    assert failed.returncode and "has ended" in failed.stderr


def test_what_would_fail_is_refused_while_the_cli_runs_on(sandbox, terminal):
    folder = sandbox.write("sub/file", "").parent
    screen = terminal(["plugloom", "gemini"], cwd=folder)
    screen.wait("got: . in sub")
    shutil.rmtree(folder)
    assert f"no longer exists: {folder}" in sandbox.run(["plugloom", "restart", "project-main"]).stderr
    folder.mkdir()
    sandbox.plugloom("restart", "project-main", "--model", "new")
    screen.wait("got: --model new. in sub")
    screen.press("Enter")
    assert screen.wait_exit() == 0


@pytest.mark.parametrize("args", [["gemini", "--resume", "latest"], ["aider"]])
def test_the_latest_conversation_is_not_resumed_when_it_may_be_another_agents(sandbox, terminal, args):
    terminal(["plugloom", *args]).wait("got: ")
    sandbox.plugloom("restart")
    sandbox.run(["plugloom", "run", "--name", "other", args[0]], input="\n")
    refused = sandbox.run(["plugloom", "restart", "project-main"])
    assert refused.returncode and "other has worked in the same folder" in refused.stderr
    assert agents(sandbox)["project-main"]["status"] != "ended"


def test_a_launch_that_the_last_release_saved_opens_whole(tmp_path):
    notes = {"version": "2.1.358", "hooks_off": None, "lacks": {"draw": "No room."}, "gateway": {"pair": True}}
    route = {"provider": "lab", "url": "http://localhost:1/v1", "api": "chat", "model": "m", "context": None}
    launch = {"cli": "opencode", "program": "/bin/opencode", "args": ["\0" + "1"], "cwd": "/work", "env": {}}
    launch |= {"folder": str(tmp_path), "socket": "/s", "url": "u", "token": "t", "terminal": True, "model": None}
    launch |= {"wanted": ["tools"], "route": route, "notes": notes}
    (tmp_path / "launch.json").write_text(json.dumps({"launch": launch, "launcher": [7, 8]}))
    SavedLaunch.load(tmp_path).save()
    saved = SavedLaunch.load(tmp_path)
    assert (saved.launcher.group, saved.cli, saved.launch.route.provider) == (8, None, "lab")
    assert saved.launch.args == launch["args"] and saved.launch.wanted == {Capability.TOOLS}
    assert saved.launch.notes.lacks == {Capability.DRAW: "No room."} and saved.launch.notes.gateway == {"pair": True}
