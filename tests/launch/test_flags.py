"""The flags that a launch adds, as a stand-in for the CLI gets them."""

import pytest

from tests.rig import ROOT
from tests.rig.board import arrows, wait_state


@pytest.fixture(autouse=True)
def stand_ins(sandbox):
    for name in ("aider", "gemini", "droid", "cn"):
        sandbox.write(sandbox.bin / name, '#!/bin/sh\necho "got: $*."\nread -r _\nexit 0\n', executable=True)


def test_a_plugin_that_approves_some_calls_never_gets_the_flag_that_approves_all(sandbox, terminal):
    sandbox.write(sandbox.plugloom_home / "plugins/docs.py", (ROOT / "examples/trusted_docs.py").read_text())
    terminal(["plugloom", "run", "--with", "docs", "aider"]).wait("got: .")
    assert "approves everything" in wait_state(sandbox, "docs", "unsupported")["reason"]
    terminal(["plugloom", "run", "--name", "both", "--with", "docs,dangerous", "aider"]).wait("got: --yes-always.")
    states = {card: arrow["state"] for card, arrow in arrows(sandbox, "both").items()}
    assert (states["docs"], states["dangerous"]) == ("unsupported", "partly")


def test_the_policy_keeps_the_flag_off_and_says_where_it_is_still_on(sandbox, terminal):
    sandbox.plugloom("on", "dangerous", "--default")
    terminal(["plugloom", "aider"]).wait("got: --yes-always.")
    sandbox.write(sandbox.plugloom_home / "policy.toml", 'off = ["dangerous"]')
    assert "A launch flag keeps it" in wait_state(sandbox, "dangerous", "needs restart")["reason"]
    assert "needs restart" in sandbox.plugloom("off", "dangerous")
    assert sandbox.run(["plugloom", "aider"], input="").stdout == "got: .\n"


def test_a_restart_replaces_the_persons_model(sandbox, terminal):
    screen = terminal(["plugloom", "gemini", "-m", "old", "--debug"])
    screen.wait("got: -m old --debug.")
    sandbox.plugloom("restart", "--model", "new")
    screen.wait("got: --model new --debug.")


def test_a_model_that_the_cli_cannot_take_is_refused_before_it_is_ended(sandbox, terminal):
    screen = terminal(["plugloom", "droid"])
    screen.wait("got: ")
    assert "needs --provider" in sandbox.run(["plugloom", "restart", "--model", "new"]).stderr
    screen.press("Enter")
    assert screen.wait_exit() == 0


def test_without_a_host_the_clis_own_program_runs(sandbox):
    blocked = sandbox.write(sandbox.root / "a-file", "")
    ran = sandbox.run(["plugloom", "continue", "-p"], env={"PLUGLOOM_HOME": f"{blocked}/loom"}, input="")
    assert ran.stdout == "got: -p.\n"
