import json

import pytest

from plugloom.adapters.claude import settings
from plugloom.adapters.claude.rules import ClaudeRules
from plugloom.adapters.common.launch import Launch
from plugloom.adapters.common.rules import split_rule


@pytest.fixture
def put(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "MANAGED", tmp_path / "managed")

    def put(name, content):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return file

    return put


@pytest.fixture
def reader(tmp_path, put):
    def reader(*argv, **env):
        env = {"HOME": str(tmp_path), **env}
        launch = Launch("claude", "claude", argv, tmp_path / "repo/sub", env, tmp_path / "agent", tmp_path, "", "")
        return ClaudeRules(launch, tmp_path / "repo")

    return reader


def permitting(name, **more):
    return {"permissions": {"allow": [f"Bash({name})"], "deny": [f"Bash({name})"]}, **more}


def names(rules):
    return [split_rule(rule.text)[1] for rule in rules]


def hooks(event, matcher, command="mine"):
    return {"hooks": {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}}


def test_every_level_and_flag_counts_and_a_projects_allow_rules_once_it_is_trusted(put, reader, tmp_path):
    put(".claude/settings.json", permitting("user"))
    put("repo/sub/.claude/settings.json", permitting("project"))
    put("repo/.claude/settings.json", permitting("not read from a subfolder"))
    put("repo/.claude/settings.local.json", permitting("local"))
    put("managed/managed-settings.d/a.json", permitting("managed"))
    flags = ["--allowedTools", "Bash(a, b)", "Bash(c),Bash(d)", "--disallowed-tools=Bash(e)", "a prompt"]
    read = reader("--settings", "unused.json", f"--settings={json.dumps(permitting('flag'))}", *flags)
    assert names(read.settings().deny) == ["user", "project", "local", "flag", "managed", "e"]
    assert names(read.settings().allow) == ["user", "local", "flag", "managed", "a, b", "c", "d"]

    put(".claude.json", {"projects": {str(tmp_path / "repo"): {"hasTrustDialogAccepted": True}}})
    assert "project" in names(read.settings().allow)
    assert names(reader("--setting-sources", "local").settings().allow) == ["local", "managed"]
    put("managed/managed-settings.json", {"allowManagedPermissionRulesOnly": True})
    assert names(read.settings().allow) == ["managed"]


def test_files_are_read_again_only_after_a_change(put, reader, tmp_path):
    read = reader(CLAUDE_CONFIG_DIR=str(tmp_path / "elsewhere"))
    assert read.settings() is read.settings()
    put("elsewhere/settings.json", json.dumps(permitting("说明")).encode("utf-8-sig"))
    assert names(read.settings().deny) == ["说明"]


@pytest.mark.parametrize(
    "content",
    [b"", b"{", b"\xff", b"[" * 100_000, [], {"permissions": {"deny": [1]}, "hooks": {"Stop": [3]}, "env": 1}],
    ids=range(6),
)
def test_a_broken_file_is_skipped(put, reader, content):
    put(".claude/settings.json", content)
    put("repo/.claude/settings.local.json", permitting("local"))
    assert names(reader("--settings").settings().deny) == ["local"]


@pytest.mark.parametrize(
    ("event", "matcher", "sees"),
    [
        *(("PreToolUse", matcher, True) for matcher in ("Bash", "Edit|Bash", "*", "", None, "^B.*")),
        *(("PreToolUse", matcher, False) for matcher in ("Edit|Write", "mcp__.*")),
        ("PostToolUse", "Bash", True),
        ("Stop", None, False),
    ],
)
def test_which_hooks_see_shell_commands(put, reader, event, matcher, sees):
    put(".claude/settings.json", hooks(event, matcher))
    assert [hook.sees_shell for hook in reader().settings().own_hooks] == [sees]


def test_hooks_of_plugins_subagents_and_skills(put, reader, tmp_path):
    put(".claude/settings.json", {"enabledPlugins": {"hookify@m": True, "off@m": False, "caveman@m": True}})
    put(".claude/plugins/installed_plugins.json", {"plugins": {"hookify@m": [{"installPath": str(tmp_path / "h")}]}})
    put("h/hooks/hooks.json", hooks("PreToolUse", None))
    put(".claude/plugins/cache/m/off/1/hooks/hooks.json", hooks("PreToolUse", None))
    put(".claude/plugins/cache/m/caveman/1/.claude-plugin/plugin.json", hooks("SessionStart", None))
    put("mod/hooks/hooks.json", {"modules": ["./a.js"]})
    put("mod/hooks/a.js", b'on("tool.call", guard)')
    agent = put(
        ".claude/agents/db.md", f"---\nhooks: {json.dumps(hooks('PreToolUse', 'Bash')['hooks'])}\n---\n".encode()
    )
    put(".claude/.caveman-active", b"full")  # it outlasts caveman's hooks, so it is no sign of them
    found = {hook.source: hook.sees_shell for hook in reader("--plugin-dir", "../../mod").settings().own_hooks}
    assert found == {"hookify@m": True, "caveman@m": False, "mod": True, str(agent): True}


def test_what_switches_hooks_off(put, reader):
    assert reader().settings().hooks_off is None
    assert "--bare" in reader("-p", "--bare").settings().hooks_off
    file = put(".claude/settings.json", {"disableAllHooks": True, "allowManagedModsOnly": True})
    assert str(file) in reader().settings().hooks_off
    assert reader().settings().mods_off is None
    put("repo/.claude/settings.local.json", {"disableAllHooks": False})
    put("managed/managed-settings.json", {"allowManagedModsOnly": True})
    assert reader().settings().hooks_off is None
    assert reader().settings().mods_off
