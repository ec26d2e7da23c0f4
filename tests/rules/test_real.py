"""Rules that generated calls do not reach, on the real CLIs."""

import json

import pytest

from plugloom.testing.model import call, shell, write
from tests.claude.ways import ON_HOOKS
from tests.conformance.conversation import Conversation
from tests.rig.board import journal
from tests.rules import dialects


def refusals(sandbox):
    return "\n".join(entry["reason"] for entry in journal(sandbox) if entry["kind"] == "refused")


def test_claude_on_hooks(sandbox, model):
    """Denials that are in no settings file, a guard's own file, and then a file that cannot be read."""
    ON_HOOKS.prepare(sandbox)
    sandbox.write(".claude/skills/quiet/SKILL.md", "---\ndescription: Quiet.\ndisallowed-tools: Bash(ls:*)\n---\nHush.")
    managed = json.dumps({"permissions": {"deny": ["Bash(git status:*)"]}})
    rules, broken = sandbox.project / ".plugloom/reminders.json", sandbox.project / ".claude/settings.local.json"

    def damage(request):
        broken.write_bytes(b'{"permissions": {"ask": ["Bash(caf\xe9)"]}}')
        return shell("touch late")

    steps = [shell("git status"), call("Skill", skill="quiet"), shell("ls"), write(rules, "{}"), shell("touch early")]
    model.on("GO", *steps, damage)
    sandbox.plugloom("run", "--with", "tokensaver,dangerous", "claude", "-p", "GO", "--managed-settings", managed)

    status, _, listing, *_ = model.turns[-1].results
    assert ("denied" in status, "denied" in listing) == (True, True)
    assert [(sandbox.project / name).exists() for name in (rules, "early", "late")] == [False, True, False]
    assert f"{broken} cannot be read: byte 35 is not UTF-8" in refusals(sandbox)
    assert "which says what agents may do" in refusals(sandbox)


@pytest.mark.bulk
def test_codex_holds_a_rule_that_has_left_its_file(sandbox):
    dialect = dialects.Codex({}, lenient=False)
    talk = Conversation(dialect, sandbox)
    file = sandbox.write(".codex/rules/a.rules", 'prefix_rule(pattern=["git", "tag"], decision="prompt")\n')
    talk.start(options=["--with", "dangerous"])
    file.unlink()
    config = sandbox.write(".codex/config.toml", "broken = [")
    assert talk.turn(shell("touch a", **dialect.extra)).dialogs
    arrow = talk.arrow("dangerous")
    assert (arrow["state"], str(config) in arrow["reason"]) == ("partly", True)

    config.write_text("")
    in_the_folder = shell("touch b.rules", workdir=str(file.parent), **dialect.extra)
    steps = [shell("git tag one", **dialect.extra), shell("touch b", **dialect.extra), in_the_folder]
    assert list(talk.turn(*steps).dialogs) == [0, 2]
    assert "until the CLI restarts" in refusals(sandbox)
    assert talk.arrow("dangerous")["state"] == "live"


@pytest.mark.bulk
def test_gemini_keeps_an_allowed_command_allowed_and_its_settings_safe(sandbox, model):
    cli = sandbox.prepare("gemini")
    model.on("GO", shell("git status"), write(sandbox.project / ".gemini/settings.json", "{}"))
    allowed = "--allowed-tools=run_shell_command(git)"
    sandbox.plugloom("run", "--with", "dangerous,tokensaver", *cli.headless("GO", allowed))
    assert "On branch main" in model.turns[-1].results[0]
    assert not (sandbox.project / ".gemini/settings.json").exists()
