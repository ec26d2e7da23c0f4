"""The sandbox and its terminals."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from plugloom.testing.network import isolate
from tests.rig import pinned_sandbox, until


def running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")


def test_nothing_of_the_callers_environment_gets_in(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "made-up-login")
    with pinned_sandbox(model) as sandbox:
        terminal = sandbox.terminal(["env"], size=(300, 50))
        for environment in (sandbox.run(["env"]).stdout, terminal.wait("PWD=")):
            assert f"HOME={sandbox.home}\n" in environment
            assert "made-up-login" not in environment
            assert "TMUX=" not in environment


def test_closing_ends_its_daemons_and_host_and_no_others(model, sandbox):
    neighbour = sandbox.start(["sleep", "300"])
    with pinned_sandbox(model) as closing:
        (closing.plugloom_home / "run").mkdir()
        sleeper = "sleep 300 >/dev/null 2>&1 & echo $!"
        daemon = closing.run(["sh", "-c", f"trap '' TERM; {sleeper}"]).stdout
        host = closing.run(["sh", "-c", sleeper], env={"PLUGLOOM_SANDBOX": None}).stdout
        closing.write(closing.plugloom_home / "run/host.pid", host)
        started = [int(daemon), int(host), closing.terminal(["sleep", "300"]).pid]
        assert all(map(running, started))

    until(lambda: not any(map(running, started)))
    assert not closing.root.exists()
    assert neighbour.poll() is None


STARTS_ANOTHER_AS_IT_ENDS = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("ready", flush=True)
signal.sigwait([signal.SIGTERM])
if os.fork():
    os.wait()
else:
    signal.sigwait([signal.SIGTERM])
    open(sys.argv[1], "w").close()
"""


def test_a_process_that_starts_during_the_close_is_asked_to_end_too(model, tmp_path):
    with pinned_sandbox(model) as closing:
        closing.start([sys.executable, "-c", STARTS_ANOTHER_AS_IT_ENDS, tmp_path / "asked"]).stdout.readline()
    assert (tmp_path / "asked").exists()


def test_a_stale_host_pid_ends_nobody(model, sandbox):
    neighbour = sandbox.start(["sleep", "300"])
    with pinned_sandbox(model) as closing:
        closing.write(closing.plugloom_home / "run/host.pid", str(neighbour.pid))
    assert neighbour.poll() is None


def test_a_terminal_takes_keys_sizes_and_pictures(terminal, tmp_path):
    script = r'printf "\033[48;2;1;2;3mready\033[0m\n"; read -r line; echo "got $line"; read -r _; stty size; exit 3'
    screen = terminal(["bash", "-c", script], size=(80, 24))
    screen.wait("ready")
    screen.submit("-a; 中文 $HOME")
    screen.wait("got -a; 中文 $HOME")
    screen.screenshot(tmp_path / "screen.png")
    with pytest.raises(TimeoutError, match="got -a"):
        screen.wait("never shown", timeout=0)
    screen.resize(60, 20)
    screen.press("Enter")

    assert screen.wait_exit() == 3
    screen.wait("20 60")
    assert (1, 2, 3) in {color for _, color in Image.open(tmp_path / "screen.png").getcolors(1 << 16)}


def test_where_isolated_there_is_only_a_loopback():
    if isolate():
        routes = Path("/proc/net/route").read_text().splitlines()[1:]
        assert routes == []
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
