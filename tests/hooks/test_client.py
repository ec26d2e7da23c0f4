"""Both hook clients, run through a shell as a CLI runs it, against a socket of the test's own."""

import json
import os
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

from plugloom.adapters.common.base import Launch
from plugloom.adapters.common.hooks import perl
from plugloom.adapters.common.hooks.commands import HOST_AWAY, hook_command, install_client, status_command
from plugloom.runtime import guard


class Host(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path):
        super().__init__(str(path), Handler)
        self.requests, self.status, self.answer = [], 200, b'{"said": "yes"}'
        self.tickets = []
        self.awake = threading.Event()
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """A client that has given up is gone by the time of the answer."""

    def __exit__(self, *_):
        self.awake.set()
        self.shutdown()
        self.server_close()


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        first, *lines = [line.decode().strip() for line in iter(self.rfile.readline, b"\r\n")]
        headers = dict(line.split(": ") for line in lines)
        body = json.loads(self.rfile.read(int(headers["Content-Length"])))
        self.server.requests.append((first.split()[1], headers["Authorization"], body))
        self.server.awake.wait()
        answer = self.server.tickets.pop(0) if self.server.tickets else self.server.answer
        self.wfile.write(b"HTTP/1.1 %d X\r\n\r\n%s" % (self.server.status, answer))


@pytest.fixture(params=["perl", "python"])
def launch(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(perl, "find", lambda _: None)
    elif not shutil.which("perl", path=os.defpath):
        pytest.skip("This system has no Perl.")
    monkeypatch.setattr(guard, "CLI_PATIENCE", 2)
    with tempfile.TemporaryDirectory(prefix="it's 说 $x ", dir="/tmp") as name:
        folder = Path(name) / "agent"
        launch = Launch("x", "x", [], folder, {}, folder, Path(name) / "socket", "", "the-token")
        install_client(launch, {"Stop": {"systemMessage": HOST_AWAY}})
        assert (folder / "hook.pl").exists() == (request.param == "perl")
        yield launch


def run(command, payload="{}", **how):
    done = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True, timeout=60, **how)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_carries_a_large_payload_and_its_answer(launch):
    payload = {"text": "说" * 1_000_000}
    with Host(launch.socket) as host:
        host.answer = json.dumps(payload).encode()
        assert json.loads(run(hook_command(launch, "Stop"), json.dumps(payload))) == payload
    ((route, token, body),) = host.requests
    assert (route, token, body["payload"]) == ("/agent/Stop", "Bearer the-token", payload)
    assert launch.token not in hook_command(launch, "Stop")


def test_a_payload_to_skip_never_reaches_the_host(launch):
    command = hook_command(launch, "Prompt", skip='"prompt":""}')
    others = ['{"prompt":"say \\"prompt\\":\\"\\"}"}', json.dumps({"prompt": "%s\\n `$x` *\n说" * 50_000})]
    with Host(launch.socket) as host:
        assert [run(command, payload) for payload in ('{"cwd":"/","prompt":""}', *others)] == [
            "",
            *['{"said": "yes"}'] * 2,
        ]
    assert [body["payload"] for _, _, body in host.requests] == [json.loads(payload) for payload in others]


@pytest.mark.parametrize("shell", ["sh", "dash", "bash", "zsh"])
def test_runs_in_each_shell_whatever_the_persons_settings(launch, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"This system has no {shell}.")
    env = {"PERL5OPT": "-MMissing", "PERL_UNICODE": "SDA", "PERLIO": ":utf8", "LANG": "de_DE.UTF-8"}
    payload = json.dumps({"prompt": " 说 \\n %s"}, ensure_ascii=False, indent=1)
    with Host(launch.socket) as host:
        host.answer = "说".encode()
        for when in ({}, {"unless": "INSIDE"}, {"unless": "INSIDE", "skip": "never"}):
            assert run(hook_command(launch, "Stop", **when), payload, executable=program, env=env) == "说"
    assert [body["payload"] for _, _, body in host.requests] == [json.loads(payload)] * 3


def test_asks_again_with_each_ticket(launch):
    with Host(launch.socket) as host:
        host.tickets = [b"\0one", b"\0two"]
        assert run(hook_command(launch, "Stop"), "") == '{"said": "yes"}'
    assert [(route, body["payload"]) for route, _, body in host.requests] == [
        ("/agent/Stop", {}),
        ("/agent/answer", {"ticket": "one"}),
        ("/agent/answer", {"ticket": "two"}),
    ]


@pytest.mark.parametrize("launch", ["perl"], indirect=True)
def test_perl_loads_no_module(launch):
    """field fault: latency"""
    command = [perl.find(launch.socket).program, "-e", "do shift; print keys %INC", launch.folder / "hook.pl", "Stop"]
    with Host(launch.socket):
        printed = subprocess.run(command, input="{}", capture_output=True, text=True, check=True).stdout
    assert printed == f'{{"said": "yes"}}{launch.folder}/hook.pl'


@pytest.mark.parametrize("launch", ["python"], indirect=True)
def test_python_imports_only_what_is_built_in(launch):
    """field fault: latency"""

    def imported(*args):
        command = [sys.executable, "-I", "-S", "-X", "importtime", *args]
        listing = subprocess.run(command, input="{}", capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in listing.splitlines()}

    with Host(launch.socket) as host:
        assert imported(launch.folder / "hook.pyc", "Stop") - imported("-c", "pass") == {"_socket"}
    assert host.requests


@pytest.mark.parametrize("command", [lambda launch: hook_command(launch, "Stop"), status_command])
def test_exits_with_its_input_left_open(launch, command):
    """field fault: process-leak"""
    with Host(launch.socket), subprocess.Popen(command(launch), shell=True, stdin=subprocess.PIPE) as client:
        assert client.wait(60) == 0


def test_says_once_an_outage_that_the_host_is_away(launch):
    """field fault: daemon-down"""
    stop, other = hook_command(launch, "Stop"), hook_command(launch, "PermissionRequest")
    notice = json.dumps({"systemMessage": HOST_AWAY}, separators=(",", ":")) + "\n"
    assert [run(other), run(stop), run(stop)] == ["", notice, ""]
    with Host(launch.socket):
        assert run(stop) == '{"said": "yes"}'
    assert [run(stop), run(stop)] == [notice, ""]


def test_waits_for_a_hung_host_only_once(launch):
    stop = hook_command(launch, "Stop")
    with Host(launch.socket) as host:
        host.awake.clear()
        assert HOST_AWAY in run(stop)
        assert host.requests[0][2]["until"] < time.time() + 0.1
        assert run(stop) == run(stop) == ""
        assert [route for route, *_ in host.requests].count("/agent/Stop") == 1
        host.awake.set()
        assert any(run(stop) == '{"said": "yes"}' for _ in range(20))


def test_gives_up_on_a_host_that_takes_in_nothing(launch):
    """A large payload fills the socket, and the probes that follow fill the queue of connections."""
    call = hook_command(launch, "PreToolUse")
    with socket.socket(socket.AF_UNIX) as frozen:
        frozen.bind(str(launch.socket))
        frozen.listen(1)
        assert run(call, json.dumps("x" * 5_000_000)) == ""
        assert (launch.folder / "hung").exists()
        assert [run(call) for _ in range(4)] == [""] * 4
    assert (launch.folder / "missed").read_text().split() == ["PreToolUse"] * 5


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_refusal_is_no_answer(launch, status):
    with Host(launch.socket) as host:
        host.status = status
        assert run(hook_command(launch, "Stop")) == ""


def test_succeeds_with_its_folder_gone(launch):
    """An interpreter's exit code for a missing script is 2, which several CLIs take for "block the tool"."""
    shutil.rmtree(launch.folder)
    assert run(hook_command(launch, "PreToolUse")) == ""


def test_stays_out_of_a_nested_cli(launch):
    with Host(launch.socket) as host:
        assert run(hook_command(launch, "Stop", unless="INSIDE"), env={"INSIDE": "1"}) == ""
        assert not host.requests
        assert run(hook_command(launch, "Stop", unless="INSIDE"), env={})


@pytest.mark.parametrize(
    ("theirs", "shown"),
    [("cat # a comment", '{"cost": 1}\n'), ("(echo a; echo b)", "a\nb\n"), ("true", ""), ("echo half; exit 3", "")],
)
def test_the_status_line_follows_the_persons(launch, theirs, shown):
    command = status_command(launch, theirs)
    assert run(command, '{"cost": 1}') == shown
    with Host(launch.socket) as host:
        host.answer = b"a band"
        assert run(command, '{"cost": 1}') == shown + "a band"
        assert [body["payload"] for _, _, body in host.requests] == [{"cost": 1}]
