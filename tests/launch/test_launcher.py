"""The launcher is invisible: each program is compared with itself run bare."""

import os
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import UnixStreamServer

import pytest

from plugloom.launch.processes import Process
from tests.rig import until
from tests.rig.board import agents, host_pid, wait_status

SHOW_ALL = """
import os, signal, sys
print(sys.argv[1:], sorted(os.environb.items()), os.getcwd(), sys.stdin.buffer.read(), signal.pthread_sigmask(0, []))
print(sorted(os.listdir("/dev/fd")), file=sys.stderr)
sys.exit(42)
"""
COUNT_SIGNALS = """
import os, signal, sys
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGWINCH, signal.SIGCONT):
    signal.signal(number, lambda number, _: os.write(1, f"got {signal.Signals(number).name}\\n".encode()))
print("pid", os.getpid(), flush=True)
print("read", sys.stdin.readline().strip())
"""


def result(ran):
    return ran.returncode, ran.stdout, ran.stderr


@pytest.mark.parametrize("env", [{}, {"LANG": None}, {"LANG": "C", "LC_ALL": "POSIX"}, {"ODD": "\udcff"}])
def test_arguments_environment_streams_and_exit_code_pass_through(sandbox, env):
    sandbox.write("with spaces/说明/file", "")
    argv = [sys.executable, "-X", "utf8", "-c", SHOW_ALL, "--name", "a b", "", "--", "$HOME;", "说明", "\udcfe"]
    given = {"env": env, "input": "piped", "cwd": "with spaces/说明"}
    assert result(sandbox.run(["plugloom", "run", *argv], **given)) == result(sandbox.run(argv, **given))
    locale = ["sh", "-c", "env | sort; trap"]
    assert result(sandbox.run(["plugloom", "run", *locale], env=env)) == result(sandbox.run(locale, env=env))
    assert agents(sandbox)["project-main"]["status"] == "ended"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE, signal.SIGINT])
def test_it_ends_by_the_signal_that_ended_the_cli(sandbox, number):
    assert result(sandbox.run(["plugloom", "run", "sh", "-c", f"kill -{int(number)} $$"])) == (-number, "", "")


def test_signals_sent_to_the_launcher_reach_the_cli(sandbox):
    launcher = sandbox.start(["plugloom", "run", sys.executable, "-c", COUNT_SIGNALS], stdin=-1)
    launcher.stdout.readline()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
        launcher.send_signal(number)
        assert launcher.stdout.readline() == f"got {number.name}\n"
    assert launcher.communicate("bye\n")[0] == "read bye\n" and launcher.returncode == 0


def test_ctrl_c_comes_once_and_ctrl_z_and_resizing_work(sandbox, terminal):
    sandbox.write("count.py", COUNT_SIGNALS)
    screen = terminal(["bash", "--norc"], env={"PS1": "ready> "})
    screen.submit("plugloom run python count.py")
    screen.wait("pid ")
    screen.press("C-c")
    screen.wait("got SIGINT")
    screen.resize(90, 30)
    screen.wait("got SIGWINCH")
    screen.press("C-z")
    screen.wait("Stopped")
    screen.submit("fg")
    screen.wait("got SIGCONT")
    screen.submit("the end")
    assert screen.wait("read the end").count("got SIGINT") == 1


def test_a_missing_cli_gets_the_way_to_install_it(sandbox):
    ran = sandbox.run(["plugloom", "claude"], env={"PATH": os.path.dirname(sys.executable)})
    assert ran.returncode == 127 and "npm install -g @anthropic-ai/claude-code" in ran.stderr
    assert "Did you mean claude?" in sandbox.run(["plugloom", "run", "cluade"]).stderr
    assert "Did you mean claude?" in sandbox.run(["plugloom", "cluade"]).stderr


def test_a_wrong_option_starts_nothing(sandbox):
    for options, error in [
        (["--with", "radr"], "Did you mean radar?"),
        (["--name", "a b"], "cannot be an agent's name"),
        (["--provider", "nope"], "nope"),
        (["--nmae", "x"], "--name"),
    ]:
        ran = sandbox.run(["plugloom", "run", *options, "touch", "started"])
        assert ran.returncode == 2 and error in ran.stderr
    assert not (sandbox.project / "started").exists() and agents(sandbox) == {}


def test_launches_at_once_make_one_host_and_take_different_names(sandbox):
    launchers = [sandbox.start(["plugloom", "run", "sh", "-c", "echo up; cat"], stdin=-1) for _ in range(3)]
    assert [launcher.stdout.readline() for launcher in launchers] == ["up\n"] * 3
    assert sorted(agents(sandbox)) == ["project-main", "project-main-2", "project-main-3"]
    assert [launcher.communicate("")[1] for launcher in launchers] == [""] * 3


def test_a_killed_launcher_leaves_no_process_and_no_folder(sandbox):
    wrapped = ["sh", "-c", '"$@"; true', "wrapper", sys.executable, "-c", COUNT_SIGNALS]
    launcher = sandbox.start(["plugloom", "run", *wrapped], stdin=-1)
    cli = Process(int(launcher.stdout.readline().split()[1]), launcher.pid)
    until(lambda: any(b'"cli":[' in f.read_bytes() for f in sandbox.plugloom_home.glob("run/agents/*/launch.json")))
    launcher.kill()
    wait_status(sandbox, "ended")
    assert not cli.alive and not list((sandbox.plugloom_home / "run/agents").iterdir())


def test_with_a_stopped_host_the_launcher_cleans_up_and_starts_none(sandbox):
    launcher = sandbox.start(["plugloom", "run", "sh", "-c", "echo up; cat"], stdin=-1)
    launcher.stdout.readline()
    sandbox.plugloom("stop")
    assert launcher.communicate("still here") == ("still here", "")
    assert not list((sandbox.plugloom_home / "run/agents").iterdir())
    assert "was not running" in sandbox.plugloom("stop")
    assert agents(sandbox)["project-main"]["status"] == "ended"


def test_the_cli_runs_where_the_host_cannot(sandbox):
    blocked = sandbox.write(sandbox.root / "a-file", "")  # no folder can be made there, even by root
    ran = sandbox.run(["plugloom", "run", "sh", "-c", "echo ran; exit 5"], env={"PLUGLOOM_HOME": f"{blocked}/loom"})
    assert (ran.returncode, ran.stdout) == (5, "ran\n")
    assert ran.stderr.count("\n") == 1 and str(blocked) in ran.stderr and "without plugins" in ran.stderr


def test_the_cli_runs_when_the_host_fails_on_its_launch(sandbox):
    class Failing(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.1 500 Internal Server Error\r\n\r\nInternal Server Error")  # not JSON

    run = sandbox.write(sandbox.plugloom_home / "run/token", "token").parent
    with UnixStreamServer(str(run / "host.sock"), Failing) as host:
        threading.Thread(target=host.handle_request, daemon=True).start()
        ran = sandbox.run(["plugloom", "run", "sh", "-c", "echo ran; exit 5"])
    assert (ran.returncode, ran.stdout, ran.stderr.count("\n")) == (5, "ran\n", 1)
    assert f"failed on this request. See {sandbox.plugloom_home}/host.log. sh runs without plugins." in ran.stderr


def test_the_cli_runs_while_the_host_is_frozen_and_stop_ends_such_a_host(sandbox):
    sandbox.env["PLUGLOOM_DEADLINE"] = "0.25"
    sandbox.plugloom("ls")
    os.kill(frozen := host_pid(sandbox), signal.SIGSTOP)
    ran = sandbox.run(["plugloom", "run", "echo", "ran"])
    assert ran.stdout == "ran\n" and "gave no answer" in ran.stderr
    assert "has stopped" in sandbox.plugloom("stop")
    sandbox.plugloom("ls")
    assert host_pid(sandbox) != frozen


def test_a_home_too_long_for_a_socket_works(sandbox):
    env = {"PLUGLOOM_HOME": str(sandbox.root / ("long " * 40) / "loom")}
    try:
        assert "project-main" in sandbox.plugloom("run", "plugloom", "ls", env=env)
    finally:
        sandbox.plugloom("stop", env=env)


def test_no_credential_reaches_the_host_or_a_file(sandbox):
    peek = "from plugloom import *\nclass P(Plugin):\n needs = ()\n def note(s): return s.agent.env['MY_API_KEY']"
    sandbox.write(sandbox.plugloom_home / "plugins/peek.py", peek)
    look = "plugloom ls; echo $MY_API_KEY; grep -rl hunter[2] $PLUGLOOM_HOME"
    ran = sandbox.run(["plugloom", "run", "--with", "peek", "sh", "-c", look], env={"MY_API_KEY": "hunter2"})
    assert "(withheld)" in ran.stdout and ran.stdout.endswith("hunter2\n") and ran.stdout.count("hunter2") == 1


def test_a_launch_imports_only_the_standard_library(sandbox):
    """The program waits until the launcher's thread has reached the host, so that its imports always count."""
    sandbox.plugloom("ls")
    wait = """until grep -qs '"cli":.[0-9]' "$PLUGLOOM_HOME"/run/agents/*/launch.json; do sleep 0.02; done"""
    ran = sandbox.run([sys.executable, "-X", "importtime", "-m", "plugloom", "run", "sh", "-c", wait], check=True)
    loaded = [line.rpartition("|")[2].strip() for line in ran.stderr.partition("| site\n")[2].splitlines()]
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"plugloom"}
    assert not {"typing", "subprocess", "plugloom.runtime"} & set(loaded)
