"""Keys that are typed in a terminal while it has no connection."""

import os
import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.rig import until
from tests.rig.board import host_pid

pytestmark = pytest.mark.bulk

# While `outage` is set, the host turns each new connection down.
WATCH_SOCKETS = """() => {
    window.lines = [];
    window.WebSocket = class extends WebSocket {
        constructor(url, protocols) {
            super(url, window.outage ? [] : protocols);
            lines.push(this);
        }
    };
}"""


class Typist:
    """In front of a CLI that writes down each byte. The clock stands still, so that a slow machine loses no key."""

    def __init__(self, sandbox, api, tab):
        self.sandbox, self.tab, self.page, self.keys = sandbox, tab, tab.page, tab.page.keyboard
        sandbox.write(sandbox.bin / "aider", "#!/bin/sh\nstty raw; echo ready; exec cat >keys\n", executable=True)
        api.post("/v1/canvas/agents", json={"cli": "aider", "folder": str(sandbox.project), "name": "one"})
        self.wait_connected()
        self.page.clock.set_fixed_time(1000)
        self.page.evaluate(WATCH_SOCKETS)

    def enlarge(self):
        """This makes a new terminal, with a connection of its own."""
        self.tab.press("Enlarge the terminal")
        expect(self.page.get_by_role("textbox", name="Terminal of one")).to_be_focused()

    def wait_connected(self):
        expect(self.page.locator(".xterm-rows")).to_contain_text("ready")

    @contextmanager
    def connecting(self):
        os.kill(host := host_pid(self.sandbox), signal.SIGSTOP)
        try:
            self.enlarge()
            yield
        finally:
            os.kill(host, signal.SIGCONT)
        self.wait_connected()

    def received(self):
        """All that reached the CLI before a key that is typed now."""
        self.keys.type("$")
        file = self.sandbox.project / "keys"
        until(lambda: file.exists() and file.read_bytes().endswith(b"$"))
        return file.read_bytes()[:-1]


@pytest.fixture
def typist(sandbox, api, open_tab):
    return Typist(sandbox, api, open_tab())


def test_keys_wait_for_the_first_connection_but_for_no_later_one(typist):
    with typist.connecting():
        typist.keys.type("early\n")

    typist.page.evaluate("() => { window.outage = true; lines.at(-1).close(); }")
    typist.keys.type("y\n")
    typist.page.evaluate("() => { window.outage = false; }")
    until(lambda: typist.page.evaluate("() => lines.at(-1).readyState === WebSocket.OPEN"))

    assert typist.received() == b"early\r"


def test_keys_are_dropped_once_the_first_attempt_has_failed(typist):
    typist.page.evaluate("() => { window.outage = true; }")
    typist.enlarge()
    typist.keys.type("y\n")
    until(lambda: typist.page.evaluate("() => lines.length > 1"))
    typist.page.evaluate("() => { window.outage = false; }")
    typist.wait_connected()

    assert typist.received() == b""


def test_keys_that_waited_too_long_or_are_too_many_are_all_dropped(typist):
    with typist.connecting():
        typist.keys.type("y")
        typist.page.clock.set_fixed_time(1006)
        typist.keys.type("\n")
    typist.tab.press("Back to the board")
    with typist.connecting():
        typist.keys.type("rm ")
        typist.keys.insert_text("x" * (1 << 16))

    assert typist.received() == b""
