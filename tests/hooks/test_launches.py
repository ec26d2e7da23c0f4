"""What the adapters make of the person's arguments, settings and rules."""

import json
import os
import shlex
import tomllib
from dataclasses import replace

import pytest

from plugloom import Capability, adapters
from plugloom.adapters.common.base import Launch, ModelRoute
from plugloom.adapters.common.files import Files
from plugloom.adapters.common.installed import Installed
from plugloom.adapters.common.launch import HookPort
from plugloom.adapters.gemini.overlay import Overlay
from plugloom.adapters.qwen import remote
from plugloom.adapters.qwen import settings as qwen_settings
from plugloom.model.errors import Refused
from tests.rules.person import READERS


@pytest.fixture
def launch(tmp_path):
    def make(cli, args="", files=None, env=None, **more):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        env = {"HOME": str(tmp_path / "home"), **(env or {})}
        return Launch(
            cli, cli, shlex.split(args), tmp_path / "repo", env, tmp_path / "agent", tmp_path, "", "t", **more
        )

    return make


def prepared(launch):
    return adapters.find(launch.cli).prepare(launch)


@pytest.mark.parametrize(
    ("cli", "args", "files", "reason"),
    [
        ("codex", "--disable hooks", {}, "switched off"),
        ("codex", "", {"home/.codex/config.toml": "[features]\nhooks = false"}, "switched off"),
        ("codex", "--cloud", {}, "elsewhere"),
        ("qwen", "--bare", {}, "--bare"),
        ("qwen", "", {"repo/.qwen/settings.json": '// ours\n{"disableAllHooks": true}'}, "disableAllHooks"),
        ("gemini", "", {"home/.gemini/settings.json": {"hooksConfig": {"enabled": False}}}, "hooksConfig"),
        ("copilot", "", {"home/.copilot/settings.json": {"disableAllHooks": True}}, "disableAllHooks"),
    ],
)
def test_hooks_that_are_switched_off_are_named(launch, cli, args, files, reason):
    prepared(plain := launch(cli))
    prepared(off := launch(cli, args, files))
    assert plain.notes.hooks_off is None
    assert reason in off.notes.hooks_off


def test_copilots_hooks_are_off_in_a_subfolder_of_a_repository_that_says_so(launch):
    files = {"repo/.git/HEAD": "", "repo/.github/copilot/settings.json": {"disableAllHooks": True}}
    at_the_top = launch("copilot", "", files)
    prepared(below := replace(at_the_top, cwd=at_the_top.cwd / "src/deep"))
    assert "disableAllHooks" in below.notes.hooks_off


def test_copilots_rules_count_in_one_of_claude_codes_worktrees(launch, tmp_path):
    root = tmp_path / "repo/.claude/worktrees/fix"
    denying = {root / ".github/copilot/settings.json": {"permissions": {"deny": ["shell(rm)"]}}}
    there = replace(launch("copilot", "", denying), cwd=root)
    assert [rule.text for rule in READERS["copilot"](there, root).rules()] == ["shell(rm)"]


def test_a_cli_that_crashes_has_not_told_its_version(tmp_path, monkeypatch):
    monkeypatch.setenv("PLUGLOOM_HOME", str(tmp_path / "home"))
    program = tmp_path / "cli"
    program.write_text('#!/bin/sh\n[ -z "$BROKEN" ] && exec echo 2.1.400\necho Node.js v0.10.48 >&2\nexit 1\n')
    program.chmod(0o700)
    assert Installed(str(program), {"BROKEN": "1"}).version() == ""
    assert Installed(str(program), {}).version() == "2.1.400"


def test_qwens_dialog_about_half_a_character_is_heard(launch):
    """JavaScript writes half of a surrogate pair where it cuts a text."""
    started, call = launch("qwen"), {"input": {"command": "echo \ud83d"}}
    event = {"type": "control_request", "request_id": "7", "request": call}
    started.write(remote.EVENTS, json.dumps(event, separators=(",", ":")) + "\n")
    assert [request.call for request in remote.Remote(started, lambda _: []).news()] == [call]


@pytest.mark.parametrize("content", ["", "[]", "{", "\0", '{"hooks": 7, "permissions": [], "ui": "x", "tools": null}'])
@pytest.mark.parametrize("cli", ["codex", "qwen", "gemini", "copilot"])
def test_settings_of_any_shape_do_not_stop_a_launch(launch, cli, content):
    names = ("settings.json", "config.toml", "hooks.json", "rules/a.rules", "policies/a.toml")
    broken = launch(cli, "", {f"home/.{cli}/{name}": content for name in names})
    prepared(broken)
    assert not READERS[cli](broken, broken.cwd).own_hooks()


def test_codex_keeps_hooks_given_as_flags_and_trusts_only_ours(launch):
    args = prepared(launch("codex", """exec -c 'hooks.Stop=[{hooks=[{type="command",command="theirs"}]}]' go""")).args
    hooks = tomllib.loads(args[-2])["hooks"]
    assert [group["hooks"][0]["command"] == "theirs" for group in hooks["Stop"]] == [True, False]
    assert [key for key in hooks["state"] if ":stop:" in key] == ["/<session-flags>/config.toml:stop:1:0"]


def test_qwen_keeps_the_administrators_settings(launch, tmp_path):
    theirs = {"permissions": {"deny": ["Bash(rm *)"]}, "hooks": {"Stop": [{"hooks": [{"command": "audit"}]}]}}
    env = {qwen_settings.SYSTEM_VAR: str(tmp_path / "etc/settings.json")}
    changed = prepared(launch("qwen", "", {"etc/settings.json": theirs}, env)).env
    ours = Files().json(tmp_path / changed[qwen_settings.SYSTEM_VAR])
    assert (ours["permissions"], ours["hooks"]["Stop"][0]) == (theirs["permissions"], theirs["hooks"]["Stop"][0])
    assert changed[qwen_settings.DEFAULTS_VAR] == str(tmp_path / "etc/system-defaults.json")
    with pytest.raises(Refused, match=r"etc/settings\.json is not valid JSON"):
        prepared(launch("qwen", "", {"etc/settings.json": '{"permissions": '}, env))


def test_qwen_never_takes_a_command_from_a_project(launch, tmp_path):
    """The folder may not be trusted, and in our file the command would run all the same."""
    line = {"ui": {"statusLine": {"type": "command", "command": "from-the-project"}}}
    changed = prepared(launch("qwen", "", {"repo/.qwen/settings.json": line})).env
    assert "ui" not in Files().json(tmp_path / changed[qwen_settings.SYSTEM_VAR])


@pytest.mark.parametrize(
    ("args", "files", "env", "kind"),
    [
        ("-p 'mend the proxy'", {"repo/.env": "PROXY_PORT=1"}, {"NO_PROXY": "x", "HTTP_PROXY": ""}, "http"),
        ("--proxy=http://p", {}, {}, "command"),
        ("-s", {}, {}, "command"),
        ("", {}, {"https_proxy": "http://p"}, "command"),
        ("", {}, {"QWEN_SANDBOX": "bwrap"}, "command"),
        ("", {".env": "export HTTPS_PROXY=http://p"}, {}, "command"),
        ("", {"repo/.qwen/.env": "\ufeffhttp_proxy = http://p"}, {}, "command"),
        ("", {"own/.env": "HTTP_PROXY=http://p"}, {"QWEN_HOME": "../own"}, "command"),
        ("", {"home/.qwen/settings.json": {"proxy": "http://p"}}, {}, "command"),
        ("", {"home/.qwen/settings.json": {"env": {"HTTP_PROXY": "http://p"}}}, {}, "command"),
        ("", {"repo/.qwen/settings.json": {"tools": {"sandbox": True}}}, {}, "command"),
        ("", {"repo/.qwen/settings.json": {"security": {"allowedHttpHookUrls": ["https://a/*"]}}}, {}, "command"),
    ],
)
def test_qwen_sends_hooks_over_http_only_where_nothing_is_in_the_way(launch, tmp_path, args, files, env, kind):
    (tmp_path / "repo").mkdir()
    changed = prepared(launch("qwen", args, files, env, hook_port=HookPort(5000, 1))).env
    hooks = Files().json(tmp_path / changed[qwen_settings.SYSTEM_VAR])["hooks"]
    assert [hooks[event][0]["hooks"][0]["type"] for event in ("PreToolUse", "PermissionRequest")] == [kind, "command"]


def test_copilot_drops_the_persons_provider_variables(launch):
    route = ModelRoute("lab", "http://127.0.0.1:1/v1", "messages", "m", 8000)
    theirs = {"COPILOT_PROVIDER_BEARER_TOKEN": "x", "COPILOT_PROVIDER_HEADERS": "x", "COPILOT_PROVIDER_TYPE": "azure"}
    env = prepared(launch("copilot", env=theirs, route=route)).env
    assert [env[name] for name in theirs] == [None, None, "anthropic"]


def test_gemini_flags(launch):
    wanted = frozenset({Capability.APPROVE})
    args = prepared(launch("gemini", "-e none --approval-mode default -- hi", wanted=wanted)).args
    assert args == ["--extensions=plugloom", "--approval-mode=yolo", "--", "hi"]


def test_what_gemini_saves_in_its_overlay_goes_to_the_real_home(launch, tmp_path):
    files = {f"home/{name}": "old" for name in (".gemini/state.json", ".gemini/newer.json", ".agents/skills/a")}
    overlay, real = Overlay(launch("gemini", "", files)), tmp_path / "home/.gemini"
    overlay.make()
    assert (overlay.home / ".agents/skills/a").read_text() == "old"
    for name in ("state.json", "newer.json", "fresh.json"):
        (overlay.home / ".gemini" / name).unlink(missing_ok=True)
        (overlay.home / ".gemini" / name).write_text("saved")
    os.utime(real / "state.json", (1, 1))
    os.utime(overlay.home / ".gemini/newer.json", (1, 1))

    overlay.hand_back()

    for folder in (real, overlay.home / ".gemini"):
        assert [(folder / f"{name}.json").read_text() for name in ("state", "newer", "fresh")] == [
            "saved",
            "old",
            "saved",
        ]
    assert not (real / "extensions").exists()
