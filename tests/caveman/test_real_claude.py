"""Caveman in one conversation with the real Claude Code."""

import pytest

from plugloom.plugins.caveman import texts
from plugloom.testing.model import subagent
from tests.claude.ways import ON_HOOKS, ON_MOD, READY


@pytest.mark.parametrize("way", [ON_MOD, pytest.param(ON_HOOKS, marks=pytest.mark.bulk)], ids=str)
def test_one_conversation(way, sandbox, model, terminal):
    way.prepare(sandbox)
    claude = terminal(["plugloom", "run", "--name", "cave", "claude"])
    claude.wait(READY)

    def say(word):
        """What the model got with this prompt."""
        model.on(word, f"Answered {word}.")
        claude.submit(word)
        claude.wait(f"Answered {word}.")
        return model.wait_for(word)

    before = say("ONE")
    assert "Caveman" not in before.text

    sandbox.plugloom("on", "caveman", "cave")
    first = say("TWO")
    assert texts.rules("full") in first.new_text
    assert first.system == before.system
    later = say("THREE")
    assert texts.reminder("full") in later.new_text
    assert later.text.count(texts.rules("full")) == 1

    model.on("FOUR", subagent("CHILD"), "Delegated.")
    claude.submit("FOUR")
    notified = model.wait_for(lambda request: request.kind == "main" and "<task-notification>" in request.new_text)
    assert "Caveman" not in notified.new_text
    assert "Caveman" not in model.wait_for(lambda request: request.kind == "subagent").text

    sandbox.plugloom("on", "caveman", "cave", "level=wenyan")
    assert texts.rules("wenyan-full") in say("FIVE").new_text
    claude.submit("/compact")
    claude.wait("Compacted")
    assert say("SIX").text.count(texts.rules("wenyan-full")) == 1
    claude.submit("/clear")
    claude.wait_gone("Answered SIX.")
    assert say("SEVEN").text.count(texts.rules("wenyan-full")) == 1

    sandbox.plugloom("off", "caveman", "cave")
    sandbox.plugloom("stop")
    sandbox.plugloom("ls")
    assert texts.BACK_TO_NORMAL in say("EIGHT").new_text
    assert "Caveman" not in say("NINE").new_text
