"""The inbox and the changes in `plugloom top`, at 80 by 24."""

import time

import pytest

from plugloom.top.sheet import UNREAD_SECONDS
from tests.rig import until
from tests.rig.puppets import Puppet, control


@pytest.fixture
def one(sandbox):
    sandbox.prepare("claude")
    return Puppet(sandbox, control(sandbox), "one")


def read(screen, text):
    """A sheet takes no answer until there has been time to see it."""
    shown = screen.wait(text)
    time.sleep(UNREAD_SECONDS)
    return shown


def test_an_answer_goes_only_to_the_item_that_is_open(one, terminal):
    one.ask("meant", command="touch meant")
    one.ask("long", command="echo [b]start" + "\n" * 60 + "rm -r hidden")
    screen = terminal(["plugloom", "top"], size=(80, 24))
    screen.wait("permission: Bash touch meant")
    screen.press("i", "y", "Enter")
    read(screen, "│ touch meant")

    # It closes just before the key.
    one.send("dialog_closed", dialog="meant")
    screen.wait("This has closed")
    screen.press("y")
    screen.wait("answered already")
    screen.press("q", "Enter")
    assert "hidden" not in read(screen, "│ echo [b]start")
    screen.press("Enter", "y")
    screen.wait("│ rm -r hidden")
    assert one.answers() == []
    screen.press("y", "y")
    screen.wait("Nothing waiting")
    assert one.answers() == [("long", {"behavior": "allow"})]

    questions = [{"question": text, "options": [{"label": "Red"}, {"label": "Blue"}]} for text in ("Door?", "Roof?")]
    one.ask("asks", "AskUserQuestion", questions=questions)
    screen.wait("Door?")
    screen.press("Enter")
    read(screen, "Roof?")
    screen.press("Down", "Down", "Space", "a")
    screen.wait("Choose an option for each")
    screen.press("Tab", *"navy", "Enter", "a")
    screen.wait("Nothing waiting")
    assert one.answers()[1][1]["updatedInput"] == {"answers": {"Door?": "Blue", "Roof?": "navy"}}

    one.status("idle")
    screen.press("i", "p", *"go", "Enter")
    screen.wait("Sent to one")
    assert dict(one.actions)["say"]["text"] == "go"


def test_undo_and_redo(sandbox, one, terminal):
    one.turn("Write both", {"shared.txt": "the agent's\n", "own.txt": "new\n"})
    one.end()
    shared, own = sandbox.write("shared.txt", "the person's\n"), sandbox.project / "own.txt"
    screen = terminal(["plugloom", "top"], size=(80, 24))
    screen.wait("ended")
    screen.press("End", "c")
    assert "Write both" in screen.wait("+the agent's")

    screen.press("u")
    read(screen, "[Leave this file]")
    screen.press("y")
    screen.wait("Nothing is written")
    screen.press("Down", "Enter")
    screen.wait_gone("[Leave this file]")
    assert own.exists()
    screen.press("y")
    screen.wait("Undone.")
    assert (own.exists(), shared.read_text()) == (False, "the person's\n")

    screen.press("r")
    read(screen, "restore own.txt")
    screen.press("y")
    until(own.exists)


def test_a_long_line_in_plugloom_inbox_cannot_pose_as_another_item(one, terminal):
    one.ask("long", command="echo " + "x" * 71 + "0a1b2c3d  two  permission  1s")
    screen = terminal(["sh", "-c", "plugloom inbox; cat"], size=(80, 24))
    lines = screen.wait("yes|no").splitlines()
    assert len([line for line in lines if line[:1].strip()]) == 1
