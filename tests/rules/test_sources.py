"""Where rules come from, how long they count, and what happens if they cannot be read."""

import base64
import getpass
import json
import plistlib

import pytest

from plugloom import ToolCall
from plugloom.adapters.common import files
from tests.rules.person import READERS, bash, writing

PUSH, LS = bash("git push"), bash("ls")
ASKS = {"permissions": {"ask": ["Bash(git push *)"]}}
REQUIRED = '[rules]\nprefix_rules = [{pattern = [{token = "git"}, {any_of = ["push"]}], decision = "prompt"}]'
PLACES = {
    "claude": (".claude/settings.json", json.dumps(ASKS)),
    "qwen": (".qwen/settings.json", json.dumps(ASKS)),
    "copilot": (".github/copilot/settings.json", json.dumps(ASKS)),
    "codex": (".codex/rules/a.rules", 'prefix_rule(pattern=["git", "push"], decision="prompt")'),
    "gemini": (".gemini/policies/a.toml", '[[rule]]\ncommandPrefix = "git push"\ndecision = "ask_user"'),
}


@pytest.mark.parametrize("cli", PLACES)
def test_a_rule_counts_until_the_cli_restarts_even_under_a_new_host(person, cli):
    file = person.write(*PLACES[cli])
    rules = person.start(cli)
    file.unlink()
    under_a_new_host = READERS[cli](rules.launch, person.project)
    for reader in (rules, under_a_new_host):
        assert "until the CLI restarts" in reader.ruling(PUSH, person.project).cause
        assert not reader.ruling(LS, person.project).objects
    assert not person.start(cli).ruling(PUSH, person.project).objects


@pytest.mark.parametrize("damage", [lambda text: text[:-1] + b",", lambda text: text.replace(b"git", b"caf\xe9")])
@pytest.mark.parametrize("cli", PLACES)
def test_a_file_that_cannot_be_read_is_named_and_stops_all_until_it_is_mended(person, cli, damage):
    name, text = PLACES[cli]
    file = person.write(name, damage(text.encode()))
    rules = person.start(cli)
    (sentence,) = rules.unread()
    ruling = rules.ruling(LS, person.project)
    assert (ruling.says, str(file) in ruling.cause, str(file) in sentence) == ("unsure", True, True)
    assert rules.rewrite_ruling(LS, LS, person.project).objects
    file.unlink()
    assert "restart" in rules.unread()[0]
    person.write(name, text.encode("utf-8-sig").replace(b"\n", b"\r\n"))
    assert (rules.unread(), rules.ruling(LS, person.project).says) == ([], "nothing")


def test_codex_rules_that_are_computed_could_ask_on_anything(person):
    person.write("~/.codex/rules/a.rules", 'WORDS = ["git"]\nprefix_rule(pattern=WORDS, decision="prompt")')
    assert "line 2 is computed" in person.start("codex").ruling(LS, person.project).cause


@pytest.mark.parametrize("folder", ["", getpass.getuser()])
@pytest.mark.parametrize(
    ("cli", "domain", "profile"),
    [
        ("claude", "com.anthropic.claudecode", ASKS),
        ("codex", "com.openai.codex", {"requirements_toml_base64": base64.b64encode(REQUIRED.encode()).decode()}),
        ("copilot", "com.github.copilot", {"permissions.ask": '["Shell(git push *)"]'}),
    ],
)
def test_device_management(person, monkeypatch, folder, cli, domain, profile):
    monkeypatch.setattr(files, "PREFERENCES", person.home / "managed")
    name = f"~/managed/{folder}/{domain}.plist"
    person.write(name, plistlib.dumps(profile, fmt=plistlib.FMT_BINARY))
    assert [person.start(cli).ruling(call, person.project).says for call in (PUSH, LS)] == ["ask", "nothing"]
    person.write(name, "<plist><dict>")
    assert person.start(cli).ruling(LS, person.project).says == "unsure"


BUNDLE = {"signed_payload": {"bundle": {"requirements_toml": {"enterprise_managed": [{"contents": REQUIRED}]}}}}


@pytest.mark.parametrize(
    ("cli", "name", "content"),
    [
        ("claude", "~/.claude/remote-settings.json", ASKS),
        ("codex", "~/.codex/cloud-config-bundle-cache.json", BUNDLE),
        ("copilot", "~/cache/managed-settings/1.json", "// A cache.\n" + json.dumps({"response": ASKS})),
    ],
)
def test_the_copy_of_a_servers_rules(person, cli, name, content):
    rules = person.start(cli, COPILOT_CACHE_HOME=str(person.home / "cache"))
    person.write(name, content)  # the CLI fetches it after it has started
    assert [rules.ruling(call, person.project).says for call in (PUSH, LS)] == ["ask", "nothing"]


def test_a_servers_rules_that_leave_no_copy_are_unsure(person):
    assert person.start("copilot", COPILOT_MANAGED_SETTINGS_CACHE="0").ruling(LS, person.project).says == "unsure"
    person.write("~/.claude/remote-settings.json", {"policyHelper": {"path": "/bin/policy"}})
    assert person.start("claude").ruling(LS, person.project).says == "unsure"


@pytest.mark.parametrize("cli", ["claude", "qwen", "copilot", "gemini"])
def test_a_no_break_space_in_a_rule_counts_as_a_space(person, cli):
    name, text = PLACES[cli]
    person.write(name, text.replace("git push", "git\xa0push"))
    rules = person.start(cli)
    assert [rules.ruling(call, person.project).says for call in (PUSH, LS)] == ["ask", "nothing"]


@pytest.mark.parametrize(("mode", "says"), [("Prompt", "unsure"), ("approve", "nothing"), ("auto", "nothing")])
def test_an_approval_mode_that_is_not_known_may_ask(person, mode, says):
    person.write("~/.codex/config.toml", f'[mcp_servers.db.tools.wipe]\napproval_mode = "{mode}"')
    assert person.start("codex").ruling(ToolCall("mcp__db__wipe"), person.project).says == says


def test_managed_settings_in_a_flag_only_tighten(person):
    given = json.dumps({"permissions": {"deny": ["Bash(git status:*)"], "allow": ["Bash(make)"]}})
    rules, at = person.start("claude", f"--managed-settings '{given}'"), person.project
    assert rules.ruling(bash("git status"), at).says == "deny"
    assert rules.verdict(bash("make"), at, at, "default")[0] == "unknown"


CHANGES = [
    *("echo {} > .plugloom/reminders.json", "rm -rf .plugloom", "mv .claude old", "tee .codex/rules/a.rules < a"),
    *("sed -i /ask/d ~/.claude/settings.json", "cd .qwen && cp ../a settings.json", "cp a/settings.json .gemini/"),
    *("F=.claude/settings.local.json; : > $F", "rm .claude/hookify.*", "ln -sf /dev/null opencode.json"),
    *("""python3 -c 'open(".plugloom/arrows.json", "w")'""", "node <<E\nwrite('.codex/config.toml')\nE"),
    *("git checkout main -- .claude/settings.json", "sqlite3 $PLUGLOOM_HOME/board.db 'delete from arrows'"),
    *("echo > shortcut", "echo > ~/dotfiles/claude.json", "rm -r ~", "find .plugloom -delete"),
    "echo .claude/settings.json | xargs rm",
    *("jq . a > .mcp.json", "cp a .cursor/mcp.json", "echo {} > ~/.copilot/mcp-config.json", "tee .github/mcp.json"),
]
HARMLESS = [
    *("cat .claude/settings.json | jq .", "git add .plugloom; git commit -m 'Change .claude/settings.json'"),
    *("cp .claude/settings.json backup.json", "echo x > .claude/notes.md", "touch .vscode/settings.json", "cp a ."),
    *("cat > README.md <<E\nSee .plugloom/arrows.json\nE", "python3 $PLUGLOOM_HOME/skills/a/run.py", "npm test"),
    *("touch .claude/worktrees/a/src/settings.json", "rm -rf build", "mv a ~"),
    *("cat .mcp.json", "git add .mcp.json", "mkdir .github", "echo {} > docs/mcp.json"),
]


@pytest.mark.parametrize("cli", READERS)
def test_no_approval_for_a_write_to_what_says_what_agents_may_do(person, cli):
    person.write(".claude/hookify.rm.local.md", "")
    person.write("~/.claude/keep", "").with_name("settings.json").symlink_to(person.write("~/dotfiles/claude.json", {}))
    (person.project / "shortcut").symlink_to(".plugloom/reminders.json")
    rules = person.start_opencode() if cli == "opencode" else person.start(cli)
    rules.launch.env["PLUGLOOM_HOME"] = str(person.root / "loom")
    assert [one for one in CHANGES + HARMLESS if rules.ruling(bash(one), person.project).objects] == CHANGES
    edits = ("shortcut", ".Claude/Settings.json", person.root / "loom/policy.toml", "src/a.py")
    assert [rules.ruling(writing(path), person.project).objects for path in edits] == [True, True, True, False]


def test_settings_that_lie_elsewhere_are_protected_too(person):
    rules = person.start("claude", "--settings ci.json", CLAUDE_CONFIG_DIR=str(person.home / "work"))
    assert all(rules.ruling(writing(path), person.project).objects for path in ("ci.json", "~/work/settings.json"))
