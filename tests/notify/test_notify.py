"""The Notify card, against a stand-in for `notify-send` and a receiver on loopback."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from plugloom import PermissionAsked, Refused, ToolCall, ToolFinished, TurnEnded
from plugloom.plugins.notify import Notify
from plugloom.testing import Harness
from tests.rig import ROOT, until
from tests.rig.puppets import Puppet, control

CALL = ToolCall("Bash", {"command": "deploy <b>--to</b> a\\nb"}, "one")
TOPIC = "hush-hush-topic"


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """The last argument of each notification so far."""
    log = tmp_path / "shown"
    log.touch()
    for name in ("notify-send", "osascript"):
        (tmp_path / name).write_text(f'#!/bin/sh\nfor last; do :; done\nprintf "%s\\n" "$last" >>{log}\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return lambda: log.read_text().splitlines()


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status = server.status
            server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status, server.url = [], 200, f"json://127.0.0.1:{server.server_port}/{TOPIC}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def wait(agent, seconds):
    agent.inbox()
    agent.advance(seconds)


def sent(agent, count):
    agent.until(lambda: [entry.kind for entry in agent.journal].count("notified") >= count)


def test_it_tells_once_and_not_of_what_was_answered_meanwhile(desktop):
    agent = Harness(Notify)
    name = agent.plugin.agent.name
    agent.send(PermissionAsked(CALL))
    wait(agent, 29)
    agent.send(ToolFinished(CALL))
    wait(agent, 100)

    agent.send(PermissionAsked(CALL))
    wait(agent, 31)
    sent(agent, 1)
    agent.reload()
    wait(agent, 1000)
    agent.send(TurnEnded("answer", "It is deployed."))
    wait(agent, 31)
    sent(agent, 2)

    assert desktop() == [f"{name} waits for permission.", f"{name} has ended its turn."]


@pytest.mark.skipif(sys.platform == "darwin", reason="only Linux desktops read markup")
def test_detail_stays_text(desktop):
    agent = Harness(Notify, {"after": "0", "detail": "on"})
    agent.send(PermissionAsked(CALL))
    wait(agent, 1)
    sent(agent, 1)
    assert desktop()[0].endswith(r"deploy &lt;b&gt;--to&lt;/b&gt; a\\nb")


def test_what_cannot_work_is_named(tmp_path, monkeypatch):
    with pytest.raises(Refused, match="to: it must be an Apprise URL"):
        Harness(Notify, {"to": "my phone"})
    with pytest.raises(Refused, match="no length of time"):
        Harness(Notify, {"after": "soon"})
    agent = Harness(Notify, {"to": f"nosuch://{TOPIC}"})
    agent.until(lambda: agent.health == ("failing", "URL 1 is not one that Apprise can use."))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Desktop notifications need" in Harness(Notify).health.reason


def test_urls_stay_secret_and_a_failure_shows_on_the_arrow(sandbox, receiver, tmp_path):
    sandbox.env |= {"PYTHONPATH": str(ROOT), "KEYRING_TEST_FILE": str(tmp_path / "keyring")}
    sandbox.env["PYTHON_KEYRING_BACKEND"] = "tests.providers.keyrings.SharedKeyring"
    sandbox.env["PLUGLOOM_DEBUG"] = "1"
    said = sandbox.plugloom("on", "notify", "--default", "after=0", f"to={receiver.url}")
    with control(sandbox) as api:
        agent = Puppet(sandbox, api, "one")
        said += sandbox.plugloom("on", "notify", "one", f"to={receiver.url}")

        def arrow():
            return next(one for one in api.get("/v1/agents/one").json()["arrows"] if one["card"] == "notify")

        def turn():
            agent.send("prompted", text="a private prompt")
            agent.send("turn_ended", answer="a private answer")

        turn()
        until(lambda: "notified" in api.get("/v1/journal").text, 25, lambda: api.get("/v1/journal").text)
        assert [message["message"] for message in receiver.received] == ["one has ended its turn."]
        assert "private" not in str(receiver.received)

        sandbox.plugloom("stop")
        receiver.status = 503
        said += sandbox.plugloom("ls")
        agent.reconnect()
        turn()
        until(lambda: arrow()["state"] == "failing", explain=arrow)
        assert arrow()["reason"] == "The last notification failed. URL 1 (JSON) answered with status 503."
        assert len(receiver.received) == 2

        said += "".join(api.get(f"/v1/{route}").text for route in ("capabilities", "defaults", "journal"))
    sandbox.plugloom("stop")
    stored = b"".join(file.read_bytes() for file in sandbox.root.rglob("*") if file.is_file())
    assert TOPIC not in said
    assert TOPIC.encode() not in stored


def test_without_a_keyring_the_urls_come_from_a_variable(sandbox, receiver):
    sandbox.env |= {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring", "PHONE": receiver.url}
    refused = sandbox.run(["plugloom", "on", "notify", "--default", f"to={receiver.url}"])
    assert ("to=env:NAME" in refused.stderr, TOPIC in refused.stderr) == (True, False)
    sandbox.plugloom("on", "notify", "--default", "after=0", "to=env:PHONE")
    with control(sandbox) as api:
        Puppet(sandbox, api, "one").send("turn_ended", answer="Done.")
        until(lambda: receiver.received, 25)


def test_a_url_that_is_replaced_or_dropped_leaves_the_keyring(sandbox, receiver, tmp_path):
    sandbox.env |= {"PYTHONPATH": str(ROOT), "KEYRING_TEST_VAULT": str(tmp_path)}
    sandbox.env["PYTHON_KEYRING_BACKEND"] = "tests.gateway.vault.FolderKeyring"

    def kept_after(*command):
        sandbox.plugloom(*command)
        return sorted(file.read_text().removeprefix(receiver.url) for file in tmp_path.iterdir())

    assert kept_after("on", "notify", "--default", f"to={receiver.url}1") == ["1"]
    with control(sandbox) as api:
        Puppet(sandbox, api, "one")
        assert kept_after("on", "notify", "--default", f"to={receiver.url}2") == ["2"]
        assert kept_after("on", "notify", "one", f"to={receiver.url}3") == ["2", "3"]
        assert kept_after("on", "notify", "one", f"to={receiver.url}4") == ["2", "4"]
        assert kept_after("off", "notify", "one") == ["2"]
        assert kept_after("on", "notify", "--default", "to=env:PHONE") == []
