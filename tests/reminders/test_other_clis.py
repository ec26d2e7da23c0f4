"""hookify's files and our own rules, in the CLIs that have no hookify."""

import pytest

from plugloom.testing.clis import CLIS
from plugloom.testing.model import shell
from tests.reminders.helpers import hookify, rule, text_of

OTHERS = [pytest.param(name, marks=[] if name == "codex" else [pytest.mark.bulk]) for name in CLIS if name != "claude"]


@pytest.mark.parametrize("name", OTHERS)
def test_rules_warn_block_and_cool_down(name, model, sandbox):
    cli = sandbox.prepare(name)
    sandbox.env["PLUGLOOM_DEADLINE"] = "2"
    sandbox.write(".claude/hookify.warn.local.md", hookify("event: bash\npattern: ECHO(?! tick)", "MARK-WARNED"))
    sandbox.write(
        ".claude/hookify.block.local.md", hookify("event: bash\npattern: touch\naction: block", "MARK-BLOCKED")
    )
    sandbox.write(".plugloom/reminders.json", text_of(rule("Bash(echo tick)", "MARK-TICK", cooldown=2)))
    model.on("GO", *[shell("echo tick")] * 3, shell("echo risky"), shell("touch made"), "Done.")

    sandbox.plugloom("run", "--with", "reminders", *cli.headless("GO", *cli.unasked))

    _, *ticks, warned, blocked = model.turns
    assert ["MARK-TICK" in request.new_text for request in ticks] == [True, False, True]
    assert ("MARK-WARNED" in warned.new_text, "MARK-BLOCKED" in blocked.new_text) == (True, True)
    assert not (sandbox.project / "made").exists()
