"""The cards that replace results, in each real CLI that can."""

import re
from pathlib import Path

import pytest

from plugloom import Capability
from plugloom.testing.model import edit, read, shell, write

from .conversation import Conversation
from .driver import drivers

SECRET = "hunter2-s3cr3t-value"
PASSES = "".join(f"test_a.py::test_number_{n} PASSED [ 50%]\n" for n in range(80))
FAILURE = "FAILED test_a.py::test_bad - assert 1 == 2\n==== 1 failed, 80 passed in 0.1s ===="

every_cli = pytest.mark.parametrize(
    "driver",
    [
        pytest.param(one, id=name, marks=[pytest.mark.bulk] * (name != "claude"))
        for name, one in drivers().items()
        if one.support(Capability.REPLACE).level != "no"
    ],
)


def whole_text(request):
    return Path(re.findall(r"Whole output: (.+?)\]", request.text)[-1])


@every_cli
@pytest.mark.timeout(300)
def test_the_token_saver_and_the_mask(driver, sandbox):
    talk = Conversation(driver, sandbox).start()
    run, failures_too = driver.shell, driver.support(Capability.REPLACE).level == "live"
    log = sandbox.write(sandbox.root / "run.log", PASSES + FAILURE)
    sandbox.write(sandbox.bin / "run-tests", f"#!/bin/sh\ncat {log} $1\nexit {3 * failures_too}\n", executable=True)
    content = f"PORT=80\nDB_PASSWORD={SECRET}\n"
    settings = sandbox.write("settings.ini", content)
    talk.on("tokensaver", seconds=30)
    talk.on("mask")

    turn = talk.turn(run("run-tests"), lambda request: read(whole_text(request)))
    assert FAILURE in turn.after(0)
    assert "test_number_5" not in turn.after(0)
    assert ("code 3" in turn.after(0)) == ("code 3" in whole_text(turn.requests[1]).read_text())
    assert "test_number_5" in turn.after(1)
    assert 1 not in turn.dialogs

    for card in ("tokensaver", "mask"):  # an arrow that is drawn again comes last
        talk.off(card)
        talk.on(card)
        turn = talk.turn(read(settings), run("cat settings.ini"), run("run-tests settings.ini"))
        assert all("DB_PASSWORD=[masked]" in turn.after(step) for step in range(3))
        if card == "tokensaver":
            assert "DB_PASSWORD=[masked]" in whole_text(turn.requests[-1]).read_text()

    masked = "PORT=81\nDB_PASSWORD=[masked]\n"
    turn = talk.turn(write(settings, masked), run(f"printf '{masked}' > settings.ini"))
    assert all("could overwrite the real value" in turn.after(step) for step in range(2))
    assert settings.read_text() == content

    assert not any(SECRET in str(request.body) for request in talk.model.requests)


def test_a_file_that_claude_code_attaches_by_itself_is_masked(sandbox, model):
    sandbox.prepare("claude", {"permissions": {"allow": ["Bash", "Edit"]}})
    settings = sandbox.write("settings.ini", f"PORT=80\nDB_PASSWORD={SECRET}\n")
    sandbox.write("other.ini", f"MENTIONED=1\nDB_PASSWORD={SECRET}\n")
    append = shell("echo DEBUG=$((1 + 1)) >> settings.ini")
    model.on("GO", read(settings), edit(settings, "PORT=80", "PORT=81"), append, shell("true"), "Done.")

    sandbox.run(["plugloom", "run", "--with", "mask", "claude", "-p", "GO with @other.ini"], check=True, timeout=100)

    assert "MENTIONED=1" in model.turns[-1].text
    assert not any(SECRET in str(request.body) for request in model.requests)
    assert settings.read_text() == f"PORT=81\nDB_PASSWORD={SECRET}\nDEBUG=2\n"
    assert "DEBUG=2" in model.turns[-1].text
