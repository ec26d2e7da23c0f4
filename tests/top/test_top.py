"""`plugloom top` in a real terminal of 80 by 24."""

import os
import re
import signal

import pytest

from plugloom.testing.model import shell
from plugloom.top.form import as_typed
from tests.rig import until
from tests.rig.board import agents, arrows, host_pid
from tests.rig.puppets import Puppet, arrows_of, control

HOSTILE = "[b]x[/] [@click=app.quit]y"
GADGET = f'''
from typing import Literal
from pydantic import BaseModel, Field
from plugloom import *

class Gadget(Plugin):
    """Summary {HOSTILE}"""
    title = "Title [/]"

    class Options(BaseModel):
        word: str = Field(description="About {HOSTILE}")
        size: int = Field(3, ge=1)
        loud: bool = False
        tone: Literal["[/]low", "high"] = "[/]low"

    def band(self):
        def count(): self.state["n"] = self.state.get("n", 0) + 1
        once = None if self.state.get("gone") else Button("Once [/]", lambda: self.state.update(gone=True))
        pressed = f"pressed {{self.state.get('n', 0)}} \\x1b[2J{HOSTILE}"
        return Column(pressed, Row(once, " ", Button("Count", count), " age ", Elapsed(self.since)))

    @classmethod
    def card(cls, arrows):
        share = Button("Share", lambda: arrows[0].shared.update(n="shared!"))
        return Column(Table(["all"], [[arrows[0].shared.get("n", "none")]]), share)
'''


@pytest.fixture
def top(terminal):
    return lambda: terminal(["plugloom", "top"], size=(80, 24))


def choose(screen, cards, card):
    screen.press("2", "Home", *["Down"] * cards.index(card))


def leave(screen, dialog):
    """Escape is a key of its own only if nothing follows it at once."""
    screen.press("Escape")
    screen.wait_gone(dialog)


def click(screen, text):
    row, line = next((number, line) for number, line in enumerate(screen.screen().splitlines(), 1) if text in line)
    for end in "Mm":
        screen.press("-l", f"\x1b[<0;{line.index(text) + 2};{row}{end}")


def test_every_arrow_is_shown_at_80_columns_and_projects_are_told_apart(sandbox, top):
    api = control(sandbox)
    for owner in ("ours", "theirs"):
        Puppet(sandbox, api, f"agent-of-{owner}-api", cwd=sandbox.write(sandbox.root / owner / "api/a", "").parent)
    cards = ("caveman", "dangerous", "observer", "reminders", "tokensaver")
    for card in cards:
        api.put(f"/v1/agents/agent-of-ours-api/arrows/{card}", json={}).raise_for_status()

    rows = top().wait("new in theirs/api").partition("agent-of-theirs-api")[0]

    assert all(card in rows for card in cards) and "…" not in rows


def test_the_board(sandbox, top):
    sandbox.prepare("claude")
    sandbox.write(sandbox.plugloom_home / "plugins/gadget.py", GADGET)
    api, screen = control(sandbox), top()
    cards = [card["name"] for card in api.get("/v1/cards").json()]
    screen.wait("No agent is running")
    first, second = Puppet(sandbox, api, "first"), Puppet(sandbox, api, "second")
    second.status("waiting")
    screen.wait("2 agents · 1 waiting for you")

    # A required option opens the form, where the host's refusal shows and nothing typed is lost.
    choose(screen, cards, "gadget")
    screen.wait(f"Summary {HOSTILE}")
    screen.press("Space")
    screen.wait(f"About {HOSTILE}")
    screen.press("h", "i", "Down", "0", "Enter")
    screen.wait("greater than or equal to 1")
    screen.press("BSpace", "7", "Down", "Space")
    screen.wait("[x]")
    screen.press("Down", "Enter")
    screen.wait("high")
    screen.press("Down", "Enter")
    screen.wait_gone("[/]low")
    screen.press("Down", "Down", "Space", "C-s")
    screen.wait(re.compile("● gadget +live"))
    options = {"word": "hi", "size": 7, "loud": True, "tone": "high", "events": ["prompted"]}
    assert arrows_of(api, "first")["gadget"]["options"] == options

    screen.press("5")
    screen.wait(lambda _: re.search(r"\x1b\[(1;)?7m.*\[Share\]", screen.screen(colors=True)))  # the cursor shows
    click(screen, "[Share]")
    screen.wait("shared!")

    # A second Enter must not land on the button that moves into the place of the first.
    screen.press("1")
    age = re.search(r"age \d+s", screen.wait(f"pressed 0 {HOSTILE}"))[0]
    screen.press("Enter")
    screen.wait_gone("[Once [/]]")
    screen.press("Enter", "Down", "Enter")
    screen.wait("pressed 1")
    screen.wait_gone(age)
    assert "pressed 1" in screen.screen()

    # Keys that come at once act on the agent that they chose, and dangerous mode asks first.
    leave(screen, "esc Agents")
    screen.press("w", "2", "Home", *["Down"] * cards.index("dangerous"), "Space")
    assert "for=1h" in screen.wait("dialogs for second")
    screen.press("Enter")
    screen.wait_gone("dialogs for second")
    assert "dangerous" not in arrows_of(api, "second")
    screen.press("Space")
    screen.wait("dialogs for second")
    screen.press("y")
    screen.wait(re.compile("● dangerous +live"))
    assert "dangerous" not in arrows_of(api, "first")
    screen.press("Space")
    until(lambda: "dangerous" not in arrows_of(api, "second"))

    leave(screen, "esc Agents")
    screen.press("Down")
    choose(screen, cards, "caveman")
    screen.press("Space")
    until(lambda: "caveman" in [default["card"] for default in api.get("/v1/defaults").json()])

    first.end()
    leave(screen, "esc Agents")
    screen.wait("ended")
    screen.press("End", "x")
    screen.wait_gone("first")

    # While the host is hung or stopped, no arrow looks on.
    os.kill(host := host_pid(sandbox), signal.SIGSTOP)
    try:
        assert "●" not in screen.wait("The host is away").partition("1 Views")[0]
    finally:
        os.kill(host, signal.SIGCONT)
    screen.wait("● radar")
    sandbox.plugloom("stop")
    screen.wait("The host is away")
    screen.press("s")
    screen.wait("● caveman")

    screen.resize(30, 8)
    screen.press("q")
    assert screen.wait_exit() == 0


def test_beside_the_real_claude(model, sandbox, terminal, top):
    cli = sandbox.prepare("claude", {"permissions": {"allow": ["Bash(false)"]}})
    sandbox.plugloom("new", "step-back")
    claude, screen = terminal(["plugloom", "claude"], size=(80, 30)), top()
    claude.wait(cli.ready)
    screen.wait(re.compile("project-main +idle"))

    screen.press("2", "End", "Enter")
    screen.wait("How many failures")
    screen.press("1", "Enter")
    screen.wait(re.compile("● step-back +live"))
    model.on("FAIL", shell("false"), "It failed.")
    claude.submit("FAIL")
    claude.wait("step-back: 1 failures")
    model.wait_for("Your last calls all failed")

    screen.press("3")
    assert "on   Bash false" in screen.wait("step-back tell")
    screen.press("e")
    screen.wait("turn_ended")
    screen.press("4")
    screen.wait(re.compile(r"Bash false.*\n +step-back +tell"))
    screen.press("1")
    screen.wait("[Reset]")
    screen.press("Enter")
    claude.wait("step-back: 0 failures")

    session = agents(sandbox)["project-main"]["session"]
    screen.press("r")
    screen.wait("Restart project-main?")
    screen.press("y")
    screen.wait("was restarted")
    until(lambda: arrows(sandbox)["step-back"]["state"] == "live")
    assert agents(sandbox)["project-main"]["session"] == session


def test_it_says_so_without_a_terminal(sandbox):
    done = sandbox.run(["plugloom", "top"])
    assert (done.returncode, "needs a terminal" in done.stderr) == (1, True)


def test_a_list_is_shown_with_commas_only_if_it_reads_back_the_same():
    assert as_typed(["git status", "ls"]) == "git status, ls"
    assert [as_typed(value) for value in (["a,b"], ["[x]"], [" a"], [1])] == ['["a,b"]', '["[x]"]', '[" a"]', "[1]"]
