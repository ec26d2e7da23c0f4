"""pi, for real."""

import json

import pytest

from plugloom.testing.model import shell
from tests.conformance.driver import drivers

from . import scenes

pytestmark = pytest.mark.bulk

GUARD = """
export default (pi) => pi.on("tool_call", ({ input }) => {
  if (input.command?.startsWith("git branch")) return { block: true, reason: "the person's guard says no" };
});
"""


def reloading_keeps_the_bridge(talk):
    talk.terminal.submit("/reload")
    talk.wait(lambda screen: "Reloaded" in screen and "count 1" in screen)
    assert talk.run("ls PROBE-TELL").after(0).count("told-with-the-result") == 1


def test_in_the_terminal(sandbox):
    talk = scenes.begin(drivers()["pi"], sandbox)

    talk.play(*scenes.SCENES, reloading_keeps_the_bridge)


def test_no_rewrite_gets_past_an_extension_of_the_persons(model, sandbox):
    """field fault: permission-widening"""
    cli = sandbox.prepare("pi")
    sandbox.write(".pi/extensions/guard.js", GUARD)
    model.on("WORK", shell("git branch denied"), shell("plugloom ls --json"))

    sandbox.plugloom("run", "--with", "tokensaver", *cli.headless("do the WORK"))

    refusal, listing = model.turns[-1].results
    assert "the person's guard says no" in refusal
    arrow = next(arrow for arrow in json.loads(listing)[0]["arrows"] if arrow["card"] == "tokensaver")
    assert arrow["state"] == "unsupported"
    assert "extensions/guard.js" in arrow["reason"]


def test_a_host_that_is_away_is_mentioned_once(model, sandbox):
    """field fault: daemon-down"""
    cli = sandbox.prepare("pi")
    model.on("WORK", shell("plugloom stop"), *(shell(f"expr 40 + {n}") for n in range(3)), "All done.")

    done = sandbox.run(["plugloom", "run", "--with", "caveman", *cli.headless("do the WORK")], check=True)

    assert done.stdout == "All done.\n"
    assert done.stderr.count("not answering") == 1
    assert [result.strip() for result in model.turns[-1].results[1:]] == ["40", "41", "42"]


def test_a_pi_that_the_agent_starts_is_no_part_of_it(model, sandbox):
    """field fault: observer-recursion"""
    cli = sandbox.prepare("pi")
    model.on("OUTER", shell("env | grep PLUGLOOM_PI; pi -p INNER </dev/null"))

    sandbox.plugloom("run", "--with", "caveman", *cli.headless("OUTER"))

    assert "Caveman" not in model.wait_for(lambda request: request.texts("user")[0] == "INNER").text
    assert model.turns[-1].results[0].strip() == "done"
