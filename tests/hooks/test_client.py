"""Each hook client, run through a shell as a CLI runs it, against a socket of the test's own."""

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
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import pytest

from plugloom.adapters.common.base import Launch
from plugloom.adapters.common.hooks import perl
from plugloom.adapters.common.hooks.commands import HOST_AWAY, hook_command, install_client, status_command
from plugloom.adapters.common.launch import HookPort
from plugloom.launch.hook_client import SKIP
from plugloom.runtime import guard
from tests.rig import until

NOTICES = {"Stop": {"systemMessage": HOST_AWAY}}
USUAL = {"executable": "/bin/sh"}
in_bash = pytest.mark.parametrize("launch", ["bash"], indirect=True)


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


@pytest.fixture(params=["perl", "python", "bash"])
def launch(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(perl, "find", lambda _: None)
    elif not shutil.which("perl", path=os.defpath):
        pytest.skip("This system has no Perl.")
    if request.param == "bash" and sys.platform != "linux":
        pytest.skip("The client in bash is for Linux.")
    monkeypatch.setattr(guard, "CLI_PATIENCE", 2)
    with tempfile.TemporaryDirectory(prefix="it's 说 $x ", dir="/tmp") as name, ExitStack() as stack:
        folder = Path(name) / "agent"
        launch = Launch("x", "x", [], folder, {}, folder, Path(name) / "socket", "", "the-token")
        if request.param == "bash":
            monkeypatch.setitem(USUAL, "executable", shutil.which("bash"))
            stack.enter_context(launcher(launch))
        else:
            install_client(launch, NOTICES)
        assert (folder / "hook.pl").exists() == (request.param != "python")
        yield launch


@contextmanager
def launcher(launch):
    """A process that serves the launch's port."""
    with socket.create_server(("127.0.0.1", 0)) as port:
        serve = f"from plugloom.launch import hook_port; hook_port.serve({port.fileno()}, input())"
        process = subprocess.Popen([sys.executable, "-c", serve], pass_fds=[port.fileno()], stdin=subprocess.PIPE)
        launch.hook_port = HookPort(port.getsockname()[1], process.pid)
    with process:
        install_client(launch, NOTICES, via_launcher=True)
        process.stdin.write(bytes(launch.folder) + b"\n")
        process.stdin.flush()
        try:
            yield process
        finally:
            process.kill()


def run(command, payload="{}", **how):
    how = USUAL | how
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
    payload = json.dumps({"prompt": " 说 \\n %s \x7f\x01"}, ensure_ascii=False, indent=1)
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
    with Host(launch.socket) as host:
        with subprocess.Popen(command(launch), shell=True, stdin=subprocess.PIPE, **USUAL) as client:
            assert client.wait(60) == 0
        assert not host.requests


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


def post(launch, payload, token="the-token", **headers):
    """As a CLI does that has HTTP hooks."""
    url, headers = f"http://127.0.0.1:{launch.hook_port.number}/Stop", headers | {"Authorization": f"Bearer {token}"}
    return httpx2.post(url, content=payload, headers=headers, timeout=60, trust_env=False)


@in_bash
@pytest.mark.parametrize("env", [{}, {"SHELLOPTS": "errexit:nounset:noclobber:posix"}, {"IFS": "1", "LANG": "C.UTF-8"}])
def test_bash_starts_no_program_whatever_its_options(launch, env):
    (launch.folder / "hook.pl").write_text('print "Perl ran"')
    with Host(launch.socket) as host:
        host.tickets, host.answer = [b"\0one"], b"{\r\n\r\n}\n\n"
        assert run(hook_command(launch, "Stop"), env=env) == "{\n\n}\n\n"


@in_bash
def test_a_port_is_not_trusted_once_its_launcher_has_gone(launch):
    with launcher(launch) as process:
        command = hook_command(launch, "PermissionRequest")
    with Host(launch.socket), socket.create_server(("127.0.0.1", launch.hook_port.number)) as stranger:
        assert process.poll() is not None
        assert run(command) == '{"said": "yes"}'
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


@in_bash
def test_a_hook_ends_with_no_answer_if_its_launcher_dies(launch):
    with Host(launch.socket) as host, launcher(launch) as process:
        host.awake.clear()
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with subprocess.Popen(hook_command(launch, "Stop"), shell=True, **streams, **USUAL) as client:
            until(lambda: host.requests)
            process.kill()
            assert (client.stdout.read(), client.wait()) == (b"", 0)


@in_bash
def test_the_port_takes_only_the_agents_token(launch):
    with Host(launch.socket) as host:
        assert [post(launch, "{}", token).status_code for token in ("another", "the-token-and-more")] == [401, 401]
        assert not host.requests
        assert post(launch, "{}").json() == {"said": "yes"}


@in_bash
def test_the_port_keeps_a_payload_to_skip_from_the_host(launch):
    with Host(launch.socket) as host:
        answers = [post(launch, payload, **{SKIP: '""}'}).text for payload in ('{"prompt":""}', '{"prompt":"a"}')]
    assert (answers, len(host.requests)) == (["", '{"said": "yes"}'], 1)


@in_bash
def test_the_port_stops_asking_once_the_cli_has_hung_up(launch):
    """The host would take the next request as a sign that its answer will reach the CLI."""
    request = b"POST /Stop HTTP/1.1\r\nAuthorization: Bearer the-token\r\nContent-Length: 2\r\n\r\n{}"
    with Host(launch.socket) as host, socket.create_connection(("127.0.0.1", launch.hook_port.number)) as cli:
        host.awake.clear()
        host.tickets = [b"\0one"]
        cli.sendall(request)
        cli.shutdown(socket.SHUT_WR)
        host.awake.set()
        assert cli.makefile("rb").read().endswith(b"Content-Length: 0\r\n\r\n")
    assert [route for route, *_ in host.requests] == ["/agent/Stop"]
