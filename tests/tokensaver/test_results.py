"""The token saver on results: real test runners, grep and find, the real RTK, and no CLI."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from plugloom import Capability, estimate_tokens
from plugloom.model.capabilities import Support
from plugloom.plugins.mask import Mask
from plugloom.plugins.tokensaver import TokenSaver, originals
from plugloom.plugins.tokensaver.noise import without_noise
from plugloom.runtime import awaiting, guard
from plugloom.testing import FakeCli, Harness
from tests.rig import TOOLS

SUITE = """
import pytest

@pytest.mark.parametrize("n", range(60))
def test_number(n):
    assert n != 7, "seven is wrong"

@pytest.mark.skip(reason="not today")
def test_later(): ...
"""
SECRET = "ghp_" + "a1B2" * 9
NO = Support("no", "It cannot.")


@pytest.fixture(scope="module")
def pytest_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "test_numbers.py").write_text(SUITE)
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-v"], cwd=folder, env=env, capture_output=True, text=True
    ).stdout


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "AWAIT_DEADLINE", 120)
    agent = Harness(cwd=tmp_path)
    agent.agent.env = {"PATH": f"{TOOLS}/bin:{os.defpath}", "HOME": str(tmp_path)}
    return agent.on(TokenSaver, {"seconds": 60})


def shown(agent, command, result):
    """As where the person was asked, so that nothing is rewritten."""
    return agent.tool("Bash", command=command, result=result, verdict="ask").replacement


def whole_text(shortened):
    return Path(re.search(r"Whole output: (.+)\]", shortened)[1])


@pytest.mark.parametrize("command", ["python -m pytest -v", "make test", "mise run test 2>&1 | tail -200"])
def test_only_the_passes_go_and_the_whole_text_is_in_a_private_file(agent, pytest_run, command):
    shortened = shown(agent, command, pytest_run)

    assert "[59 lines left out: tests that passed]" in shortened
    assert shortened.split("\n")[1:].count("") == pytest_run.split("\n").count("")
    assert {line for line in pytest_run.split("\n") if " PASSED " not in line} <= set(shortened.split("\n"))
    assert "1 failed, 59 passed, 1 skipped" in shortened
    assert whole_text(shortened).read_text() == pytest_run
    assert whole_text(shortened).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("cat last-run.log", "to the letter"),
        ("git show HEAD:expected.txt", "to the letter"),
        ("pytest -v | grep test_", "picked these lines"),
        ("pytest -v -k number", "too little"),
        ("tox", "keep= option"),
    ],
)
def test_what_was_asked_for_stays(agent, pytest_run, command, why):
    agent.on(TokenSaver, {"keep": "tox", "seconds": 60})
    assert shown(agent, command, pytest_run) is None
    assert why in " ".join(agent.why())


@pytest.mark.parametrize(("files", "is_shortened"), [(8, True), (16, False)])
def test_rtks_filter_is_used_only_if_every_name_survives(agent, tmp_path, files, is_shortened):
    command = "find . -type f"
    folder = tmp_path / "project" / ("a-long-name/" * 12)
    folder.mkdir(parents=True)
    for number in range(files):
        (folder / f"file{number}.txt").touch()
    result = subprocess.check_output(command, shell=True, cwd=tmp_path / "project", text=True)

    shortened = shown(agent, command, result)

    assert bool(shortened) == is_shortened, agent.why()
    assert all(f"file{number}.txt" in (shortened or result) for number in range(files))
    assert is_shortened or "would drop a part" in " ".join(agent.why())


def test_grep_names_each_file_once_and_every_line_can_be_put_back(agent, tmp_path):
    folder = tmp_path / "project" / "notes-2024-01-02" / ("a-long-name/" * 4)
    folder.mkdir(parents=True)
    for number in range(4):
        (folder / f"file-{number}-a.txt").write_text("before\n\t needle:1: \nafter\n" * 3 + "needle FAILED\n")
    command = "grep -rn -C1 needle project | head -99"
    whole = subprocess.check_output(command, shell=True, cwd=tmp_path, text=True)

    shortened = shown(agent, command, whole).split("\n")[1:]

    put_back, file = [], None
    for line in filter(None, shortened):
        if line.endswith(".txt"):
            file = line
        else:
            place = re.match(r"\d+([:-])", line)
            put_back.append(f"{file}{place[1]}{line}" if place else line)
    assert put_back == whole.splitlines()
    assert sum(line.endswith("-a.txt:10:needle FAILED") for line in shortened) == 4


def test_a_ci_log_keeps_each_change_of_job_step_or_second_and_its_failures(agent):
    first, failed = "unit\tRun\t2026-01-02T03:04:05.1Z first", "unit\tRun\t2026-01-02T03:04:05.3Z --- FAIL: TestA"
    others = ["unit\tRun\t2026-01-02T03:04:06.1Z later", "lint\tRun\t2026-01-02T03:04:06.1Z elsewhere"]
    same = [f"unit\tRun\t2026-01-02T03:04:05.2Z line {n}" for n in range(30)]

    shortened = shown(agent, "gh run view 1 --log", "\n".join([first, *same, failed, *others]))

    assert shortened.split("\n")[2:] == [first, *(f"line {n}" for n in range(30)), failed, *others]


LOGS = "".join(
    f'2026/01/02 03:04:05 INFO served {n}\n{{"level":"debug","time":"2026-01-02T03:04:05Z","n":{n}}}\n'
    for n in range(20)
)
WARNED = "2026/01/02 03:04:05 WARN slow, says INFO\nINFO printed by hand\n 3 pass\n 0 fail"


def test_a_run_that_passed_loses_its_routine_logs(agent):
    assert shown(agent, "cd app && bun test | tail -99", LOGS + WARNED).split("\n", 2)[2] == WARNED


@pytest.mark.parametrize(
    ("command", "end"),
    [
        ("bun test", WARNED.replace("0 fail", "1 fail")),
        ("bun test", "it never ended"),
        ("bun test -t login", WARNED),
        ("LOG_LEVEL=debug bun test", WARNED),
        ("./serve --once; bun test", WARNED),
        ("pytest -s", "=== 3 passed in 0.1s ==="),
    ],
)
def test_logs_stay_where_they_may_be_the_answer(agent, command, end):
    assert shown(agent, command, LOGS + end) is None


def test_a_repeated_block_can_be_put_back_and_news_is_said_again():
    stack = [f"    at step{n} (/home/me/project/src/some/folder/steps.ts:{n}:1)" for n in range(6)]
    report = ["error: the same reason", *stack, "Expected: 1", *stack[:2], " 1 pass", "Ran 4 tests across 1 file."]
    whole = [*report, "(fail) one", *report, "(fail) two", *report[:5], "another end"]

    shortened = without_noise("\n".join(whole), keep_names=False).split("\n")

    put_back = []
    for line in shortened:
        if left_out := re.match(r"\[(\d+) lines left out", line):
            start = shortened.index(put_back[-1]) + 1
            put_back += shortened[start : start + int(left_out[1])]
        else:
            put_back.append(line)
    assert put_back == whole
    assert shortened.count(stack[3]) == 1
    assert all(shortened.count(line) == whole.count(line) for line in whole if line not in stack)


def test_a_stack_keeps_your_frames_and_the_first_in_a_dependency():
    foreign = [f"    at f{n} (/app/node_modules/lib/index.js:{n}:1)" for n in range(9)]
    stack = "\n".join([*foreign, "    at mine (/app/a.test.js:3:1)"])

    kept = without_noise(f"{stack}\nTests:       1 failed, 1 passed", keep_names=False).split("\n")

    assert kept[:3] == [foreign[0], "[8 lines left out: further stack frames in dependencies]", stack.split("\n")[-1]]
    assert without_noise(stack, keep_names=False) == stack


def test_go_loses_what_passing_tests_printed_only_in_a_suite():
    passes = [f"=== RUN   TestA{n}\n    a_test.go:1: fine\n--- PASS: TestA{n} (0.00s)" for n in range(11)]
    namesake = "=== RUN   TestA0\n    b_test.go:1: got 2\n--- FAIL: TestA0 (0.00s)"
    parent = (
        "=== RUN   TestB\n=== RUN   TestB/sub\nthe reason\n--- FAIL: TestB (0.00s)\n    --- PASS: TestB/sub (0.00s)"
    )
    suite = "\n".join([*passes, namesake, parent])
    side_by_side = "=== PAUSE TestB\n" + suite.replace("    a_test.go:1: fine", "of any test")

    shortened = without_noise(suite, keep_names=False)

    assert shortened.count("fine") == 1
    assert namesake in shortened
    assert "the reason" in shortened
    assert without_noise(suite, keep_names=True).count("fine") == 11
    assert without_noise("\n".join(passes[:9]), keep_names=False).count("fine") == 9
    assert without_noise(side_by_side, keep_names=False).count("of any test") == 11


def test_go_packages_with_no_test_to_run_share_a_line():
    whole = [f"testing: warning: no tests to run\nPASS\nok  \tapp/p{n}\t0.1s [no tests to run]" for n in range(3)]
    assert without_noise("\n".join(whole), keep_names=True) == "PASS\n" * 3 + "ok  \tapp/{p0,p1,p2}\t[no tests to run]"


def test_a_go_test_that_printed_failed_or_hung_keeps_its_lines():
    quiet = [line for n in range(6) for line in (f"=== RUN   TestQuiet{n}", f"--- PASS: TestQuiet{n} (0.00s)")]
    news = ["=== RUN   TestHung", "=== RUN   TestBad", "    a_test.go:9: got 1", "--- FAIL: TestBad (0.01s)", "FAIL"]
    packages = [*(f"ok  \texample.org/app/p{n}\t0.{n}s" for n in range(5)), "FAIL\texample.org/app/bad\t1.0s"]

    assert without_noise("\n".join([*quiet, *news, *packages]), keep_names=False).split("\n") == [
        "[6 lines left out: tests that passed]",
        *news,
        "ok  \texample.org/app/{p0,p1,p2,p3,p4}",
        "FAIL\texample.org/app/bad\t1.0s",
    ]


def test_bun_loses_only_whole_files_that_passed_in_a_whole_suite():
    quiet = ["src/a.test.ts:", *["a log line"] * 5]
    news = ["src/b.test.ts:", "error: no", "(fail) b", "src/c.test.ts:", "... [9 characters truncated] ...", " 9 pass"]
    suite = "\n".join([*quiet, *news, "Ran 10 tests across 12 files. [1ms]"])
    few = suite.replace("12 files", "3 files")

    assert without_noise(suite, keep_names=False).split("\n")[1:-1] == news
    assert without_noise(few, keep_names=False) == few


def test_ticks_are_passes_only_beside_a_test_summary():
    ticks = "\n".join(f"  ✓ step {n}" for n in range(9))
    assert without_noise(ticks, keep_names=False) == ticks
    assert "step" not in without_noise(f"{ticks}\nTests:       9 passed, 9 total", keep_names=False)


def test_passes_that_a_failure_quotes_stay(pytest_run):
    quoted = f"=== FAILURES ===\n--- Captured stdout call ---\n{pytest_run}"
    assert without_noise(quoted, keep_names=False) == quoted


def test_colours_go_only_if_they_are_the_runners_own():
    tested = "got \x1b[31mred\x1b[39m\n Tests  1 failed | 2 passed (3)"
    coloured = tested.replace("2 passed", "\x1b[32m2 passed\x1b[39m")
    assert without_noise(tested, keep_names=False) == tested
    assert without_noise(coloured, keep_names=False) == "got red\n Tests  1 failed | 2 passed (3)"


NODE_SUITE = """
const { test } = require("node:test");
for (let n = 0; n < 40; n++) test(`fine ${n}`, () => {});
Error.stackTraceLimit = 0;
for (let n = 10; n < 22; n++) test(`bad_${n}`, () => { throw new Error(`why_${n}`) });
test.skip("later", () => {});
"""
UNITTEST_SUITE = """
import unittest
class Suite(unittest.TestCase):
    def test_later(self): self.skipTest("no")
for n in range(40): setattr(Suite, f"test_fine_{n}", lambda self: None)
for n in range(10, 22): setattr(Suite, f"test_bad_{n}", lambda self, n=n: self.fail(f"why_{n}"))
"""


@pytest.mark.parametrize(
    ("file", "suite", "command"),
    [
        ("a.test.js", NODE_SUITE, "node --test --test-reporter=tap"),
        ("a.test.js", NODE_SUITE, "node --test --test-reporter=spec"),
        ("test_a.py", UNITTEST_SUITE, f"{sys.executable} -m unittest -v"),
    ],
    ids=["tap", "spec", "unittest"],
)
def test_other_runners_lose_only_their_passes(agent, tmp_path, file, suite, command):
    (tmp_path / file).write_text(suite)
    ran = subprocess.run(f"{command} 2>&1", shell=True, cwd=tmp_path, env=agent.agent.env, stdout=subprocess.PIPE)
    whole = ran.stdout.decode()

    shortened = shown(agent, command, whole)

    assert "fine" not in shortened
    assert "later" in shortened
    assert all(f"bad_{n}" in shortened and f"why_{n}" in shortened for n in range(10, 22))
    assert shortened.split("\n")[-8:] == whole.split("\n")[-8:]


def test_a_ctest_that_never_ended_keeps_its_start():
    passes = [f"      Start {n}: t{n}\n {n}/9 Test #{n}: t{n} ....   Passed    0.01 sec" for n in range(1, 9)]
    hung = "      Start 9: hung"
    assert without_noise("\n".join([*passes, hung]), keep_names=False).split("\n")[1:] == [hung]


ROUTINE = {"diff_hunk", "followers_url", "avatar_url", "gravatar_id", "_links"}


@pytest.mark.parametrize(
    ("command", "left_out"),
    [
        ("gh api repos/o/r/pulls/1/comments/2/replies -f body=Done", ROUTINE),
        ("gh api repos/o/r/pulls/comments/2 -X PATCH -f body=\"$(cat <<'EOF'\nDone\nEOF\n)\"", ROUTINE),
        ("gh api repos/o/r/pulls/1/comments", set()),
        ("gh api repos/o/r/pulls/1/comments/2/replies -f body=Done --jq .", set()),
    ],
)
def test_githubs_answer_stays_json_and_loses_only_what_was_not_asked_for(agent, command, left_out):
    user = {"login": "me", "avatar_url": "https://example.org/1", "gravatar_id": ""}
    user |= {"followers_url": "https://example.org/users/me/followers", "type": "User"}
    answer = {"node_id": "x", "diff_hunk": '+ say("a",\\)\n' * 100, "user": user, "body": 'a "diff_hunk":"b",'}
    answer |= {"_links": {"self": {"href": "x"}}, "reactions": {"url": "x", "total_count": 0, "+1": 0, "eyes": 0}}
    whole = json.dumps(answer, separators=(",", ":"))

    kept = json.loads((shown(agent, command, whole) or whole).split("\n")[-1])

    assert (answer | user).keys() - (kept | kept["user"]).keys() == left_out
    assert kept["body"] == answer["body"]
    assert kept["reactions"] == ({"total_count": 0} if left_out else answer["reactions"])


def test_second_looks_count_against_the_savings_and_outlive_a_reload(agent, pytest_run):
    """field fault: misleading-metric"""
    shortened = shown(agent, "make test", pytest_run)
    assert agent.plugin._savings.total.saved == estimate_tokens(pytest_run) - estimate_tokens(shortened)

    assert shown(agent, "make test", pytest_run) is None
    assert agent.tool("Read", file_path=str(whole_text(shortened)), result=pytest_run).replacement is None
    agent.reload()

    net = -estimate_tokens(shortened) - estimate_tokens(pytest_run)
    assert agent.card().splitlines()[1].split()[-1] == f"{net:,}"


def test_the_files_are_pruned_and_go_with_the_arrow(agent, pytest_run, monkeypatch):
    monkeypatch.setattr(originals, "KEPT", 2)
    files = [whole_text(shown(agent, f"make test N={n}", pytest_run)) for n in range(3)]
    agent.reload()
    assert [file.exists() for file in files] == [False, True, True]
    agent.off()
    assert not any(file.exists() for file in files)


@pytest.mark.parametrize("order", [(TokenSaver, Mask), (Mask, TokenSaver)])
def test_no_secret_reaches_the_model_or_a_file_in_either_order(pytest_run, order):
    agent = Harness(order[0]).on(order[1])
    assert SECRET not in shown(agent, "make test", f"{pytest_run}token: {SECRET}")
    assert not any(SECRET in file.read_text() for file in agent.cli.readable_folder().iterdir())


@pytest.mark.parametrize(
    ("lacking", "state"),
    [([Capability.REWRITE], "partly"), ([Capability.REWRITE, Capability.REPLACE], "unsupported")],
)
def test_either_way_of_shortening_will_do(pytest_run, lacking, state):
    agent = Harness(TokenSaver, cli=FakeCli(dict.fromkeys(lacking, NO)))
    assert agent.health.state == state
    assert bool(shown(agent, "make test", pytest_run)) == (state == "partly")


def test_the_cli_waits_only_for_long_results_until_a_card_wants_all(agent):
    assert awaiting.of(agent.agent).results == [(800, ["bash"])]
    assert awaiting.of(agent.on(Mask).agent).results == [(800, ["bash"]), (0, None)]
