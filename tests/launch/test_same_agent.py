"""Arrows follow a conversation, and an agent's folder and branch follow the agent."""

import json
import secrets

import pytest

from plugloom.testing.model import shell
from tests.rig import until
from tests.rig.board import agents, arrows, journal, wait_started, wait_status
from tests.rig.puppets import Puppet, control

NO_TOUCH = {"when": "before_tool", "action": "block", "runs": "touch", "message": "NOT-THAT"}
RULES = f"rules={json.dumps([NO_TOUCH])}"
LATEST = {
    "claude": ["-p", "TOUCH", "--continue"],
    "codex": ["exec", "resume", "--last", "TOUCH"],
    "qwen": ["-p", "TOUCH", "--continue"],
    "opencode": ["run", "TOUCH", "--continue"],
    "gemini": ["-p", "TOUCH", "--resume", "latest"],
    "copilot": ["-p", "TOUCH", "--continue"],
    "pi": ["-p", "TOUCH", "--continue"],
}


@pytest.mark.parametrize("name", ["claude", "codex", *(pytest.param(n, marks=pytest.mark.bulk) for n in [*LATEST][2:])])
def test_a_rule_blocks_the_first_call_of_a_continued_conversation(sandbox, model, name):
    cli = sandbox.prepare(name)
    model.on("TOUCH", shell("touch made"), "Tried.")
    sandbox.plugloom("on", "reminders", RULES, "--default")
    sandbox.run(["plugloom", "run", "--name", "mine", *cli.headless("HELLO")], input="", check=True)
    sandbox.plugloom("off", "reminders", "--default")

    sandbox.run(["plugloom", name, *LATEST[name], *cli.unasked], input="", check=True)
    assert "HELLO" in model.turns[-1].text and "NOT-THAT" in model.turns[-1].text
    assert not (sandbox.project / "made").exists()
    assert list(agents(sandbox)) == ["mine"] and "reminders" in arrows(sandbox, "mine")


def test_claude_in_a_worktree_through_a_checkout_a_restart_and_slash_resume(sandbox, model, terminal):
    cli = sandbox.prepare("claude")
    model.on("BRANCH", shell("git checkout -q -b moved"), shell("plugloom ls"), "Moved on.")
    model.on("TOUCH", shell("pwd; touch made"), "Tried it.")
    screen = terminal(["plugloom", "claude", *cli.unasked, "--autocompact", "200k", "--worktree"])
    screen.wait(cli.ready)
    wait_started(sandbox)
    screen.submit("BRANCH")
    screen.wait("Moved on.")
    agent = agents(sandbox)["project-main"]
    assert agent["root"].startswith(f"{sandbox.project}/.claude/worktrees/") and agent["branch"] == "moved"
    assert agent["project"] == str(sandbox.project)

    sandbox.plugloom("on", "reminders", "project-main", RULES)
    sandbox.plugloom("restart", "project-main")
    screen.wait("Moved on.")
    screen.submit("/clear")
    until(lambda: agents(sandbox)["project-main"]["session"] != agent["session"])
    assert agents(sandbox)["project-main"]["root"] == agent["root"]
    assert sandbox.run(["git", "worktree", "list"]).stdout.count("\n") == 2

    other = terminal(["plugloom", "run", "--name", "other", "claude", *cli.unasked], cwd=agent["root"])
    other.wait(cli.ready)
    wait_started(sandbox)
    other.submit(f"/resume {agent['session']}")
    other.wait("Moved on.")
    other.submit("TOUCH")
    other.wait("Tried it.")
    assert "NOT-THAT" in model.turns[-1].results[-1]


def test_what_comes_back_with_a_conversation_and_what_does_not(sandbox):
    sandbox.plugloom("on", "caveman", "level=lite", "--default")
    with control(sandbox) as api:
        first = Puppet(sandbox, api, "first")
        sandbox.plugloom("on", "reminders", "first", RULES)
        for card, options in [("dangerous", {}), ("caveman", {"level": "ultra"})]:
            api.put(f"/v1/agents/first/arrows/{card}", json={"options": options}).raise_for_status()
        api.delete("/v1/agents/first/arrows/radar").raise_for_status()
        first.end()
        api.delete("/v1/agents/first").raise_for_status()  # the conversation outlives its agent

        second, own = Puppet(sandbox, api, "second"), NO_TOUCH | {"runs": "rm"}
        api.put("/v1/agents/second/arrows/reminders", json={"options": {"rules": [own]}}).raise_for_status()
        second.send("started", session_id=first.id, source="resume")
    now = arrows(sandbox, "second")
    assert sorted(now) == ["caveman", "checkpoints", "reminders"]
    assert now["caveman"]["options"] == {"level": "ultra"} and now["reminders"]["options"] == {"rules": [own, NO_TOUCH]}
    assert any("dangerous was on in this conversation" in entry["reason"] for entry in journal(sandbox))


def test_a_move_brings_the_defaults_and_rules_of_the_new_place_and_lifts_none(sandbox):
    sandbox.write(".plugloom/reminders.json", {"rules": [NO_TOUCH]})
    inner = sandbox.write("inner/.plugloom/reminders.json", {"rules": [NO_TOUCH | {"runs": "rm"}]}).parents[1]
    sandbox.run(["git", "init", "-b", "trunk", inner], check=True)
    for card in ("caveman", "dangerous"):
        sandbox.plugloom("on", card, "--project", cwd=inner)
    with control(sandbox) as api:
        agent = Puppet(sandbox, api, "one")
        api.put("/v1/agents/one/arrows/reminders", json={}).raise_for_status()

        def blocks(command):
            call = {"tool": "Bash", "input": {"command": command}, "verdict": {"decision": "allow"}}
            return bool(agent.send("tool_called", id=secrets.token_hex(4), **call).get("block"))

        assert blocks("touch made") and not blocks("rm made")
        agent.send("moved", cwd=str(inner))
        assert blocks("rm made") and blocks("touch made")
    assert agents(sandbox)["one"]["branch"] == "trunk"
    assert sorted(arrows(sandbox, "one")) == ["caveman", "checkpoints", "radar", "reminders"]


def test_the_branch_follows_with_no_event(sandbox):
    launcher = sandbox.start(["plugloom", "run", "sh", "-c", "echo up; cat"], stdin=-1)
    launcher.stdout.readline()
    with control(sandbox) as api:
        for branch in ("one", "two"):
            sandbox.run(["git", "checkout", "-b", branch], check=True)
            until(lambda name=branch: api.get("/v1/agents/project-main").json()["branch"] == name)


def test_a_project_that_is_no_repository_covers_its_subfolders(sandbox):
    notes = sandbox.home / "notes"
    (notes / "a/b").mkdir(parents=True)
    sandbox.plugloom("on", "caveman", "--project", cwd=notes)
    sandbox.plugloom("run", "true", cwd=notes / "a/b")
    assert agents(sandbox)["notes"]["project"] == str(notes) and "caveman" in arrows(sandbox, "notes")


def test_the_canvas_ends_and_resumes_an_agent(sandbox, model, terminal):
    cli = sandbox.prepare("claude")
    model.on("HELLO", "Hello there.")
    screen = terminal(["plugloom", "run", "--with", "caveman", "claude", "HELLO"])
    screen.wait("Hello there.")
    wait_status(sandbox, "idle")
    before = agents(sandbox)["project-main"]
    with control(sandbox) as api:
        assert "still running" in api.post("/v1/canvas/agents/project-main/resume").text
        api.post("/v1/agents/project-main/end").raise_for_status()
        screen.wait_exit()
        assert api.post("/v1/canvas/agents/project-main/resume").raise_for_status().json()["id"] == before["id"]
    attached = terminal(["plugloom", "attach", "project-main"])
    attached.wait("Hello there.")
    attached.wait(cli.ready)
    assert "caveman" in arrows(sandbox)
