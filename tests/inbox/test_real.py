"""Real CLIs in real terminals, with the inbox beside them. The conformance suite has the plain cases."""

import json
import random
import re
import threading
import time
from collections import Counter

import pytest

from plugloom import Capability
from plugloom.testing.model import Held, call, subagent, write
from tests.conformance.conversation import Conversation
from tests.conformance.driver import drivers

from . import scenes
from .scenes import command, dialogs, item_for, open_dialog, reply, runs, say

ANSWERING = [name for name, driver in drivers().items() if driver.support(Capability.ANSWER).level != "no"]
REMOTE = ("--with", "remote")
every_cli = pytest.mark.parametrize(
    "cli", [pytest.param(name, marks=[pytest.mark.bulk] * (name != "claude")) for name in ANSWERING]
)


def a_dialog_outlives_the_host(talk):
    before = open_dialog(talk, "restarted")
    assert not say(talk, "a prompt that waits: KEPT-PROMPT")
    talk.model.on("KEPT-PROMPT", "The kept prompt came.")
    talk.box.plugloom("stop")
    time.sleep(11)  # longer than Claude Code gives a hook that is not waiting for it
    assert talk.driver.dialog in talk.look()

    talk.box.plugloom("ls")
    item = item_for(talk, "restarted")
    assert reply(talk, before, "yes").status_code == 404
    assert f"{item['id']} permission for " in talk.box.plugloom("ls")
    assert command("restarted") in talk.box.plugloom("inbox")
    talk.box.plugloom("answer", item["id"], "yes")
    talk.wait(lambda screen: "The kept prompt came." in screen)
    talk.wait_status("idle")
    assert runs(talk, "restarted") == 1


def dangerous_mode_answers_an_open_dialog(talk):
    open_dialog(talk, "late")
    talk.on("dangerous")
    talk.wait(lambda screen: "That was late." in screen)
    talk.off("dangerous")
    talk.wait_status("idle")
    assert runs(talk, "late") == 1


def two_subagents_ask_together(talk):
    """And a third works on meanwhile."""
    shell, go = talk.driver.shell, Held(talk.driver.shell("expr 4300 + 21"))
    talk.model.on("SUB-A", shell(command("sub-a")), "A is done.")
    talk.model.on("SUB-B", shell(command("sub-b")), "B is done.")
    talk.model.on("SUB-C", go, "C is done.")
    talk.prompt([subagent(f"do SUB-{name}", f"Task {name}") for name in "ABC"], "All are done.")
    first, second = item_for(talk, "sub-a"), item_for(talk, "sub-b")
    talk.wait(lambda screen: talk.driver.dialog in screen)
    go.release()
    talk.model.wait_for(lambda request: "4321" in "".join(request.results))

    assert [item["subagent"] for item in sorted(dialogs(talk), key=lambda item: item["text"])] == ["Task A", "Task B"]
    assert reply(talk, second, "yes").is_success
    talk.wait(lambda _: runs(talk, "sub-b"))
    assert [item["id"] for item in dialogs(talk)] == [first["id"]]
    assert reply(talk, first, "no", "not A").is_success
    talk.wait_status("idle")
    assert (runs(talk, "sub-a"), runs(talk, "sub-b"), dialogs(talk)) == (0, 1, [])


def a_question_is_answered(talk):
    options = [{"label": label, "description": f"The {label} one"} for label in ("Red", "Blue")]
    asked = [{"question": f"Which {what}?", "header": what, "options": options} for what in ("door", "roof")]
    if talk.driver.cli == "claude":
        talk.prompt(call("AskUserQuestion", questions=[one | {"multiSelect": False} for one in asked]), "Noted.")
    else:
        talk.prompt(call("question", questions=asked), "Noted.")
    talk.wait(lambda screen: "Which door?" in screen)
    (item,) = talk.wait(lambda _: [item for item in dialogs(talk) if item["questions"]])
    assert "2. Blue" in talk.box.plugloom("inbox")

    talk.box.plugloom("answer", item["id"], "2", "other", "--message", "thatch")
    talk.wait(lambda screen: "Noted." in screen)
    talk.wait_status("idle")
    assert all(word in talk.model.turns[-1].results[-1] for word in ("Blue", "thatch"))


def a_plan_is_approved(talk):
    def write_plan(request):
        return write(re.search(r"/\S+/plans/\S+\.md", request.text)[0], "# The plan\nPaint it.")

    talk.prompt(call("EnterPlanMode"), write_plan, call("ExitPlanMode"), "Painting.")
    (item,) = talk.wait(lambda _: [item for item in dialogs(talk) if item["kind"] == "plan"])
    assert (item["text"], item["detail"]) == ("The plan ⏎ Paint it.", "# The plan\nPaint it.")
    assert reply(talk, item, "yes").is_success
    talk.wait(lambda screen: "Painting." in screen)
    talk.wait_status("idle")
    assert "approved" in talk.model.turns[-1].results[-1]


def an_agent_cannot_answer(talk):
    tries = "plugloom answer 00000000 yes; plugloom say one hello; plugloom interrupt one"
    talk.prompt(talk.driver.shell(tries), "Tried.")
    (item,) = talk.wait(lambda _: [item for item in dialogs(talk) if item["kind"] == "permission"])
    (own,) = talk.box.plugloom_home.glob("run/agents/*/agent.json")
    token = json.loads(own.read_text())["token"]
    with_its_token = talk.request("POST", f"/inbox/{item['id']}/answer", token=token, json={"choices": ["yes"]})
    assert with_its_token.status_code in (401, 403)

    assert reply(talk, item, "yes").is_success
    talk.wait(lambda screen: "Tried." in screen)
    talk.wait_status("idle")
    assert talk.model.turns[-1].results[-1].count("An agent may not") == 3


@every_cli
def test_dialogs_off_the_plain_path(cli, sandbox):
    talk = Conversation(drivers()[cli], sandbox).start(options=REMOTE, size=(80, 40))
    talk.play(a_dialog_outlives_the_host, dangerous_mode_answers_an_open_dialog)
    if cli in ("claude", "opencode", "kilo"):
        talk.play(two_subagents_ask_together, a_question_is_answered)
    if cli == "claude":
        talk.play(an_agent_cannot_answer, a_plan_is_approved)


@pytest.mark.bulk
@pytest.mark.parametrize("cli", ["claude", "codex", "opencode", "qwen", "pi"])
def test_the_first_prompt_can_come_from_outside(cli, sandbox):
    Conversation(drivers()[cli], sandbox).start(options=REMOTE).play(scenes.prompt)


@pytest.mark.bulk
@pytest.mark.timeout(900)
@pytest.mark.parametrize(("cli", "rounds"), [(name, 100 if name == "claude" else 12) for name in ANSWERING])
def test_both_sides_answer_at_once(cli, rounds, sandbox):
    """The terminal says yes, and the inbox yes or no. The lead of one over the other homes in on a tie."""
    talk, chance = Conversation(drivers()[cli], sandbox).start(options=REMOTE), random.Random(1)
    winners, lead, earlier = Counter(), 0.0, None
    for number in range(rounds):
        name, choice = f"round-{number}", chance.choice(["no", "yes"])
        talk.model.on(f"RACE-{number}", talk.driver.shell(command(name)), "Raced.")
        say(talk, f"RACE-{number}")
        item = item_for(talk, name)
        talk.wait(lambda screen: talk.driver.dialog in screen)
        assert earlier is None or reply(talk, earlier, "yes").status_code == 404
        time.sleep(0.4)  # a dialog takes no keys in its first moments
        assert runs(talk, name) == 0

        keys = threading.Timer(max(lead, 0), talk.terminal.press, talk.driver.yes)
        keys.start()
        time.sleep(max(-lead, 0))
        status = reply(talk, item, choice).status_code
        keys.join()
        talk.wait_status("idle")

        assert status in (200, 404)
        assert runs(talk, name) == (0 if (status, choice) == (200, "no") else 1), (name, choice, status)
        if choice == "yes":  # the model must get the result of the run, and not of the attempt that lost
            assert "answered first" not in talk.model.turns[-1].new_text
        winners["inbox" if status == 200 else "terminal"] += 1
        lead += chance.uniform(0, 0.4 / (1 + number)) * (-1 if status == 200 else 1)
        earlier = item
        print(f"{cli}, {name}: {choice} got {status}", flush=True)
    print(f"{cli}: {dict(winners)}")
    assert dialogs(talk) == []
    assert rounds < 100 or len(winners) == 2
