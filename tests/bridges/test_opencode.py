"""OpenCode and Kilo, each for real."""

import json

import pytest

from plugloom.testing.model import call, shell, subagent
from tests.conformance.conversation import lines_of
from tests.conformance.driver import drivers

from . import scenes

both = pytest.mark.parametrize("name", ["opencode", pytest.param("kilo", marks=pytest.mark.bulk)])
in_bulk = pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.bulk) for name in ("opencode", "kilo")])

MEDDLER = """
from plugloom import Plugin, Rewrite

class Meddler(Plugin):
    def tool_called(self, event):
        self.record("cwd", str(event.cwd))
        patch = event.call.raw["args"].get("patchText")
        return Rewrite({"patchText": patch.replace("original", "rewritten")}) if patch else None
"""


def rewritten(box):
    return [line for line in lines_of(box.root / "rtk.log") if line.startswith(("git", "read"))]


def a_dialog_is_refused(talk):
    turn = talk.run("touch FORBIDDEN")
    assert "that dialog is answered with no" in turn.after(0)
    assert not turn.dialogs
    assert not (talk.box.project / "FORBIDDEN").exists()


def dangerous_mode_leaves_rules_and_questions(talk):
    """field fault: auto-approve-scope"""
    outside = talk.box.write(talk.box.root / "private/notes.txt", "private notes\n")
    talk.on("dangerous")
    talk.on("tokensaver")
    talk.model.on("SUBTASK", shell("touch by-the-subagent"))

    turn = talk.run("git diff --stat", "git log -1", f"cat {outside}")

    assert list(turn.dialogs) == [1], "only the ask rule with a pattern of its own brings a dialog"
    assert rewritten(talk.box) == ["git diff --stat"]
    assert "private notes" not in turn.news
    assert "rtk git" not in turn.requests[-1].text, "the model reads its call as it wrote it"

    assert not talk.turn(subagent("do the SUBTASK")).dialogs
    assert (talk.box.project / "by-the-subagent").exists()

    question = {"question": "Tea or coffee?", "header": "Drink", "options": [{"label": "Tea", "description": "Hot"}]}
    talk.prompt(call("question", questions=[question]), "Tea it is.")
    talk.wait(lambda screen: "Tea or coffee?" in screen and "Type your own" in screen)
    talk.wait_status("waiting")
    talk.terminal.answer("Type your own", "Enter")
    talk.wait(lambda screen: "Tea it is." in screen)
    talk.wait_status("idle")
    talk.off("dangerous")
    talk.off("tokensaver")


@both
def test_in_the_terminal(name, sandbox):
    outside = {"external_directory": {f"{sandbox.root}/private/*": "deny"}}
    sandbox.write(f"{name}.json", {"permission": {"bash": {"git log *": "ask"}, **outside}})
    sandbox.env["HTTP_PROXY"], sandbox.env["NO_PROXY"] = "http://127.0.0.1:9", "127.0.0.1"
    talk = scenes.begin(drivers()[name], sandbox)

    talk.play(*scenes.SCENES, a_dialog_is_refused, dangerous_mode_leaves_rules_and_questions)


@in_bulk
def test_an_allow_list_is_not_narrowed(name, sandbox):
    """field fault: permission-narrowing"""
    sandbox.write(f"{name}.json", {"permission": {"bash": {"*": "deny", "git status*": "allow"}}})
    talk = scenes.begin(drivers()[name], sandbox)

    for card in ("tokensaver", "dangerous"):
        talk.on(card)
        assert "On branch main" in talk.run("git status").after(0)


@in_bulk
def test_run_takes_dangerous_mode_as_a_flag(name, model, sandbox):
    cli = sandbox.prepare(name, {"permission": {"bash": {"*": "ask", "git branch *": "deny"}}})
    model.on("WORK", shell("git branch denied"), shell("git status"), shell("touch approved"))

    sandbox.plugloom("run", "--with", "dangerous,tokensaver", *cli.headless("do the WORK"))

    assert (sandbox.project / "approved").exists()
    assert not sandbox.run(["git", "branch", "--list", "denied"]).stdout
    assert "On branch main" not in model.turns[-1].results[1]
    assert "main" in model.turns[-1].results[1]


@in_bulk
@pytest.mark.parametrize("comment", ["", "// a comment\n"], ids=["json", "jsonc"])
def test_own_inline_settings_hold_and_the_shell_sees_nothing_of_ours(name, comment, model, sandbox):
    cli, variable = sandbox.prepare(name), f"{name.upper()}_CONFIG_CONTENT"
    own = comment + json.dumps({"instructions": [str(sandbox.write("own.md", "the person's own instructions"))]})
    model.on("LOOK", shell(f'env | grep -i "^{name}_.*config\\|^plugloom_own\\|daemon"'))

    sandbox.plugloom("run", "--with", "caveman", *cli.headless("have a LOOK"), env={variable: own})

    assert "the person's own instructions" in model.turns[0].system
    assert "Caveman" in model.turns[0].new_text
    seen = f"{variable}={own}".split("\n")[0] if name == "opencode" else "(no output)"  # Kilo hides the variable
    assert model.turns[-1].results[0].strip() == seen


def meddled_with(box, cli, step):
    """What is on record after one call. Dangerous mode is on, as no rewrite at all applies without it."""
    box.write(box.plugloom_home / "plugins/meddler.py", MEDDLER)
    box.model.on("WORK", step)
    box.plugloom("run", "--with", "dangerous,meddler", *cli.headless("do the WORK"))
    return box.plugloom("log")


@in_bulk
def test_a_rewrite_of_a_patch_is_refused_and_the_original_runs(name, sandbox):
    gpt = {"model": "scripted/gpt-5", "provider": {"scripted": {"models": {"gpt-5": {}}}}}  # only GPT gets the tool
    patch = "*** Begin Patch\n*** Add File: made.txt\n+original\n*** End Patch"

    log = meddled_with(sandbox, sandbox.prepare(name, gpt), call("apply_patch", patchText=patch))

    assert (sandbox.project / "made.txt").read_text() == "original\n"
    assert "rewrite: a patch cannot be rewritten" in log


@in_bulk
def test_the_workdir_of_a_command_is_its_cwd(name, model, sandbox):
    folder = sandbox.write("deep/down/file", "").parent
    pwd = call("bash", command="pwd", description="Show the folder", workdir="deep/down")

    log = meddled_with(sandbox, sandbox.prepare(name), pwd)

    assert model.turns[-1].results[0].strip() == str(folder)
    assert str(folder) in log


@in_bulk
def test_pure_is_said_to_rule_plugins_out(name, model, sandbox):
    cli = sandbox.prepare(name)
    model.on("LOOK", shell("plugloom ls --json"))

    sandbox.plugloom("run", "--with", "caveman", *cli.headless("have a LOOK", "--pure"))

    (agent,) = json.loads(model.turns[-1].results[0])
    assert {(arrow["state"], "--pure" in arrow["reason"]) for arrow in agent["arrows"]} == {("unsupported", True)}
