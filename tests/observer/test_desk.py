from html.parser import HTMLParser
from pathlib import Path

import pytest

from plugloom import Capability, Started, SubagentEnded, SubagentStarted
from plugloom.model.capabilities import Support
from plugloom.plugins.observer import Observer
from plugloom.plugins.radar import Radar
from plugloom.testing import Harness
from tests.observer.helpers import note, recorded, steps, turn

LINE = "✦ Heads up  The cache costs more than it saves."


@pytest.fixture
def noted(agent):
    turn(agent, note())
    return agent


def test_the_band(noted):
    assert noted.band() == f"{LINE}\n1: Learn more  2: Know this already  3: Tell the agent  0: Dismiss"
    noted.reload()
    noted.press("Dismiss")
    assert (noted.band(), noted.toasts) == ("", [])
    noted.command("observer")
    assert noted.cli.panes == ["observer"]
    assert noted.pane().startswith(f"{LINE}\n✓ Dismissed.") and "It costs money\nEach write is billed." in noted.pane()


def test_no_digit_is_offered_while_a_dialog_can_arise(agent):
    agent.cli.answers.append(note())
    agent.prompt()
    steps(agent)
    assert "1:" not in agent.band() and "/observer" in agent.band()
    agent.send(SubagentStarted("scan", subagent="a1"))
    turn(agent, count=0)
    assert "1:" not in agent.band() and "/observer" in agent.band()
    assert not any(f"{digit}: " in agent.pane() for digit in range(10))
    agent.send(SubagentEnded(subagent="a1"))
    assert "1: Learn more" in agent.band()
    agent.agent.typing = True
    agent.reload()
    assert "Send or clear your input" in agent.band()


def test_a_note_outranks_radar_rows():
    agent = Harness(Radar).on(Observer)
    agent.send(SubagentStarted("scan", subagent="a1"))
    turn(agent, note())
    assert agent.band().startswith(LINE) and agent.band().endswith("● scan 0s · 0 tools")


@pytest.mark.parametrize(
    ("field", "value", "more"),
    [("size", (0, 80), "/observer"), ("supports", {Capability.DRAW: Support("no")}, "plugloom observer notes")],
)
def test_with_no_room_for_a_band_it_is_a_toast(agent, field, value, more):
    setattr(agent.cli, field, value)
    turn(agent, note())
    assert agent.toasts == [f"✦ Heads up: The cache costs more than it saves. (more: {more})"]


def test_a_band_of_mere_text_points_to_no_slash_command(agent):
    agent.cli.supports = {Capability.DRAW: Support("partly")}
    agent.cli.answers.append(note())
    agent.prompt()
    steps(agent)
    assert agent.band().endswith("More: plugloom observer notes") and len(agent.toasts) == 1


def test_follow_ups_ask_again_and_give_the_band_back(noted):
    noted.cli.answers += ["First.", "Simple.", "Short.", "Long."]
    for label, said, words in [
        ("Learn more", "First.", 100),
        ("Simpler words", "Simple.", 100),
        ("Less detail", "Short.", 40),
        ("More detail", "Long.", 200),
    ]:
        noted.advance(15)
        noted.press(label)
        assert noted.band().startswith(f"It costs money\n{said}\n1: Simpler words")
        assert f"at most {words} words" in noted.cli.asked[-1]
    noted.advance(19)
    assert noted.band()
    noted.advance(1)
    assert noted.band() == ""
    noted.reload()
    assert "Long." in noted.pane()
    noted.press("Simpler words")
    assert "Simple." in noted.pane() and len(noted.cli.asked) == 5
    assert recorded(noted, "answered", "answer") == ["learned"]
    assert recorded(noted, "explained") == ["shown"] * 4


def test_an_explanation_that_the_band_cannot_hold_opens_the_pane(noted):
    noted.cli.size = (4, 80)
    noted.cli.answers.append("Word " * 90)
    noted.press("Learn more")
    assert noted.cli.panes == ["observer"]
    assert "Word Word" in noted.pane() and noted.band() == ""


def test_an_explanation_that_outgrows_the_band_points_to_the_pane(noted):
    noted.cli.size = (16, 80)
    noted.cli.answers.append("Word " * 300)
    noted.press("Learn more")
    assert (noted.cli.panes, noted.band()) == ([], f"{LINE}\nThe explanation is in /observer.")


def test_without_a_second_answer_the_first_detail_stands(noted):
    noted.cli.supports = {Capability.ASK: Support("no")}
    noted.press("Learn more")
    assert "Each write is billed.\nNo more detail: This CLI cannot fork" in noted.band()


def test_chat_fills_an_empty_input_only(noted):
    noted.press("Learn more")
    noted.cli.input = "my draft"
    noted.press("Chat in main session")
    assert noted.cli.input == "my draft" and "Send or clear your input first." in noted.band()
    noted.cli.input = ""
    noted.press("Chat in main session")
    assert (noted.cli.input, noted.band()) == ("Let's talk about this: The cache costs more than it saves.", "")


def test_model_text_stays_text_on_the_learning_page(agent):
    hostile = "</p></title><script>alert(1)</script><img src=x> &amp; {title}"
    turn(agent, f"learn: A {hostile}.\nexplain:\n**{hostile}**\n{hostile}", hostile, f"Lesson {hostile}")
    agent.press("Learn more")
    agent.press("Learning page")
    path = Path(agent.band().partition("file://")[2].splitlines()[0])
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(path.read_text())
    assert tags == {"html", "meta", "title", "style", "h1", "h2", "p", "b", "blockquote", "footer"}
    assert f"Lesson {hostile}" in texts
    assert path.stat().st_mode & 0o077 == 0

    agent.cli.answers.append("")
    agent.press("Learning page")
    assert "Lesson" in path.read_text() and "nothing more" in agent.band()


def test_the_pane_reaches_every_note(noted):
    noted.send(Started("clear"))
    assert noted.band() == ""
    turn(noted, note("A second note."))
    noted.press("Older")
    assert noted.pane().startswith(LINE)
    noted.command("observer")
    assert "A second note." in noted.pane()
