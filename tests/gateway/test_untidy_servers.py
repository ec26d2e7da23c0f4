"""Servers that bend the protocol, and servers that ask the CLI for something."""

import json
import signal

import pytest

from tests.gateway.scenes import BARE, runs
from tests.rig import until


def test_bad_lists_cost_only_themselves_and_are_named(loom, launch):
    """The first page of tools holds a bad one, and ends in an empty cursor. The other lists are bad or never come."""
    loom.add("sloppy", [*BARE, "sloppy", "count", "given", "~/notes", "--in=~", "a~"])
    agent = launch("--with", "sloppy")
    assert "sloppy__echo" in agent.tools() and "sloppy__union" not in agent.tools()
    assert [agent.text("sloppy__count") for _ in range(2)] == ["count 1", "count 2"]
    reason = agent.await_state("sloppy", "partly")["reason"]
    assert all(words in reason for words in ("“union” is left out", "prompts is not valid", "not listed its resources"))
    assert "debug: counting" in reason

    given = json.loads(agent.text("sloppy__given", nothing=None, inner={"nothing": None}))
    assert given["argv"][-3:] == [f"{loom.box.home}/notes", f"--in={loom.box.home}", "a~"]
    assert given["arguments"] == {"nothing": None, "inner": {"nothing": None}}
    assert given["client"] == {}, "the server is offered only what the CLI has"


@pytest.mark.parametrize("habit", ["", "modern"])
def test_a_question_reaches_the_cli(loom, launch, habit):
    card = f"curious{habit}"
    loom.add(card, [*BARE, habit, "question", "roots"])
    agent = launch("--with", card, capabilities={"elicitation": {}, "roots": {}})
    answer = {"action": "accept", "content": {"colour": "red"}}
    request = agent.begin("tools/call", name=f"{card}__question")
    assert agent.reply("elicitation/create", answer)["message"] == f"{card}: Which colour?"
    assert json.loads(agent.answer(request)["content"][0]["text"]) == answer


def test_a_shared_server_gets_no_projects_keys(loom, launch):
    loom.add("everyones", BARE, shared=True)
    env = {
        "TRACKER_TOKEN": "of-one-project",
        "GIT_AUTHOR_NAME": "Ada",
        "SSH_AUTH_SOCK": "/x",
        "GIT_CONFIG_KEY_0": "a.b",
    }
    given = launch("--with", "everyones", env=env).where("everyones")["env"]
    assert [given.get(name) for name in env] == [None, "Ada", "/x", "a.b"]


def test_giving_up_on_the_test_of_a_hung_server_ends_it(loom, tmp_path):
    pid = tmp_path / "pid"
    loom.add("hung", ["sh", "-c", f"trap '' TERM; echo $$ > {pid}; sleep 600"], timeout=600)
    testing = loom.box.start(["plugloom", "mcp", "test", "hung"])
    server = int(until(lambda: pid.exists() and pid.read_text()))
    assert runs(server)
    testing.send_signal(signal.SIGINT)
    until(lambda: not runs(server))
