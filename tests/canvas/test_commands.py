"""`plugloom open` and `plugloom feedback`."""

import platform
from urllib.parse import parse_qs, urlsplit

import pytest

import plugloom


@pytest.fixture
def opened(sandbox):
    """The file in which a stand-in for the browser notes the address that it is given."""
    script = sandbox.write(sandbox.bin / "browser", '#!/bin/sh\nprintf %s "$1" >"$0.txt"\n', executable=True)
    sandbox.env["BROWSER"] = str(script)
    return script.with_suffix(".txt")


def test_open_keeps_the_token_off_the_browsers_command_line(sandbox, api, opened):
    assert not opened.exists()
    assert api.token not in sandbox.plugloom("open") + opened.read_text()
    url, ticket = opened.read_text().split("/#ticket=")
    assert url == api.url and api.post("/ticket", json={"ticket": ticket}).json() == api.token

    remote = sandbox.plugloom("open", env={"BROWSER": None, "SSH_CONNECTION": "there"})
    assert api.address in remote and f"ssh -L {api.base_url.port}:" in remote


def test_feedback_is_shown_first_and_holds_nothing_private(sandbox, puppet, opened, terminal):
    puppet("private-name")
    clipboard = sandbox.write(sandbox.bin / "pbcopy", '#!/bin/sh\ncat >"$0.txt"\n', executable=True).with_suffix(".txt")
    report = sandbox.plugloom("feedback", "It [red]broke")
    for fact in ("It [red]broke", f"plugloom {plugloom.__version__}", platform.machine(), "Claude Code 2."):
        assert fact in report
    assert not any(private in report for private in ("private-name", str(sandbox.root)))
    assert not clipboard.exists()
    sandbox.plugloom("feedback", "--idea", "--yes")
    assert clipboard.read_text().startswith("## What would you like to do?")

    assert "web address" in sandbox.run(["plugloom", "feedback", "--tracker", "javascript:x"]).stderr
    sandbox.plugloom("feedback", "--tracker", "http://127.0.0.1/new?labels=bug")
    asking = terminal(["plugloom", "feedback", "a & b"])
    assert "## Versions" in asking.wait("Open this at") and not opened.exists()
    asking.press("Enter")
    assert asking.wait_exit() == 0
    query = parse_qs(urlsplit(opened.read_text()).query)
    assert (query["labels"], query["title"]) == (["bug"], ["a & b"]) and "## Versions" in query["body"][0]
