"""The CLIs that report no events, in a terminal: dangerous mode, and a restart onto another provider."""

import json
from contextlib import suppress

import pytest

from plugloom.testing.model import ScriptedModel
from tests.providers.people import MODEL, move_in

pytestmark = pytest.mark.bulk

# What shows when each takes a prompt, when it asks before a command, and when it is back from the restart.
SCREENS = {
    "droid": ("for help", "Yes, allow", "Auto (High)"),
    "cline": ("(Shift+Tab)", "Approve", "Auto-approve all enabled"),
    "continue": ("Ask anything", "Would you like to continue", "auto]"),
    "kimi": ("context:", "Approve", "Never Ask"),
    "vibe": ("tokens (", "Permission", "other on second"),
    "openhands": ("Type your message", "Confirm 1 action", "ctx N/A"),
}


def decline(screen, question, keys):
    for _ in range(20):  # Vibe ignores keys in a dialog's first moments
        screen.press(*keys)
        with suppress(TimeoutError):
            return screen.wait_gone(question, timeout=3)
    raise TimeoutError(screen.screen())


def dangerous_state(sandbox):
    [agent] = json.loads(sandbox.plugloom("ls", "--json"))
    return next(arrow["state"] for arrow in agent["arrows"] if arrow["card"] == "dangerous")


@pytest.mark.parametrize("cli", SCREENS)
def test_a_restart_onto_another_provider_and_into_dangerous_mode(sandbox, terminal, model, cli):
    person, (ready, question, back) = move_in(sandbox, cli), SCREENS[cli]
    asking = ["--auto-approve", "false"] if cli == "cline" else []
    with ScriptedModel(models=[MODEL]) as first, ScriptedModel(models=["other"], key="sk-second") as second:
        first.on("FIRST-TURN", "FIRST-ANSWER")
        first.on("ASK-TURN", person.shell("python3 -c \"open('asked', 'w')\""))
        second.on("SECOND-TURN", person.shell("python3 -c \"open('unasked', 'w')\""), "SECOND-ANSWER")
        sandbox.env["SECOND"] = "sk-second"
        sandbox.plugloom("providers", "add", "first", first.url)
        sandbox.plugloom("providers", "add", "second", second.url, "--key-env", "SECOND")

        screen = terminal(["plugloom", "run", "--name", "small", "--provider", "first", cli, *asking])
        if cli in ("droid", "kimi"):
            screen.wait("Trust this folder?")
            screen.press("Enter")
        screen.wait(ready, timeout=120)
        screen.submit("FIRST-TURN")
        screen.wait("FIRST-ANSWER")
        screen.submit("ASK-TURN")
        screen.wait(question)
        decline(screen, question, ["Down", "Enter"] if cli == "openhands" else ["Escape"])

        sandbox.plugloom("on", "dangerous", "small")
        assert dangerous_state(sandbox) == "needs restart"
        sandbox.plugloom("restart", "small", "--provider", "second", "--now")
        assert dangerous_state(sandbox) == "partly"
        screen.wait(back, timeout=120)
        screen.submit("SECOND-TURN")
        screen.wait("SECOND-ANSWER")

    assert "FIRST-ANSWER" in second.turns[0].text
    assert {request.model for request in second.requests} == {"other"}
    assert [(sandbox.project / name).exists() for name in ("asked", "unasked")] == [False, True]
    assert model.requests == []


def test_aider_restarts_on_its_history_and_says_yes(sandbox, terminal):
    move_in(sandbox, "aider")
    with ScriptedModel(models=[MODEL, "other"]) as lab:
        lab.on_side("FIRST-TURN", "FIRST-ANSWER")
        sandbox.plugloom("providers", "add", "lab", lab.url)
        screen = terminal(["plugloom", "run", "--name", "small", "--provider", "lab", "--model", MODEL, "aider"])
        screen.wait(lambda shown: shown.endswith(">"))
        screen.submit("FIRST-TURN")
        screen.wait(lambda shown: "Tokens:" in shown and shown.endswith(">"))

        sandbox.plugloom("on", "dangerous", "small")
        sandbox.plugloom("restart", "small", "--model", "other")
        screen.wait(lambda shown: "Restored previous" in shown and shown.endswith(">"))
        screen.submit("SECOND-TURN about README.md")  # which it would ask before adding
        request = lab.wait_for(lambda request: "SECOND-TURN" in request.text)
    assert (request.model, "FIRST-ANSWER" in request.text, "hello" in request.text) == ("other", True, True)


def test_crush_is_dangerous_from_the_start_and_cannot_restart(sandbox, terminal):
    person = move_in(sandbox, "crush")
    with ScriptedModel(models=[MODEL]) as lab:
        lab.on("LAB-TURN", person.shell("touch unasked"), "FROM-THE-LAB")
        sandbox.plugloom("providers", "add", "lab", lab.url)
        run = ["plugloom", "run", "--name", "small", "--with", "dangerous", "--provider", "lab", "crush"]
        screen = terminal(run)
        screen.wait("via lab")
        screen.submit("LAB-TURN")
        screen.wait("FROM-THE-LAB")
        assert (sandbox.project / "unasked").exists()
        assert "cannot resume" in sandbox.run(["plugloom", "restart", "small"]).stderr

        sandbox.write("crush.json", {"models": {"large": {"provider": "lab", "model": MODEL}}})
        assert "crush.json picks models" in sandbox.run(["plugloom", "run", "--provider", "lab", "crush"]).stderr
        assert "FROM-THE-LAB" in sandbox.plugloom("run", "--provider", "lab", "crush", "run", "LAB-TURN")
