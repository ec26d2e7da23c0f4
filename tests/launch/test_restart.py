"""A restart checks first, keeps every argument, and stays on its own conversation."""

import shutil

import pytest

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
