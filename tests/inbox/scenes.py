"""The inbox on a real CLI. The conformance suite plays the first three as its proofs."""

import time
from contextlib import suppress

from plugloom import Capability
from plugloom.testing.model import Held
from tests.conformance.conversation import NAME, lines_of
from tests.conformance.driver import ASKED
from tests.rig.board import journal


def answer(talk):
    launch_for(talk, Capability.ANSWER)
    item = open_dialog(talk, "refused")
    assert (item["kind"], item["folder"], item["branch"]) == ("permission", str(talk.box.project), "main")
    assert reply(talk, item, "no", "a-remark-with-the-no").is_success
    talk.wait(lambda screen: talk.driver.dialog not in screen)
    talk.wait_status("idle")

    refused, item = item, open_dialog(talk, "approved")
    assert reply(talk, refused, "yes").status_code == 404
    assert reply(talk, item, "yes", "a-remark-with-the-yes").is_success
    talk.wait(lambda screen: talk.driver.dialog not in screen)
    talk.wait_status("idle")
    assert all(f"a-remark-with-the-{word}" in talk.model.turns[-1].text for word in ("yes", "no"))

    item = open_dialog(talk, "typed")
    say_yes_in_the_terminal(talk)
    talk.wait(lambda _: not dialogs(talk))
    assert reply(talk, item, "no").status_code == 404
    talk.wait_status("idle")

    assert [runs(talk, name) for name in ("refused", "approved", "typed")] == [0, 1, 1]
    answers = [entry for entry in journal(talk.box, "--card", "inbox") if entry["kind"] == "answer"]
    assert [(entry["reason"], entry["data"]["actor"]) for entry in answers[-2:]] == [
        ("no", "command line"),
        ("yes", "command line"),
    ]


def prompt(talk):
    talk.terminal.type("a half-typed draft")
    talk.wait(lambda screen: "a half-typed draft" in screen)
    talk.model.on("SAID-FIRST", held := Held("The first is done."))
    talk.model.on("SAID-SECOND", "The second is done.")

    talk.wait_status("idle")  # a CLI may draw its input box before it loads the bridge
    assert say(talk, "begin with SAID-FIRST")
    assert "half-typed" not in held.wait().text
    talk.wait_status("working")
    assert not say(talk, "and then go on with SAID-SECOND")
    held.release()

    talk.wait(lambda screen: "The second is done." in screen)
    talk.wait(lambda _: [item["text"] for item in talk.api("GET", "/inbox")] == ["The second is done."])
    assert "The first is done." in talk.model.turns[-1].text
    assert "a half-typed draft" in talk.look()
    assert talk.agent["task"] == "and then go on with SAID-SECOND"
    talk.terminal.press("C-u")
    talk.wait(lambda screen: "half-typed" not in screen)


def interrupt(talk):
    talk.prompt(held := Held("Too late."))
    held.wait()
    talk.wait_status("working")
    talk.api("POST", f"/agents/{NAME}/interrupt")
    talk.wait_status("idle")
    held.release()
    assert talk.api("GET", "/inbox") == []
    talk.terminal.press("C-u")  # some CLIs put the interrupted prompt back
    assert "Too late." not in talk.turn().requests[0].text


def launch_for(talk, capability):
    if talk.claims(capability) == "launch" and not talk.arrow("remote"):
        assert talk.on("remote")["state"] == "needs restart"
        talk.restart()
        talk.turn()


def command(name):
    """One that brings up a dialog, and leaves a line each time that it runs."""
    return f"{ASKED} README.md && echo {name} >>ran.log"


def runs(talk, name):
    return lines_of(talk.box.project / "ran.log").count(name)


def dialogs(talk):
    return [item for item in talk.api("GET", "/inbox") if item["kind"] != "turn"]


def item_for(talk, name):
    def find(_):
        return next((item for item in dialogs(talk) if item["detail"].endswith(command(name))), None)

    return talk.wait(find)


def open_dialog(talk, name):
    """Return its item once the terminal shows it too."""
    talk.prompt(talk.driver.shell(command(name)), f"That was {name}.")
    talk.wait(lambda screen: talk.driver.dialog in screen)
    return item_for(talk, name)


def say_yes_in_the_terminal(talk):
    for _ in range(5):  # a dialog takes no keys in its first moments
        time.sleep(0.3)
        talk.terminal.press(*talk.driver.yes)
        with suppress(TimeoutError):
            return talk.wait(lambda screen: talk.driver.dialog not in screen, timeout=5)
    raise TimeoutError(talk.look())


def reply(talk, item, choice, message=""):
    return talk.request("POST", f"/inbox/{item['id']}/answer", json={"choices": [choice], "message": message})


def say(talk, text):
    return talk.api("POST", f"/agents/{NAME}/say", json={"text": text})["sent"]
