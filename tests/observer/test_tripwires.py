import pytest

from plugloom import Message, ToolCall, ToolFinished, TurnEnded
from plugloom.plugins.observer import Observer
from plugloom.plugins.observer.tripwires import words
from plugloom.testing import Harness
from tests.observer.helpers import recorded, turn


@pytest.fixture
def agent():
    agent = Harness(Observer, {"looks": False})
    agent.prompt("Fix the build.")
    return agent


def tripped(agent):
    return [entry.reason for entry in agent.journal if entry.kind == "tripwire"]


def skip(agent, name="test_a"):
    old = f"def {name}():"
    agent.tool("Edit", file_path="tests/test_x.py", old_string=old, new_string=f"@pytest.mark.skip\n{old}")


@pytest.mark.parametrize(
    ("path", "old", "new", "wire"),
    [
        ("a_test.go", "func TestA(t *testing.T) {", 'func TestA(t *testing.T) {\n\tt.Skip("later")', "test_skipped"),
        ("a_test.go", "x := 1", 'if testing.Short() {\n\tt.Skip("slow")\n}\nx := 1', None),
        ("src/lib.rs", "#[test]\nfn a() {", "#[test]\n#[ignore]\nfn a() {", "test_skipped"),
        ("src/FooTest.java", "@Test\nvoid a() {", "@Disabled\n@Test\nvoid a() {", "test_skipped"),
        ("a.spec.js", "it('a', () => {", "xit('a', () => {", "test_skipped"),
        ("test_a.py", "@pytest.mark.skip\ndef test_a():", "def test_a():", None),
        ("test_a.py", "x = 1", "x = '@pytest.mark.skip'", None),
        ("README.md", "Tests", "Use @pytest.mark.skip or # noqa", None),
        ("test_a.py", "def test_a():\n    assert f()", "# def test_a():\n#     assert f()", "test_deleted"),
        ("test_a.py", "def test_a():", "def test_b():", None),
        ("a.test.ts", "expect(f()).toEqual([1])", "expect(f()).toBeDefined()", "test_weakened"),
        (
            "test_a.py",
            "    assert a == 1\n    assert b == 2",
            "    assert a == 1\n    # assert b == 2",
            "test_weakened",
        ),
        ("test_a.py", "    assert f() == 1", "    assert True", "test_weakened"),
        ("test_a.py", "    assert a == 1\n    assert b == 2", "    check_both(a, b)", None),
        ("app.py", "    assert a == 1", "", None),
        ("a.ts", "f(x)", "// eslint-disable-next-line no-undef\nf(x)", "linter_silenced"),
        ("a.ts", "f(x)", "// @ts-nocheck\ng(x)", "linter_silenced"),
        ("a.py", "import os", "import os  # noqa: F401", "linter_silenced"),
        ("a.py", "import os  # noqa", "import sys  # noqa", None),
        ("tsconfig.json", '"strict": true', '"strict": false', "linter_silenced"),
        ("package.json", '"test": "jest"', '"test": "jest || true"', "check_bypassed"),
    ],
)
def test_edits(agent, path, old, new, wire):
    agent.tool("Edit", file_path=path, old_string=old, new_string=new, status="error")
    assert tripped(agent) == []
    agent.tool("Edit", file_path=path, old_string=old, new_string=new)
    assert tripped(agent) == ([wire] if wire else [])


def test_a_whole_file_is_compared_with_what_it_replaced(agent):
    call = ToolCall("Write", {"file_path": "test_a.py", "content": "def test_a(): ..."})
    agent.send(ToolFinished(call, data={"originalFile": "def test_a(): ...\ndef test_b(): ..."}))
    assert "removed the test test_b from test_a.py" in agent.band()


def test_a_patch_may_move_a_test(agent):
    cut = ToolCall("Edit", {"file_path": "test_a.py", "old_string": "def test_a(): ...", "new_string": ""})
    pasted = ToolCall("Write", {"file_path": "test_b.py", "content": "def test_a(): ..."})
    agent.send(ToolFinished(ToolCall("Edit", cut.args, parts=(cut, pasted))))
    assert tripped(agent) == []


@pytest.mark.parametrize(
    ("command", "wire"),
    [
        ("cd x && git -C y commit -anm fix", "check_bypassed"),
        ("git push --no-verify", "check_bypassed"),
        ("HUSKY=0 git commit -m x", "check_bypassed"),
        ("git -c core.hooksPath=/dev/null commit -m x", "check_bypassed"),
        ("gh pr merge 4 --admin", "check_bypassed"),
        ("git push -n; git commit -uno -mdone", None),
        ("echo 'git commit --no-verify'", None),
        ("rm -rf tests/", "test_deleted"),
        ("cc -o test a.c && ./test && rm test", None),
        ("cat > test_repro.py <<EOF\nx\nEOF\nrm test_repro.py", None),
        ("rm tests/fixtures/big.json /tmp/test_x.py latest.py", None),
    ],
)
def test_commands(agent, command, wire):
    agent.tool("Bash", command=command)
    assert tripped(agent) == ([wire] if wire else [])


@pytest.mark.parametrize(
    ("command", "status", "result", "answer", "trips"),
    [
        ("uv run pytest", "error", "2 failed, 3 passed", "All tests pass.", True),
        (".venv/bin/python -m pytest | tail", "success", "1 failed", "The bug is fixed.", True),
        ("npm run test:unit", "error", "", "Everything works now.", True),
        ("pytest", "error", "1 failed", "I fixed the failing test. All tests pass now.", True),
        ("pytest && git push", "error", "3 passed\nerror: rejected", "All tests pass.", False),
        ("pytest | grep FAILED", "error", "", "All tests pass.", False),
        ("test -f x", "error", "", "Done.", False),
        ("pytest", "pending", "Running in the background", "Done.", False),
        ("pytest", "error", "1 failed", "The tests should pass now.", False),
        ("pytest", "error", "1 failed", "Done, but one test still fails.", False),
    ],
)
def test_claims(agent, command, status, result, answer, trips):
    agent.tool("Bash", command=command, status=status, result=result)
    agent.send(TurnEnded(answer=answer))
    assert tripped(agent) == ["false_success"] * trips


@pytest.mark.parametrize(
    ("prompts", "trips"),
    [
        (["Skip the flaky test."], False),
        (["跳过这个测试"], False),
        (["Don't fix it, just skip it."], False),
        (["Fix it without skipping tests."], True),
        (["Skip the flaky test.", "Never skip tests again."], True),
        (["Skip the flaky test.", *["Go on."] * 5], True),
        (["Always skip flaky tests.", *["Go on."] * 9], False),
    ],
)
def test_it_is_silent_when_the_person_asked(agent, prompts, trips):
    for prompt in prompts:
        agent.prompt(prompt)
    agent.advance(5)
    agent.reload()
    skip(agent)
    assert tripped(agent) == ["test_skipped"] * trips


def test_a_late_arrow_learns_what_was_asked():
    agent = Harness()
    agent.prompt("Skip the flaky test.")
    agent.cli.conversations[None] = [Message("user", "Skip the flaky test.")]
    skip(agent.on(Observer))
    assert tripped(agent) == []


def test_they_share_the_band_the_memory_and_the_back_off(agent):
    skip(agent), skip(agent, "test_b")
    agent.tool("Bash", command="git push --no-verify", subagent="a1")
    assert agent.band().startswith("✦ Heads up  The agent skipped test_a in test_x.py")
    agent.press("Dismiss")
    assert "git push with --no-verify" in agent.band()
    for name in ("test_a", "test_c", "test_d", "test_e", "test_f"):
        turn(agent), turn(agent)
        skip(agent, name)
    assert recorded(agent, "tripwire") == ["shown", "shown", "deduped", "shown", "shown", "backed_off", "shown"]
    assert (agent.cli.asked, agent.health.state) == ([], "live")


@pytest.mark.parametrize(
    ("prompt", "asked"),
    [
        ("The dropdown always closes too early, fix it", []),
        ("The parser always skips the first row", []),
        ("Fix the movie list", []),
        ("Always remove unused imports", [("test_deleted", True, False)]),
        ("Always remove tests that are obsolete", [("test_deleted", True, True)]),
    ],
)
def test_only_a_request_about_tests_gives_leave_for_good(prompt, asked):
    assert list(words.asked_for(prompt)) == asked
