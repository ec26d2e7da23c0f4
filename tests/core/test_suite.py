"""The account of an agent's tests."""

import pytest

from plugloom import Started, SubagentEnded, SubagentStarted, ToolCall, ToolFinished, TurnEnded
from plugloom.model.events import Prompted
from plugloom.plugins.reminders import Reminders
from plugloom.store import agents
from plugloom.testing import Harness

PASSED, FAILED = "41 passed in 0.52s", "FAILED tests/test_a.py::test_a - no\n=== 1 failed, 40 passed in 0.61s ==="


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.setenv("PLUGLOOM_HOME", str(tmp_path / "home"))
    agent = Harness(cwd=tmp_path)
    agent.prompt()
    return agent


def edit(agent, path="app.py", new="x = 2", **more):
    agent.tool("Edit", file_path=path, old_string="x = 1", new_string=new, **more)


def run(agent, command="pytest", output=PASSED, status="success"):
    agent.tool("Bash", command=command, result=output, status=status)


@pytest.mark.parametrize(
    ("command", "status", "output", "result"),
    [
        ("uv run pytest -q", "success", PASSED, "passed"),
        ("pytest 2>&1 | tail -3", "success", FAILED, "failed"),
        ("./do-everything", "error", FAILED, "failed"),
        ("mise run all", "success", "[unit] ok  \texample.com/a\t(cached)", "passed"),
        ("pnpm --filter web test", "success", "web test:  Tests  2 failed | 21 passed (23)", "failed"),
        ("npx jest", "success", "\x1b[1mTests:\x1b[22m       23 passed, 23 total", "passed"),
        ("cargo test", "error", "error: could not compile `half`", "failed"),
        ("go test ./... || true", "success", "ok  \ta\t0.1s\nFAIL\tb [build failed]\nFAIL", "failed"),
        ("cd web && npm test", "error", "", "failed"),
        ("npm run e2e | tail", "success", "  1 failed\n  5 passed (20s)", "failed"),
        ("npm run e2e:install", "success", "", None),
        ("make test", "success", "", "passed"),
        ("pytest --cov", "error", f"Required coverage not reached\n{PASSED}", "failed"),
        ("pytest && git push", "error", f"{PASSED}\nerror: rejected", "passed"),
        ("pytest tests/unit", "error", "=== no tests ran in 0.01s ===", "empty"),
        ("python -m unittest", "success", "Ran 0 tests in 0.000s\n\nOK", "empty"),
        ("go test -run Nope", "success", "PASS\nok  \ta\t0.002s [no tests to run]", "empty"),
        ("cargo test nope", "success", "test result: ok. 0 passed; 0 failed; 14 filtered out", "empty"),
        ("go test ./... | tail -1", "success", "? \ta\t[no test files]", "unknown"),
        ("go test ./a", "success", "? \ta\t[no test files]", "empty"),
        ("pytest | grep FAILED", "error", "", "unknown"),
        ("pytest", "pending", "Running in the background", "unknown"),
        ("go test ./...", "success", "Process running with session ID 7\nOutput:\n? \ta\t[no test files]", "unknown"),
        ("bun scripts/e2e-test.ts | grep Results", "success", "Results: 43 passed, 0 failed", "passed"),
        ("make lint && make test", "error", "a.py:1: unused import", None),
        ("cat old.log", "success", FAILED, None),
        ("test -f app.py", "error", "", None),
        ("pytest --collect-only", "success", "", None),
        ("npm ci", "success", "", None),
        ("git commit -m 'run pytest'", "success", "", None),
    ],
)
def test_a_run_is_known_by_its_command_or_its_output(agent, command, status, output, result):
    run(agent, command, output, status)
    last = agent.agent.tests.last
    assert (last and last.result) == result


def test_the_verdict_follows_the_work_and_is_stored(agent):
    def verdict():
        return agent.agent.tests.verdict

    assert verdict() == ""
    edit(agent), edit(agent, "README.md"), edit(agent, "/elsewhere/scratch.py")
    assert verdict() == "2 files · no tests run"
    run(agent, output=FAILED), run(agent, "pytest -k one"), run(agent, "pytest tests/test_b.py")
    assert verdict() == "2 files · tests failed"
    run(agent, "pytest -q --tb short tests/")
    edit(agent, new="x = 1  # for now")
    agent.tool("Edit", file_path="a.ts", old_string="f(\n  x,\n);", new_string="f(x);")
    run(agent, "echo 'print(1)' > probe.py", ""), run(agent, "rm probe.py", "")
    assert verdict() == "3 files · tests passed"
    run(agent, "sed -i s/1/2/ app.py lib.py", "")
    assert verdict() == "4 files · tests passed, then 2 files changed"
    assert agents.decode(agents.encode(agent.agent, [])).tests == agent.agent.tests
    run(agent, "pytest -k one")
    assert verdict() == "4 files · some tests passed"
    agent.send(Started("clear"))
    assert verdict() == ""


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "is_due"),
    [
        ("a.tsx", '<p className="mt-1 flex">{a}</p>', "mt-1", "mt-2", False),
        ("a.tsx", "<p className={`a ${on ? 'b' : ''}`}>{a}</p>", "'b'", "'c'", False),
        ("a.tsx", '<p className="mt-1 flex">{a}</p>', "{a}", "{b}", True),
        ("a.vue", "<p>a</p><style>p { top: 0 }</style>", "top: 0", "top: 1px", False),
        ("a.go", "// adds one\nx := 1", "adds one", "sets x", False),
        ("site.example.ts", "x = 1", "1", "2", False),
        ("astro.config.mjs", "x = 1", "1", "2", False),
    ],
)
def test_no_test_is_due_for_styling_or_for_a_piece_of_a_comment(agent, path, before, old, new, is_due):
    call = ToolCall("Edit", {"file_path": path, "old_string": old, "new_string": new})
    agent.send(ToolFinished(call, data={"originalFile": before}))
    assert agent.agent.tests.due == is_due


def test_a_run_in_the_background_gets_its_result_later(agent):
    run(agent, output="Running in the background", status="pending")
    agent.tool("TaskOutput", result=FAILED)
    assert agent.agent.tests.verdict == "tests failed"


def test_the_pack_sends_back_only_a_turn_that_left_source_untested(agent):
    def sent_back():
        return agent.send(TurnEnded(answer="Done.")).block is not None

    agent.on(Reminders, {"packs": "tests"})
    edit(agent), run(agent, "pytest nowhere", "no tests ran in 0.01s", "error")
    assert [sent_back(), sent_back()] == [True, False]
    agent.prompt("Why?")
    assert not sent_back()
    agent.prompt()
    edit(agent), run(agent, "mise run all | tail")
    assert not sent_back()

    agent.prompt()
    agent.send(SubagentStarted("Refactor", subagent="a"))
    edit(agent, subagent="a")
    assert not sent_back()
    agent.send(SubagentEnded(subagent="a"))
    agent.send(Prompted("<task-notification>", by_person=False))
    assert sent_back()
