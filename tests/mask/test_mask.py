"""The mask card on the real core, with no CLI."""

import pytest

from plugloom import Capability, ToolCall, ToolCalled
from plugloom.model.capabilities import Support
from plugloom.plugins.mask import Mask
from plugloom.testing import FakeCli, Harness

ENV = "PORT=80\nDB_PASSWORD=hunter2hunter2\n"
MASKED = "PORT=80\nDB_PASSWORD=[masked]\n"


@pytest.fixture
def agent(tmp_path):
    (tmp_path / ".env").write_text(ENV)
    (tmp_path / "notes.md").write_text("A secret shows as [masked].\n")
    return Harness(Mask, cwd=tmp_path)


@pytest.mark.parametrize(
    ("result", "masked"),
    [
        (ENV, MASKED),
        ("\x1b[01;31mDB_PASSWORD\x1b[m=hunter2hunter2", "DB_PASSWORD=[masked]"),
        ("--- PASS: TestParseHookInput_PreToolUse2 (0.00s)", None),
    ],
)
def test_secrets_are_masked_and_nothing_else_changes(agent, result, masked):
    assert agent.tool("Bash", command="x", result=result).replacement == masked
    assert "hunter2" not in str(agent.journal)


def test_lines_after_a_private_key_keep_their_numbers(agent):
    key = (
        f"-----BEGIN PRIVATE KEY-----\n{'MIIEvQIBADANBgkq' * 4}\n{'hkiG9w0BAQEFAASC' * 4}\n-----END PRIVATE KEY-----\nx"
    )
    masked = agent.tool("Read", file_path="key", result=key).replacement
    assert "MIIE" not in masked
    assert masked.split("\n")[4] == "x"


def test_the_model_is_told_once_what_a_mask_is(agent):
    assert [len(agent.tool("Read", file_path=".env", result=ENV).tells) for _ in range(2)] == [1, 0]
    agent.off()
    assert "read the file again" in agent.prompt().text


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Write", {"file_path": ".env", "content": MASKED}),
        ("Write", {"file_path": ".env.new", "content": MASKED}),
        ("Write", {"file_path": ".env", "content": "PORT=81\nDB_PASSWORD=your-password\n"}),
        ("Edit", {"file_path": ".env", "old_string": MASKED, "new_string": "PORT=81"}),
        ("MultiEdit", {"file_path": ".env", "edits": [{"old_string": "PORT=80", "new_string": MASKED}]}),
        ("Bash", {"command": f"cat > .env <<'EOF'\n{MASKED}EOF"}),
        ("Bash", {"command": r"sed -i 's/PASSWORD=.*/PASSWORD=\[masked\]/' .env"}),
        ("Bash", {"command": "gh secret set DB_PASSWORD --body '[masked]'"}),
        ("mcp__files__write", {"path": ".env", "text": MASKED}),
    ],
)
def test_a_write_that_would_lose_the_value_is_refused(agent, tool, args):
    assert "secret" in agent.tool(tool, **args).block


def test_each_file_of_a_patch_is_judged(agent):
    parts = tuple(ToolCall("Edit", {"file_path": file, "new_string": MASKED}) for file in ("notes.md", ".env"))
    assert agent.send(ToolCalled(ToolCall("Edit", parts[0].args, parts=parts))).block


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Edit", {"file_path": ".env", "old_string": "PORT=80", "new_string": "PORT=81"}),
        ("Edit", {"file_path": "notes.md", "old_string": "as [masked]", "new_string": "up as [masked]"}),
        ("Write", {"file_path": "notes.md", "content": "Other words."}),
        ("Bash", {"command": "grep -F '[masked]' notes.md"}),
        ("Bash", {"command": "echo DEBUG=1 >> .env"}),
    ],
)
def test_other_work_goes_on(agent, tool, args):
    assert agent.tool(tool, **args).block is None


def test_where_a_result_cannot_be_replaced_the_person_is_told(agent):
    assert Harness(Mask, cli=FakeCli({Capability.REPLACE: Support("no", "No.")})).health == ("unsupported", "No.")

    agent.cli.no_replace = lambda event: "it failed"
    assert agent.tool("Bash", command="printenv", result=ENV).replacement is None
    assert agent.toasts == ["A secret in the result of Bash printenv reached the model: it failed."]
