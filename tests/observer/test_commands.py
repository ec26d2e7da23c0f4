import json

import pytest
from typer.testing import CliRunner

from plugloom import Answer, Refused, Usage
from plugloom.plugins.observer import Observer, cli
from plugloom.plugins.observer.evaluation import cases
from plugloom.plugins.observer.stats import summarise
from plugloom.providers import manage
from plugloom.testing.model import ScriptedModel
from tests.observer.helpers import ASKED, note, recorded, turn
from tests.rig import ROOT


def run(*args):
    return CliRunner().invoke(cli.app, args, catch_exceptions=False).stdout


def test_topics_are_edited_with_no_agent_and_survive_a_restart(sandbox):
    sandbox.plugloom("observer", "topics", "add", "Prompt", "caching")
    sandbox.plugloom("stop")
    assert sandbox.plugloom("observer", "topics") == "Prompt caching\n"
    refused = sandbox.run(["plugloom", "observer", "topics", "rm", "prompt cache"])
    assert refused.returncode and "Did you mean Prompt caching?" in refused.stderr


def test_notes_and_topics_can_be_listed_and_edited(agent, monkeypatch):
    monkeypatch.setattr(cli, "_act", lambda name, **given: getattr(Observer, name)(agent.plugin.shared, **given))
    for text in ("First [bold]note.", "Second."):
        turn(agent, note(text))
        agent.press("Know this already")
    first, second = (shown["id"] for shown in json.loads(run("notes", "--json")))
    assert "  First [bold]note.\n  It costs money\n" in run("notes")
    run("notes", "edit", second, "Reworded.")
    run("notes", "rm", first)
    run("topics", "rm", "first", "[bold]note")
    assert json.loads(run("topics", "--json")) == ["Second."]
    turn(agent, note("First [bold]note."))
    assert recorded(agent) == ["shown"] * 3 and "- Reworded." in agent.cli.asked[-1]
    with pytest.raises(Refused, match="No note has the id"):
        run("notes", "rm", first)
    run("notes", "clear"), run("topics", "clear")
    assert (run("notes"), run("topics")) == ("No notes yet.\n", "No known topics yet.\n")


def test_stats(agent, monkeypatch):
    turn(agent, *["Sure!"] * 9, Answer(note(), Usage(10, 5, 100)), "More.", count=60)
    agent.press("Learn more")
    agent.tool("Bash", command="git push --no-verify")
    entries = [entry._asdict() for entry in agent.journal]
    found = summarise(entries)
    assert (found["outcomes"], found["tripwires"]) == ({"parse_failed": 9, "shown": 1}, {"check_bypassed": 1})
    assert found["steps"][-1] == {"step": 60, "looks": 1, "shown": 1, "followed_up": 1}
    monkeypatch.setattr(cli, "control", lambda *_: entries)
    printed = run("stats")
    assert "10: 9 parse failed, 1 shown" in printed and "100 cache read" in printed
    assert "Estimated cost  unknown" in printed and "often breaks the format" in printed


def test_half_of_the_conversations_deserve_silence():
    loaded = cases.load()
    assert len({case.name for case in loaded}) == len(loaded) >= 60
    assert sum(not case.about for case in loaded) * 2 == len(loaded)


def test_the_docs_give_the_tripwires_true_score():
    found = json.loads(run("eval", "--json"))
    caught, deserving, alarms = found["caught"], found["deserve_a_note"], found["false_alarms"]
    row = f"| tripwires | {caught} of {deserving} | {found['off_the_point']} | {alarms} of {found['deserve_silence']} |"
    assert row in (ROOT / "docs/observer.md").read_text()


def test_eval_grades_a_models_answers(agent):
    def answer(request):
        conversation = request.text.partition("</conversation>")[0]
        said = {"p4d": note("The GPU nodes never stop."), "Rename ": note(), "CSV": "Hello!"}
        return next((text for word, text in said.items() if word in conversation), "learn: none")

    with ScriptedModel(models=["claude-haiku-4-5"]) as model:
        model.on_side(ASKED, answer)
        agent.run(manage.add("lab", model.url))
        found = json.loads(run("eval", "--provider", "lab", "--json"))
    counts = [found[name] for name in ("caught", "off_the_point", "false_alarms", "parse_failures", "failed")]
    assert (found["name"], counts) == ("claude-haiku-4-5", [1, 1, 1, 2, 0])
    assert found["spending"]["cost"] == pytest.approx(len(model.requests) * (100 * 1 + 20 * 5) / 1e6)
    with pytest.raises(Refused, match="No provider is named"):
        run("eval", "--provider", "nope")
