"""Nothing of the terminal that happened to start the host decides what the host does, or reaches what it starts."""

import json
import os

import psutil
import pytest

from plugloom.launch import login
from plugloom.model.errors import Refused
from tests.rig.board import host_pid


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "SHELL": "/bin/bash", "API_TOKEN": "of another project"})
    return (tmp_path / ".bash_profile").write_text


def test_the_host_keeps_nothing_of_its_starters_project(sandbox):
    venv, tools = sandbox.root / "venv", sandbox.project / "node_modules/.bin"
    project = {"API_TOKEN": "secret", "DATABASE_URL": "postgres://a", "VIRTUAL_ENV": str(venv)}
    sandbox.plugloom("ls", env=project | {"PATH": f"{venv}/bin:{tools}:{sandbox.env['PATH']}"})
    host = psutil.Process(host_pid(sandbox))
    assert not project.keys() & host.environ().keys()
    assert host.environ()["PATH"] == sandbox.env["PATH"] and host.cwd() == "/"


def test_a_new_terminal_has_what_the_login_shell_sets_in_its_folder(profile, tmp_path, monkeypatch):
    profile("echo Welcome; export LINES_OF_TEXT='a\nb'; PROMPT_COMMAND='export SET_IN=$PWD'")
    monkeypatch.setattr(login, "passed_on", {"NAMED": "yes"})
    env = login.terminal_environment(tmp_path)
    assert (env["LINES_OF_TEXT"], env["SET_IN"], env["NAMED"]) == ("a\nb", str(tmp_path), "yes")
    assert not {"API_TOKEN", login.READING} & env.keys()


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
