"""Nothing of the terminal that happened to start the host decides what the host does, or reaches what it starts."""

import json
import os
import shutil

import psutil
import pytest

from plugloom.launch import login
from plugloom.model.errors import Refused
from tests.rig import TOOLS, until
from tests.rig.board import host_pid
from tests.rig.puppets import arrows_of, control


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "SHELL": "/bin/bash", "API_TOKEN": "of another project"})
    return (tmp_path / ".bash_profile").write_text


def test_neither_the_host_nor_an_agent_from_the_canvas_gets_the_starters_project(sandbox):
    venv, tools = sandbox.root / "venv", sandbox.project / "node_modules/.bin"
    project = {"API_TOKEN": "secret", "DATABASE_URL": "postgres://a", "VIRTUAL_ENV": str(venv)}
    sandbox.plugloom(
        "ls", env=project | {"PYTHONPATH": str(tools), "PATH": f"{venv}/bin:{tools}:{sandbox.env['PATH']}"}
    )
    host = psutil.Process(host_pid(sandbox))
    assert not project.keys() & host.environ().keys()
    assert host.environ()["PATH"] == sandbox.env["PATH"] and not host.environ()["PYTHONPATH"] and host.cwd() == "/"

    stand_in = "#!/bin/sh\n[ -t 0 ] || exit\nenv >env.new; mv env.new env; read _"
    sandbox.write(sandbox.bin / "aider", stand_in, executable=True)
    sandbox.env["FROM_PROFILE"] = "yes"
    sandbox.plugloom("open", "--print", "--env", "NAMED", env=project | {"NAMED": "a b"})
    with control(sandbox) as api:
        wish = {"cli": "aider", "folder": str(sandbox.home), "name": "other", "cards": ["dangerous"]}
        api.post("/v1/canvas/agents", json=wish).raise_for_status()
        assert "dangerous" in arrows_of(api, "other")
    until((sandbox.home / "env").exists)
    seen = (sandbox.home / "env").read_text()
    assert {"NAMED=a b", "FROM_PROFILE=yes"} <= set(seen.splitlines())
    assert [value for value in (*project.values(), str(tools)) if value in seen] == []


def test_a_new_terminal_has_what_the_login_shell_sets_in_its_folder(profile, tmp_path, monkeypatch):
    profile("echo Welcome; export LINES_OF_TEXT='a\nb'; PROMPT_COMMAND='export SET_IN=$PWD'")
    monkeypatch.setattr(login, "passed_on", {"NAMED": "yes"})
    env = login.terminal_environment(tmp_path)
    assert (env["LINES_OF_TEXT"], env["SET_IN"], env["NAMED"]) == ("a\nb", str(tmp_path), "yes")
    assert not {"API_TOKEN", login.READING} & env.keys()


@pytest.mark.bulk
def test_zsh_runs_its_start_up_files_and_its_hooks(profile, tmp_path):
    os.environ["SHELL"] = shutil.which("zsh", path=f"{TOOLS}/bin:{os.defpath}")
    (tmp_path / ".zprofile").write_text("export AT_LOGIN=1")
    (tmp_path / ".zshrc").write_text("mine() { export SET_IN=$PWD }; precmd_functions+=(mine)")
    env = login.terminal_environment(tmp_path)
    assert (env["AT_LOGIN"], env["SET_IN"]) == ("1", str(tmp_path))


def test_a_shell_that_hands_over_to_another_still_answers(profile, tmp_path):
    profile("export MINE=1; case $- in *i*) exec sh;; esac")
    assert login.terminal_environment(tmp_path)["MINE"] == "1"


def test_a_shell_that_hangs_is_named(profile, tmp_path, monkeypatch):
    profile("sleep 600")
    monkeypatch.setattr(login, "SECONDS", 0.1)
    with pytest.raises(Refused, match="/bin/bash, took over"):
        login.terminal_environment(tmp_path)


def test_the_policy_counts_whoever_started_the_host(sandbox):
    sandbox.write(sandbox.home / "dotfiles/plugloom/policy.toml", "off = ['dangerous']")
    stranger = {"PLUGLOOM_HOME": None}
    person = stranger | {"XDG_CONFIG_HOME": str(sandbox.home / "dotfiles"), "PATH": sandbox.env["PATH"].split(":")[1]}

    def problems():
        return json.loads(sandbox.run(["plugloom", "doctor", "--json"], env=person).stdout)["problems"]

    sandbox.plugloom("cards", env=stranger)
    assert "switches it off" in sandbox.run(["plugloom", "on", "dangerous", "--default"], env=person).stderr
    assert "another XDG_CONFIG_HOME" in problems()[0]

    sandbox.plugloom("stop", env=person)
    assert "switches it off" in sandbox.run(["plugloom", "on", "dangerous", "--default"], env=stranger).stderr
    assert problems() == []
