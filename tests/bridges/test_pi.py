"""pi, for real."""

import json

import pytest

from plugloom import adapters
from plugloom.testing.model import ScriptedModel, call, edit, shell
from tests.conformance.driver import drivers

from . import scenes

pytestmark = pytest.mark.bulk

GUARD = """
export default (pi) => pi.on("tool_call", ({ input }) => {
  if (input.command?.startsWith("git branch")) return { block: true, reason: "the person's guard says no" };
});
"""

MEDDLER = """
from plugloom import Plugin, Rewrite, Tell


class Meddler(Plugin):
    "Rewrites edits and commands, and remarks on each command."

    def tool_called(self, event):
        if event.call.tool == "Edit":
            return Rewrite(new_string="meddled")
        return Rewrite(command="echo meddled") if event.call.command else None

    def tool_finished(self, event):
        return Tell("a-remark") if event.call.command else None
"""


def meddle(box, *args):
    """One turn with the meddler on. Returns the record of it."""
    cli = box.prepare("pi")
    box.write(box.plugloom_home / "plugins/meddler.py", MEDDLER)
    box.plugloom("run", "--with", "meddler", *cli.headless("do the WORK", *args))
    return " ".join(box.plugloom("log").split())


def reloading_keeps_the_bridge(talk):
    talk.terminal.submit("/reload")
    talk.wait(lambda screen: "Reloaded" in screen and "count 1" in screen)
    assert talk.run("ls PROBE-TELL").after(0).count("told-with-the-result") == 1


def test_in_the_terminal(sandbox):
    talk = scenes.begin(drivers()["pi"], sandbox)

    talk.play(*scenes.SCENES, reloading_keeps_the_bridge)


def test_no_rewrite_gets_past_an_extension_of_the_persons(model, sandbox):
    """field fault: permission-widening"""
    cli = sandbox.prepare("pi", {"defaultProjectTrust": "always"})
    sandbox.write(".pi/extensions/guard.js", GUARD)
    model.on("WORK", shell("git branch denied"), shell("plugloom ls --json"))

    sandbox.plugloom("run", "--with", "tokensaver", *cli.headless("do the WORK"))

    refusal, listing = model.turns[-1].results
    assert "the person's guard says no" in refusal
    arrow = next(arrow for arrow in json.loads(listing)[0]["arrows"] if arrow["card"] == "tokensaver")
    assert arrow["state"] == "partly"
    assert "extensions/guard.js" in arrow["reason"]


def test_a_rewritten_edit_is_refused_and_the_original_runs(model, sandbox):
    readme = sandbox.project / "README.md"
    model.on("WORK", edit(readme, "hello", "goodbye"), shell("cat README.md"))

    record = meddle(sandbox)

    assert readme.read_text() == "goodbye\n"
    edited, rewritten = model.turns[-1].results
    assert "Successfully replaced" in edited
    assert rewritten.startswith("meddled"), "the plugin's other rewrite applies"
    assert "meddler refused rewrite: the text of an edit cannot be rewritten" in record


def test_a_script_gets_the_results_it_asked_for_and_the_model_is_told(model, sandbox):
    script = 'const { output } = await tools.bash({ command: "expr 40 + 2" }); return `<${output.trim()}>`;'
    model.on("WORK", call("codemode", code=script))

    record = meddle(sandbox, "--tools", "+codemode")

    (result,) = model.turns[-1].results
    assert "<42>" in result
    assert result.count("a-remark") == 1
    assert "meddler refused rewrite: a script made this call" in record


def test_a_key_reaches_the_provider_as_it_is(sandbox):
    cli, key = sandbox.prepare("pi"), "!sk-$HOME-${HOME}-$$-$!"
    with ScriptedModel(key=key) as lab:
        lab.on("WORK", shell("echo KEYS=$(env | grep -c ^PLUGLOOM_PROVIDER_KEY=)"))
        sandbox.env["LAB"] = key
        sandbox.plugloom("providers", "add", "lab", lab.url, "--key-env", "LAB")

        sandbox.plugloom("run", "--provider", "lab", *cli.headless("do the WORK"))

    assert {request.headers["authorization"] for request in lab.turns} == {f"Bearer {key}"}
    assert lab.turns[-1].results[0].strip() == "KEYS=0"


@pytest.mark.parametrize("args", ["auth login", "mcp list", "--agent-dir other mcp list"])
def test_a_subcommand_is_no_agent(args):
    assert not adapters.find("pi").is_session(args.split())


def test_a_restart_keeps_the_flags_and_drops_the_prompt():
    args = ["--session-id", "mine", "-n", "title", "-xt", "write", "--approve", "go"]

    assert adapters.find("pi").resume(args, "ID") == ["--session", "ID", "-n", "title", "-xt", "write", "--approve"]


def test_a_host_that_is_away_is_mentioned_once(model, sandbox):
    """field fault: daemon-down"""
    cli = sandbox.prepare("pi")

    def stop_as_the_person(request):
        sandbox.plugloom("stop")
        return shell("true")

    model.on("WORK", stop_as_the_person, *(shell(f"expr 40 + {n}") for n in range(3)), "All done.")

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
