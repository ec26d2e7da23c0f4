"""plugloom outside its checkout, with only the dependencies that it declares."""

import itertools
import json
import re
import shlex
import shutil
from importlib.metadata import entry_points

import pytest
from playwright.sync_api import expect

from plugloom.commands.app import COMMANDS
from plugloom.testing.model import shell
from tests.canvas.tab import Tab, chromium
from tests.install.ways import PYTHONS, install
from tests.rig.board import RULE, wait_started
from tests.rig.puppets import control

REMOVERS = {"uv": "uv tool uninstall", "pipx": "pipx uninstall", "pip": "-m pip uninstall"}
MATRIX = itertools.product(REMOVERS, ("wheel", "git"), ("oldest", "newest"))
TOURED = {("uv", "git", "newest"), ("pipx", "wheel", "newest"), ("pip", "git", "oldest")}
"""The tour is the slowest part, so it plays once for each installer, and at least once for each source and Python."""
TOUR = (
    "the model got the test output, and nothing more",
    "$ plugloom on reminders shop file=rules.json",
    "the model got the test output, and “The tests write to build/",
    "$ plugloom off reminders shop",
    "the model got the test output, and nothing more",
    "docs ❯ run the tests",
    "the model got the test output, and “The tests write to build/",
    "● scan src",
    "✓ scan src",
    "$ plugloom on tokensaver shop",
    "$ plugloom on caveman shop level=ultra",
    "$ plugloom inbox",
    "│ rm notes.txt",
    "The stray file is gone",
    "$ plugloom undo shop --yes",
    "An idea that is in no commit.",
    "the model got “The user undid your changes to notes.txt",
    "Do you want to proceed",
    "with no dialog; the file is there",
    "$ plugloom log shop --effects",
    "In a terminal, the demo also opens the canvas",
)


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("installer", "source", "python"),
    [("uv", "wheel", "own"), *(pytest.param(*way, marks=pytest.mark.bulk) for way in MATRIX)],
)
def test_it_installs_works_and_uninstalls(sandbox, model, sources, installer, source, python):
    env = install(sandbox, installer, sources[source], PYTHONS[python])

    listed = sandbox.plugloom("--help")
    assert [name for group in COMMANDS.values() for name in group if f" {name} " not in listed] == []
    sandbox.plugloom("new", "step-back")
    cards = json.loads(sandbox.plugloom("cards", "--json"))
    shipped = entry_points(group="plugloom.plugins").names
    assert {card["name"]: card["error"] or None for card in cards} == dict.fromkeys({*shipped, "step-back"})
    do_the_main_job(sandbox, model)
    if python == "own" or (installer, source, python) in TOURED:
        take_the_tour(sandbox)

    remover = sandbox.plugloom("uninstall", "--yes", "--everything").splitlines()[-1]
    assert REMOVERS[installer] in remover
    sandbox.run(shlex.split(remover), env=env, input="y\n", check=True)
    assert not list(sandbox.plugloom_home.iterdir())
    assert not shutil.which("plugloom", path=sandbox.env["PATH"])


def do_the_main_job(sandbox, model):
    """An arrow goes on and off while the real Claude Code runs, and the canvas shows it."""

    def turn(word):
        model.on(word, shell("echo hello"), f"{word} is over")
        screen.submit(word)
        screen.wait(f"{word} is over")
        return model.turns[-1].new_text

    claude = sandbox.prepare("claude", {"permissions": {"allow": ["Bash(echo:*)"]}})
    sandbox.write("rules.json", {"rules": [RULE]})
    screen = sandbox.terminal(["plugloom", "claude"], size=(80, 24))
    screen.wait(claude.ready)
    wait_started(sandbox)
    assert "live" in sandbox.plugloom("on", "reminders", "file=rules.json")
    assert "MARK-1" in turn("FIRST")

    with control(sandbox) as api, chromium() as browser:
        tab = Tab(browser, api)
        expect(tab.node("project-main")).to_contain_text("Idle")
        expect(tab.arrow("project-main", "Reminders")).to_be_attached()
        sandbox.plugloom("off", "reminders")
        expect(tab.arrow("project-main", "Reminders")).not_to_be_attached()
        assert tab.faults == []
    assert "MARK-1" not in turn("SECOND")
    screen.submit("/exit")
    assert screen.wait_exit() == 0


def take_the_tour(sandbox):
    said = rest = sandbox.plugloom("demo", timeout=280)
    for line in TOUR:
        _, found, rest = rest.partition(line)
        assert found, f"{line!r} is missing or out of order in:\n{said}"
    whole, shortened = map(int, re.findall(r"the model got (\d+) characters", said))
    assert shortened < whole
