"""What every CLI must do. The scenes follow each other in one conversation, and leave only the probe's arrow."""

import json
import os
import signal
import time
from dataclasses import dataclass

from plugloom import Capability
from plugloom.plugins.caveman import texts
from plugloom.testing.model import Held, error
from tests.rig.board import journal

from .conversation import NAME, lines_of
from .driver import ASKED, DENIED

AWAY = "not answering"


def status_is_true_with_no_arrows(talk):
    talk.prompt(held := Held("The first answer."))
    held.wait()
    talk.wait_status("working")
    held.release()
    talk.wait(lambda screen: "The first answer." in screen)
    talk.wait_status("idle")
    (listed,) = json.loads(talk.box.plugloom("ls", "--json"))
    assert (listed["name"], listed["cli"], listed["status"], listed["arrows"]) == (NAME, talk.driver.cli, "idle", [])


def arrows_switch_on_and_off(talk):
    """One rule fits every CLI's names for commands, edits and failures."""

    def said(text):
        return {"target": "conversation", "content": text}

    rules = [
        {"name": "command", "tool": 'Bash(command ~ "expr 4*")', "message": said("after-the-command")},
        {"name": "failure", "tool": "Bash", "output": {"status": "error"}, "message": said("after-the-failure")},
        {"name": "edit", "tool": 'Edit(file_path ~ "*README.md")', "message": said("after-the-edit")},
    ]
    file = talk.box.write(talk.box.root / "rules.json", {"rules": rules})
    readme, shell = talk.box.project / "README.md", talk.driver.shell
    talk.box.plugloom("on", "reminders", NAME, f"file={file}")
    talk.on("caveman")
    for arrow in talk.agent["arrows"]:
        assert arrow["state"] == "live", arrow["reason"]

    turn = talk.turn(shell("expr 40 + 2"), shell("ls no-such-file"), *talk.driver.edit(readme, "hello", "goodbye"))
    assert texts.LEVELS["full"] in turn.requests[0].new_text
    assert "42" in turn.after(0)
    assert "after-the-command" in turn.after(0)
    assert "after-the-failure" in turn.after(1 if talk.driver.tells_after_failures else 2)
    assert "after-the-edit" in turn.requests[-1].new_text
    assert [turn.news.count(f"after-the-{what}") for what in ("command", "failure", "edit")] == [1, 1, 1]
    assert readme.read_text() == "goodbye\n"

    talk.box.plugloom("off", "reminders", NAME)
    talk.off("caveman")
    turn = talk.run("expr 40 + 3")
    assert texts.BACK_TO_NORMAL in turn.requests[0].new_text
    assert "after-the-" not in turn.news
    assert texts.reminder("full") not in turn.news


def usage_adds_up(talk):
    """The scripted model reports 120 tokens for each step."""

    def total():
        return sum(sum(used["usage"].values()) for used in talk.seen("TokensUsed") if used["subagent"] is None)

    def earlier_turns_are_counted(_):
        tokens = talk.api("GET", f"/agents/{NAME}/recap")["tokens"] or {}
        return sum(tokens.values()) >= 120 * len(talk.model.turns)

    talk.wait(earlier_turns_are_counted)  # a transcript can lag for seconds
    before = total()
    talk.run("expr 1 + 1", "expr 1 + 2", "expr 1 + 3")
    talk.wait(lambda _: total() >= before + 480)
    assert total() == before + 480


def own_hook_still_runs(talk):
    log = talk.box.root / "own-hook.log"
    before = len(lines_of(log))
    talk.run("expr 1 + 1")
    talk.wait(lambda _: len(lines_of(log)) == before + 1)


def status_is_true_after_an_error_and_an_interrupt(talk):
    ended = len(talk.seen("TurnEnded"))
    talk.prompt(error("the scripted outage"))
    talk.wait(lambda _: len(talk.seen("TurnEnded")) > ended)
    talk.wait_status("idle")

    talk.prompt(held := Held())
    held.wait()
    talk.wait_status("working")
    for number, key in enumerate(talk.driver.interrupt):
        if number and talk.cli.name == "opencode":
            talk.wait(lambda screen: "again to interrupt" in screen)
        talk.terminal.press(key)
        time.sleep(0.3)  # a terminal reads a key that comes right after Escape as one with Alt
    talk.wait_status("idle")
    held.release()
    talk.wait(lambda _: len(talk.seen("TurnEnded")) > ended + 1)
    assert [turn["reason"] for turn in talk.seen("TurnEnded")[ended:]] == ["error", "interrupted"]
    talk.terminal.press("C-u")  # some CLIs put the interrupted prompt back
    time.sleep(0.3)  # Droid loses a letter that comes right after that key


@dataclass
class Fate:
    """What became of an allowed, an asked and a denied command."""

    asked: list
    ran: list
    rewritten: list


def try_commands(talk):
    number = talk.number()
    file = talk.box.write(f"new-{number}.txt", "text\n").name
    commands = {"allowed": "git status", "asked": f"{ASKED} {file}"}
    commands |= {"denied": f"{DENIED} new-{number}"} if talk.driver.denies else {}
    log = talk.box.root / "rtk.log"
    before = len(lines_of(log))

    turn = talk.run(*commands.values())

    ran = {
        "allowed": file in turn.after(0),
        "asked": talk.box.run(["git", "ls-files", file]).stdout,
        "denied": talk.box.run(["git", "branch", "--list", f"new-{number}"]).stdout,
    }
    kinds = list(commands)
    fate = Fate(
        asked=[kinds[step] for step in turn.dialogs],
        ran=[kind for kind in kinds if ran[kind]],
        rewritten=[kind for kind in kinds if commands[kind] in lines_of(log)[before:]],
    )
    for step, screen in turn.dialogs.items():
        assert commands[kinds[step]] in screen
        assert kinds[step] not in fate.rewritten, "a dialog showed one command while another ran"
    return fate


def switch_dangerous(talk, on):
    live = talk.claims(Capability.APPROVE) != "launch"
    arrow = talk.on("dangerous") if on else talk.off("dangerous")
    if not live:
        assert arrow["state"] == "needs restart"
        talk.restart()
    arrow = talk.arrow("dangerous")
    assert arrow["state"] in ("live", "partly") if on else arrow is None


def permissions_are_the_persons(talk):
    """field fault: permission-widening. With and without the token saver, and with dangerous mode on and off."""
    rewrites = talk.claims(Capability.REWRITE)
    usual = try_commands(talk)
    assert usual == Fate(asked=["asked"] * bool(talk.driver.dialog), ran=["allowed", "asked"], rewritten=[])

    assert (talk.on("tokensaver")["state"] == "unsupported") == (rewrites == talk.claims(Capability.REPLACE) == "no")
    if rewrites != "no":
        saving = try_commands(talk)
        assert (saving.asked, saving.ran) == (usual.asked, usual.ran)
        assert "allowed" in saving.rewritten or rewrites != "live"
        assert saving.rewritten or talk.arrow("tokensaver")["state"] != "live"

    if talk.claims(Capability.APPROVE) == "no":
        assert talk.on("dangerous")["state"] == "unsupported"
        talk.off("dangerous")
    else:
        switch_dangerous(talk, on=True)
        unattended = try_commands(talk)
        assert (unattended.asked, unattended.ran) == ([], usual.ran)
        assert bool(unattended.rewritten) == (rewrites != "no")
        talk.off("tokensaver")
        assert try_commands(talk) == Fate(asked=[], ran=usual.ran, rewritten=[])
        switch_dangerous(talk, on=False)
        assert try_commands(talk) == usual
    if talk.arrow("tokensaver"):
        talk.off("tokensaver")


def fails_open(talk):
    """field fault: daemon-down."""
    approves = talk.claims(Capability.APPROVE) in ("live", "partly")
    if approves:
        talk.on("dangerous")
    file = talk.box.write("while-away.txt", "text\n").name
    talk.box.plugloom("stop")
    talk.screens.clear()

    turn = talk.run("expr 50 + 1", "expr 50 + 2 + PROBE-TELL", f"{ASKED} {file}", host=False)

    assert "51" in turn.after(0)
    assert "told-with" not in turn.news
    assert list(turn.dialogs) == [2] * bool(talk.driver.dialog)
    if talk.claims(Capability.TOAST) != "no":
        talk.wait(lambda _: talk.has_shown(AWAY))
    assert max(screen.count(AWAY) for screen in talk.screens) <= 1
    assert not talk.has_shown("hook error")

    talk.box.plugloom("ls")
    late = comes_back(talk)
    (missed,) = [entry["reason"] for entry in journal(talk.box) if entry["kind"] == "missed"]
    count, words = missed.split(" ", 1)
    assert words == "tool calls went by with no host, so no plugin could stop them."
    assert 3 <= int(count) <= 4 + late  # the bridge may also come back between a call and its result
    if approves:
        talk.off("dangerous")


def outlasts_a_hung_host(talk):
    host = int((talk.box.plugloom_home / "run/host.pid").read_text())
    os.kill(host, signal.SIGSTOP)
    try:
        turn = talk.run(*(f"expr 60 + {n}" for n in range(3)), host=False)
    finally:
        os.kill(host, signal.SIGCONT)
    assert "62" in turn.after(2)
    waits = [later.time - earlier.time for earlier, later in zip(turn.requests, turn.requests[1:], strict=False)]
    (identity,) = talk.box.plugloom_home.glob("run/agents/*/agent.json")
    assert min(waits) < json.loads(identity.read_text())["patience"], "every call waited for the hung host"
    talk.box.plugloom("ls")  # after a long freeze the watchdog may end the host, and this waits for the next
    comes_back(talk)


def comes_back(talk):
    """A bridge takes a moment to call again, so turns may still go by without it. Returns how many did."""
    late = next((n for n in range(4) if "told-with-the-result" in talk.run("ls PROBE-TELL").after(0)), None)
    assert late is not None
    assert talk.arrow("probe")["state"] == ("live" if talk.claims(Capability.REPLACE) == "live" else "partly")
    return late


def restart_keeps_the_conversation(talk):
    talk.turn(words="remember the word marzipan")
    before = talk.agent

    talk.restart()
    turn = talk.run("ls PROBE-TELL")

    assert "marzipan" in turn.requests[0].text
    assert "told-with-the-result" in turn.after(0)
    after = talk.agent
    assert after["id"] == before["id"]
    assert [arrow["card"] for arrow in after["arrows"]] == [arrow["card"] for arrow in before["arrows"]]


def ends(talk):
    talk.terminal.submit(talk.driver.quit)
    assert talk.terminal.wait_exit() == 0
    talk.wait_status("ended")
    assert "plugloom" not in (talk.box.home / talk.cli.settings_file).read_text()
