"""What the three bridges do beyond the conformance suite."""

import re
from pathlib import Path

from plugloom.testing.model import Held, read, write
from tests.conformance.conversation import Conversation


def begin(driver, box, *args):
    talk = Conversation(driver, box)
    box.write(box.plugloom_home / "plugins/gadget.py", Path(__file__).with_name("gadget.py").read_text())
    talk.start(*args, options=["--with", "probe,gadget"], size=(80, 40))
    talk.wait(lambda screen: "count 0" in screen)
    return talk


def views_work(talk):
    """At 80 columns: the clock ticks, a menu presses buttons, and a command opens a pane."""
    shown = re.search(r"count 0 .*?s", talk.look())[0]
    talk.wait(lambda screen: shown not in screen and "count 0" in screen)

    talk.terminal.submit("/loom")
    talk.wait(lambda screen: "Press a button" in screen)
    talk.terminal.answer("Press a button", "Enter")
    talk.wait(lambda screen: "count 1" in screen and "Press a button" not in screen)

    talk.terminal.submit("/gadget")
    screen = talk.wait(lambda screen: "<b>{red-fg}text stays text" in screen and screen)
    assert "a long row" in screen
    assert "THE-END" not in screen
    assert not talk.model.turns


def a_prompt_is_held_back(talk):
    talk.terminal.submit("something FORBIDDEN")
    talk.wait(lambda screen: "that prompt is held back" in screen)
    talk.wait_status("idle")
    assert "something FORBIDDEN" not in talk.turn().requests[0].text


def file_tools_are_neutral(talk):
    turn = talk.turn(read("missing.txt"), write("made.txt", "fresh\n"))

    assert "that file is missing" in turn.after(0)
    assert turn.requests[-1].text.count("that file is missing") == 1
    made = talk.seen("ToolFinished")[-1]["call"]
    assert made["tool"] == "Write"
    assert made["args"] == {"file_path": f"{talk.box.project}/made.txt", "content": "fresh\n"}
    assert "text stays text" not in talk.look(), "a prompt closes the pane"


def all_usage_is_reported(talk):
    before = len(talk.seen("Stepped"))
    talk.run("expr 1 + 1", "expr 2 + 2")
    steps = talk.wait(lambda _: len(steps := talk.seen("Stepped")[before:]) == 3 and steps)
    assert sum(step["usage"]["output"] for step in steps if step["usage"]) == 3 * 20


def a_prompt_in_mid_turn_is_told_too(talk):
    talk.prompt(held := Held(talk.driver.shell("expr 1 + 1")))
    held.wait()
    talk.prompt("The queued answer.", words="PROBE-TELL")
    talk.wait(lambda _: "PROBE-TELL" in talk.seen("Prompted")[-1]["text"])
    held.release()
    talk.wait(lambda screen: "The queued answer." in screen)
    talk.wait_status("idle")
    assert "told-with-the-prompt" in talk.model.turns[-1].text


def compaction_and_a_new_conversation_are_seen(talk):
    talk.terminal.submit("/compact")
    talk.wait(lambda _: talk.seen("Compacted"))
    talk.wait_status("idle")

    session = talk.agent["session"]
    talk.terminal.submit("/new")
    talk.wait(lambda screen: "ANSWER" not in screen and "count 1" in screen)
    assert "told-with-the-result" in talk.run("ls PROBE-TELL").after(0)
    assert [start["source"] for start in talk.seen("Started")] == ["startup", "clear"]
    assert talk.agent["session"] != session


SCENES = (
    views_work,
    a_prompt_is_held_back,
    file_tools_are_neutral,
    all_usage_is_reported,
    a_prompt_in_mid_turn_is_told_too,
    compaction_and_a_new_conversation_are_seen,
)
