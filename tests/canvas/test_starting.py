"""Agents started from the canvas, and their terminals. A shell script stands in for the CLI."""

import os
import signal
import sysconfig

import pytest
from websockets.exceptions import ConnectionClosed

from plugloom.server.canvas.terminal import FINISHED
from tests.rig import until
from tests.rig.board import host_pid
from tests.rig.puppets import arrows_of, connect, control


def start(api, folder, **wish):
    return api.post("/v1/canvas/agents", json={"cli": "aider", "folder": str(folder), **wish})


def read_until(line, wanted):
    seen = b""
    while wanted.encode() not in seen:
        seen += line.recv(60)
        line.send("next")


def sockets(sandbox):
    return list((sandbox.plugloom_home / "run").glob("t????????"))


def test_a_terminal_outlives_the_tab_and_the_host_and_can_be_attached(sandbox, api, terminal):
    folder = sandbox.root / "it's #{odd} $HOME;"
    folder.mkdir()
    agent = start(api, folder, name="one", model="a b;", cards=["caveman"]).raise_for_status().json()
    assert agent["cwd"] == str(folder) and "caveman" in arrows_of(api, "one")
    path = f"/v1/canvas/agents/{agent['id']}/terminal?columns=150&rows=30"
    with connect(api, path) as line:
        read_until(line, f"ready in {folder} with [--model a b;")
        line.send("not a size")
        line.send("[91, 17]")
        line.send(b"until [ \"$(stty size)\" = '17 91' ]; do sleep 0.1; done; echo re$((0))sized\r")
        read_until(line, "re0sized")

        # The tab stalls under a flood, and the CLI still gets to the end of it.
        line.send(b"seq 300000; touch flooded; echo end$((1+1))\r")
        until((folder / "flooded").exists)

    killed = host_pid(sandbox)
    os.kill(killed, signal.SIGKILL)
    until(lambda: host_pid(sandbox) not in (killed, 0))
    api = control(sandbox)

    own = terminal(["plugloom", "attach", "one"])
    own.wait("end2")
    own.type("echo at$((3))tached")
    own.press("Enter")
    own.wait("at3tached")
    own.type("echo go$((5)); head -n 1 >keys")
    own.press("Enter")
    own.wait("go5")
    own.press("C-b", "c", "%", "Enter")  # tmux itself would open a shell
    until(lambda: (folder / "keys").read_text() == "\x02c%\n")
    own.press("C-b", "d")
    assert own.wait_exit() == 0

    with connect(api, path) as line:
        read_until(line, "at3tached")
        line.send(b"echo last$((4))words; exit 3\r")
        with pytest.raises(ConnectionClosed) as closed:
            read_until(line, "never")
        assert closed.value.rcvd.code == FINISHED
    with connect(api, path) as line:
        assert b"last4words" in line.recv(60)
    assert api.get("/v1/agents/one").json()["status"] == "ended" and not sockets(sandbox)
    assert "has closed" in sandbox.run(["plugloom", "attach", "one"]).stderr


def test_a_worktree_is_made_and_a_failed_start_leaves_nothing(sandbox, api, puppet):
    def git(*words):
        return sandbox.run(["git", *words], check=True).stdout

    sandbox.write("app/main.py", "")
    git("add", ".")
    git("commit", "-m", "Add")
    puppet("taken")
    refusals = {
        "running already": {"name": "taken", "worktree": "fix"},
        "nowhere": {"provider": "nowhere", "worktree": "fix"},
        "cannot be the name of a branch": {"worktree": "--force"},
        "already": {"worktree": "main"},
        "No CLI is named": {"cli": "sh"},
        "There is no folder": {"folder": "/no/such"},
        "whole path": {"folder": "app"},
        "no git repository": {"folder": "~", "worktree": "fix"},
    }
    for cause, wish in refusals.items():
        assert cause in start(api, **{"folder": sandbox.project} | wish).json()["detail"]
    assert git("branch") == "* main\n" and len(git("worktree", "list").splitlines()) == 1 and not sockets(sandbox)

    agent = start(api, sandbox.project / "app", worktree="fix/login").raise_for_status().json()
    assert (agent["branch"], agent["project"]) == ("fix/login", str(sandbox.project))
    assert agent["cwd"] == str(sandbox.root / "project-fix-login/app")
    assert "not started from the canvas" in sandbox.run(["plugloom", "attach", "taken"]).stderr

    found = api.get("/v1/canvas/folder", params={"path": f"{sandbox.project}/"}).json()
    assert (found["suggestions"], found["branch"]) == ([f"{sandbox.project}/app"], "main")


def test_a_worktree_gets_the_code_of_a_remotes_branch(sandbox, api):
    def git(*words):
        sandbox.run(["git", *words], check=True)

    git("switch", "-c", "theirs")
    sandbox.write("theirs.py", "")
    git("add", ".")
    git("commit", "-m", "Add")
    git("switch", "main")
    git("clone", ".", "../clone")
    git("-C", "../clone", "remote", "add", "-f", "fork", str(sandbox.project))

    refusal = start(api, sandbox.root / "clone", worktree="theirs").json()
    assert refusal["field"] == "worktree" and "fork/theirs or origin/theirs" in refusal["detail"]
    git("-C", "../clone", "remote", "remove", "fork")
    agent = start(api, sandbox.root / "clone", worktree="theirs").raise_for_status().json()
    assert agent["branch"] == "theirs" and (sandbox.root / "clone-theirs/theirs.py").exists()


def test_without_tmux_it_says_how_to_get_it(sandbox):
    sandbox.env["PATH"] = sysconfig.get_path("scripts")
    api = control(sandbox)
    assert "install tmux" in api.get("/v1/canvas/clis").json()["obstacle"]
    assert "install tmux" in start(api, sandbox.project).json()["detail"]
    assert api.get("/").is_success and api.put("/v1/defaults/caveman", json={}).is_success
