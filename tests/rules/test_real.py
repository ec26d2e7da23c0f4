"""Rules that generated calls do not reach, on the real CLIs."""

import json

import pytest

from plugloom.testing.model import call, edit, shell, write
from tests.claude.ways import ON_HOOKS
from tests.conformance.conversation import Conversation
from tests.conformance.driver import Driver, drivers
from tests.conformance.drivers.qwen import LINGERING_BASH
from tests.gateway.scenes import gateway_call
from tests.rig import until
from tests.rig.board import journal
from tests.rules import dialects


def refusals(sandbox):
    return "\n".join(entry["reason"] for entry in journal(sandbox) if entry["kind"] == "refused")


def given(cli, dialog, settings):
    """A person with these settings."""
    driver = Driver()
    driver.cli, driver.dialog, driver.settings = cli, dialog, lambda box, hook: settings
    return driver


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
    skills = {"plain": "", "granting": "allowed-tools: Bash\n"}
    for name, grant in skills.items():
        steps.append(write(sandbox.project / f".claude/skills/{name}/SKILL.md", f"---\nname: {name}\n{grant}---\nGo."))
    model.on("GO", *steps, write(sandbox.project / ".mcp.json", "{}"), damage)
    sandbox.plugloom("run", "--with", "tokensaver,dangerous", "claude", "-p", "GO", "--managed-settings", managed)

    status, _, listing, *_ = model.turns[-1].results
    assert ("denied" in status, "denied" in listing) == (True, True)
    assert [(sandbox.project / name).exists() for name in (rules, "early", "late")] == [False, True, False]
    assert [(sandbox.project / ".claude/skills" / name).exists() for name in skills] == [True, False]
    assert not (sandbox.project / ".mcp.json").exists()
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


ON_A_SERVER = {
    "claude": {"permissions": {"allow": ["mcp__plugloom"], "ask": ["mcp__db__drop"], "deny": ["mcp__db__wipe"]}},
    "qwen": {"permissions": {"allow": ["mcp__plugloom"], "ask": ["mcp__db__drop"], "deny": ["mcp__db__wipe"]}},
    "gemini": {"tools": {"confirmationRequired": ["mcp_db_drop"], "exclude": ["mcp_db_wipe"]}},
    "copilot": {"permissions": {"ask": ["db(drop)"], "deny": ["db(wipe)"]}},
    "opencode": {"permission": {"db_drop": "ask", "db_wipe": "deny"}},
    "codex": {
        "mcp_servers": {"db": {"command": "db", "enabled": False, "tools": {"drop": {"approval_mode": "prompt"}}}}
    },
}
DIALOGS = {
    "claude": "Do you want to proceed?",
    "qwen": dialects.Qwen.dialog,
    "gemini": dialects.Gemini.dialog,
    "copilot": "Do you want to",
    "opencode": dialects.OpenCode.dialog,
    "codex": dialects.Codex.dialog,
}


@pytest.mark.bulk
@pytest.mark.parametrize("cli", ON_A_SERVER)
def test_rules_on_a_server_hold_for_its_card(sandbox, model, cli):
    sandbox.plugloom("mcp", "add", "db", "--", dialects.SERVER["command"], *dialects.SERVER["args"], "drop")
    talk = Conversation(given(cli, DIALOGS[cli], ON_A_SERVER[cli]), sandbox)
    talk.start(options=["--with", "db,dangerous"])
    until(lambda: talk.arrow("db")["state"] == "live", explain=lambda: talk.arrow("db"))

    turn = talk.turn(*(gateway_call("db", tool, text="it") for tool in ("count", "drop", "wipe")))
    ran = [tool for tool in ("count", "drop", "wipe") if f"{tool}: it" in turn.news]
    assert list(turn.dialogs) == [1]
    assert ran == ["count", "drop", *["wipe"] * (cli == "codex")]  # Codex has no deny rule on a tool
    assert ("call_tool" in turn.dialogs[1]) == (cli == "codex")


@pytest.mark.bulk
def test_copilot_denies_an_edit_through_a_link(sandbox, model):
    cli, target = sandbox.prepare("copilot"), sandbox.write("AGENTS.md", "old\n")
    (sandbox.project / "CLAUDE.md").symlink_to("AGENTS.md")
    edits = [edit(sandbox.project / "CLAUDE.md", "old", "new"), shell("echo new > CLAUDE.md")]
    model.on("GO", *edits, write(sandbox.project / "free.md", "new"))
    sandbox.plugloom("run", "--with", "dangerous", *cli.headless("GO", "--deny-tool=write(AGENTS.md)"))
    assert (target.read_text(), (sandbox.project / "free.md").read_text().strip()) == ("old\n", "new")
    assert refusals(sandbox).count("write(AGENTS.md) in --deny-tool") == 2


@pytest.mark.bulk
def test_qwen_keeps_a_bare_edit_rule_and_one_in_a_file_that_breaks(sandbox):
    sandbox.write(sandbox.bin / "bash", LINGERING_BASH, executable=True)
    (sandbox.project / "guarded").mkdir()
    talk = Conversation(given("qwen", dialects.Qwen.dialog, {"permissions": {"ask": ["Edit"]}}), sandbox)
    talk.start(options=["--with", "dangerous"])
    steps = [shell("echo x > guarded/f"), write(sandbox.project / "g", "x"), shell("git tag one")]
    assert list(talk.turn(*steps).dialogs) == [0, 1]
    assert "the ask rule Edit in" in refusals(sandbox)

    settings = sandbox.home / ".qwen/settings.json"
    settings.write_text(settings.read_text().rstrip().removesuffix("}") + ",}")
    assert list(talk.turn(shell("echo y > guarded/f"), shell("git tag two")).dialogs) == [0, 1]
    arrow = talk.arrow("dangerous")
    assert (arrow["state"], f"{settings} cannot be read" in arrow["reason"]) == ("partly", True)


@pytest.mark.bulk
def test_a_headless_opencode_keeps_ask_rules_and_its_settings_safe(sandbox, model):
    permission = {"bash": {"*": "ask", "git tag *": "ask"}, "db_wipe": "ask"}
    server = {"type": "local", "command": [dialects.SERVER["command"], *dialects.SERVER["args"]]}
    cli = sandbox.prepare("opencode", {"permission": permission, "mcp": {"db": server}})
    ruled = [shell("git tag one"), write(sandbox.project / "opencode.json", "{}"), call("db_wipe", text="it")]
    model.on("GO", *ruled, call("db_count", text="it"), shell("touch free"))
    sandbox.plugloom("run", "--with", "dangerous", *cli.headless("GO"))
    assert ["needs the user's approval" in one for one in model.turns[-1].results] == [True] * 3 + [False] * 2
    assert [(sandbox.project / name).exists() for name in ("opencode.json", "free")] == [False, True]


@pytest.mark.bulk
def test_droids_flag_approves_no_write_to_a_rules_file(sandbox, model):
    cli, shell = sandbox.prepare("droid"), drivers()["droid"].shell
    rules = sandbox.write(".plugloom/reminders.json", {"rules": []})
    model.on("GO", shell("rm .plugloom/reminders.json"), shell("touch free"))
    sandbox.plugloom("run", "--with", "dangerous", *cli.headless("GO"))
    assert rules.exists() and (sandbox.project / "free").exists()
    (block,) = [entry for entry in journal(sandbox) if entry["kind"] == "block"]
    assert block["card"] == "dangerous" and block["reason"] in model.turns[-1].results[0]


@pytest.mark.bulk
def test_dangerous_mode_leaves_an_open_dialog_of_opencode_that_a_rule_has_raised(sandbox):
    permission = {"bash": {"*": "ask", "git tag *": "ask"}}
    talk = Conversation(given("opencode", dialects.OpenCode.dialog, {"permission": permission}), sandbox).start()
    talk.prompt(shell("git tag one"))
    talk.wait_status("waiting")
    talk.on("dangerous")
    until(lambda: "one of your own rules asks" in refusals(sandbox))
    assert dialects.OpenCode.dialog in talk.look()
