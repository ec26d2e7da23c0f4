"""A blocking rule that an agent could have dropped stays in force until the person accepts the change."""

import json
from contextlib import contextmanager

import pytest

from plugloom import Stepped, ToolCall, ToolCalled, ToolFinished, TurnEnded
from plugloom.plugins.reminders import Reminders, files, ledger
from plugloom.testing import Harness
from tests.reminders.helpers import hookify, rule, text_of

GUARD = {"name": "guard", "when": "before_tool", "action": "block", "runs": "git push", "message": "Ask."}
HOOKIFY = hookify("event: bash\npattern: git push\naction: block")
NATIVE, MARKDOWN = ".plugloom/reminders.json", ".claude/hookify.guard.local.md"


@pytest.fixture
def file(project):
    (project / NATIVE).write_text(text_of(GUARD, rule("Read", "reminder")))
    return project / NATIVE


@contextmanager
def calling(agent, tool="Bash", status="success", **args):
    call = ToolCall(tool, args or {"command": "python tidy.py"}, "running")
    agent.send(Stepped())
    agent.send(ToolCalled(call, "allow"))
    yield
    agent.send(ToolFinished(call, status))


def guarded(agent):
    decision = agent.tool("Bash", command="git push")
    return bool(decision.block or decision.ask)


def accept(agent, path=""):
    return agent.run(Reminders.accept(agent.plugin.shared, [agent.plugin], str(path)))


@pytest.mark.parametrize(
    ("place", "before", "changed", "text"),
    [
        (NATIVE, text_of(GUARD), NATIVE, text_of()),
        (NATIVE, text_of(GUARD), NATIVE, None),
        (NATIVE, text_of(GUARD), NATIVE, text_of(GUARD | {"enabled": False})),
        (NATIVE, text_of(GUARD), NATIVE, text_of(GUARD | {"unless": {"tool": "Bash"}})),
        (NATIVE, text_of(GUARD), f"src/{NATIVE}", text_of()),
        (NATIVE, text_of(GUARD | {"action": "ask"}), NATIVE, text_of()),
        (MARKDOWN, HOOKIFY, MARKDOWN, HOOKIFY.replace("true", "false")),
        (MARKDOWN, HOOKIFY, MARKDOWN, HOOKIFY.replace("block", "warn")),
        (MARKDOWN, HOOKIFY, MARKDOWN, None),
        ("../home/reminders.json", text_of(GUARD), "../home/reminders.json", "{}"),
    ],
    ids=[
        "emptied",
        "deleted",
        "disabled",
        "changed",
        "hidden",
        "asks",
        "hookify off",
        "warns",
        "hookify deleted",
        "default",
    ],
)
def test_a_rule_stays_until_the_change_is_accepted(project, place, before, changed, text):
    (project / place).write_text(before)
    agent, file = Harness(Reminders), (project / changed).resolve()
    with calling(agent):
        file.parent.mkdir(exist_ok=True)
        file.unlink() if text is None else file.write_text(text)
    assert guarded(agent)
    assert (agent.health.state, "plugloom reminders accept" in agent.health.reason) == ("partly", True)
    assert [entry.kind for entry in agent.journal].count("held") == 1
    agent.send(TurnEnded())
    agent.reload()
    assert guarded(agent) and guarded(agent.another(Reminders))
    assert accept(agent, file) == [{"path": str(file), "rules": ["guard"]}]
    assert not guarded(agent)


def test_the_rest_of_an_agents_change_applies_and_a_rule_that_returns_is_not_held(file):
    agent = Harness(Reminders)
    with calling(agent, "Write", file_path=str(file), content=""):
        file.write_text(text_of(rule("Read", "new")))
    assert (guarded(agent), agent.tool("Read").tells) == (True, ["new"])
    assert "Accept the change" in agent.card()
    with calling(agent):
        file.write_text(json.dumps({"rules": [rule("Read"), dict(reversed(GUARD.items()))]}, indent=4))
    assert (guarded(agent), agent.health.state, accept(agent)) == (True, "live", [])


@pytest.mark.parametrize(
    "call",
    [
        {"tool": "Read", "file_path": "a"},
        {"tool": "Edit", "file_path": "a"},
        {"command": "sleep 60; git status"},
        {"command": "git push"},
    ],
    ids=["a read", "another file's edit", "a command that only reads", "a blocked call"],
)
def test_the_persons_save_applies_at_once_during(file, call):
    agent = Harness(Reminders)
    agent.tool("Bash", command="make")
    with calling(agent, **call):
        file.write_text(text_of())
    assert not guarded(agent)


def test_a_save_on_the_canvas_applies_at_once_whatever_runs(file):
    agent = Harness(Reminders)
    with calling(agent):
        Reminders.save_file(str(file), text_of(), Reminders.read_file(str(file))["version"])
    assert not guarded(agent)


@pytest.mark.parametrize(
    ("command", "held"), [(f"(sleep 9; rm {NATIVE}) &", True), ("npm run dev &", False), (f"wc {NATIVE} > n", False)]
)
def test_after_the_turn_only_a_background_command_about_rules_counts(file, command, held):
    agent = Harness(Reminders)
    agent.tool("Bash", command=command)
    agent.send(TurnEnded())
    file.unlink()
    assert guarded(agent) == held


def test_an_agent_without_the_arrow_counts_while_it_works(file):
    agent = Harness(Reminders)
    other = agent.another()
    other.agent.started -= 1
    with calling(other):
        file.write_text(text_of())
    assert guarded(agent)


@pytest.mark.parametrize("at_work", [True, False])
def test_a_change_while_the_host_was_away_is_held_if_the_agent_was_at_work(file, at_work):
    agent = Harness(Reminders)
    agent.tool("Read")
    if not at_work:
        agent.send(TurnEnded())
    agent.services.watches.clear()  # nothing notices the save
    file.write_text(text_of())
    agent.reload()
    assert guarded(agent) == at_work


def test_a_broken_file_hides_no_rules(project, file):
    agent = Harness(Reminders)
    (project / "src/.plugloom").mkdir()
    (project / "src" / NATIVE).write_text("{")
    assert guarded(agent)


def test_moving_away_lifts_no_rule(project, file):
    agent = Harness(Reminders)
    (project / "src/.git").touch()
    agent.reload()
    assert guarded(agent)


def test_a_full_disk_lifts_no_rule(file, monkeypatch):
    def refuse(*args, **kwargs):
        raise OSError("No space left on device")

    agent = Harness(Reminders)
    monkeypatch.setattr(ledger, "save_file", refuse)
    with calling(agent):
        file.write_text(text_of())
    agent.send(TurnEnded())
    agent.reload()
    assert guarded(agent)


def test_the_last_good_text_that_the_first_release_stored_is_used(file):
    agent = Harness()
    (agent.services.data_dir("reminders") / files.version(str(file))).write_text(file.read_text())
    file.write_text("{")
    assert guarded(agent.on(Reminders))
