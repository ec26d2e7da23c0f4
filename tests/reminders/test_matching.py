import json
from pathlib import Path

import pytest

from plugloom.plugins.reminders.matching import matchers
from plugloom.plugins.reminders.matching.facts import Facts
from plugloom.plugins.reminders.memory import History
from tests.reminders.helpers import bash, edit, load, names, rule


def cases(name):
    return [json.loads(line) for line in (Path(__file__).parents[1] / "cases" / name).read_text().splitlines()]


def assert_case(loaded, case, **sample):
    if "error" in case:
        assert [error.kind for error in loaded.errors] == [case["error"]]
        assert loaded.errors[0].fix
    else:
        assert bool(names(loaded, **sample)) == case["match"]


@pytest.mark.parametrize("case", cases("reminder-patterns.jsonl"), ids=lambda case: case["pattern"])
def test_tool_patterns(case):
    assert_case(load(rule(case["pattern"])), case, tool=case.get("tool"), args=case.get("args"))


@pytest.mark.parametrize("case", cases("reminder-outputs.jsonl"), ids=lambda case: json.dumps(case["output"]))
def test_outputs(case):
    assert_case(load(rule(output=case["output"])), case, tool="T", status=case.get("status"), result=case.get("result"))


@pytest.mark.parametrize(
    ("pattern", "sample", "expected"),
    [
        ("Edit | Write(*.py)", edit("/a/b.py"), True),
        ("Read|mcp__*", {"tool": "mcp__x__y"}, True),
        ("Bash(*--force=*)", bash("push --force=yes"), True),
        ("Bash(~/bin/*)", bash("~/bin/x"), True),
        (r"Bash(*\)*)", bash("case a) b"), True),
        ("Bash(*${HOME}*)", bash("ls ${HOME}"), True),
        (r"Bash(command = 'it\'s')", bash("it's"), True),
        (r"Bash(command =~ '^\w+$')", bash("说明"), True),
        (r"Bash(command =~ '^[^\w]$')", bash("说"), False),
        ("Bash(*x*)", bash("\ud83d x"), True),
        ("Bash(?)", bash("\ud83d"), True),
        ("/(a/b)|Bash/(ls)", bash("ls"), True),
        ("T(xs[ 1 ] = 'b')", {"tool": "T", "args": {"xs": ["a", "b"]}}, True),
        ("Grep(src*)", {"tool": "Grep", "args": {"pattern": "x", "path": "src"}}, True),
    ],
)
def test_more_patterns(pattern, sample, expected):
    assert bool(names(load(rule(pattern)), **sample)) == expected


@pytest.mark.parametrize(
    "result",
    [
        {"jobs": [{"state": "failed"}]},
        '{"jobs": [{"state": "failed"}]}\n',
        'Exit code 1\n[warn] slow\n{\n "jobs": [{"state": "ok"}, {"state": "failed"}]\n}\ndone',
    ],
)
def test_json_is_matched_by_field_even_when_printed(result):
    loaded = load(rule(output={"content": {"fields": [{"path": "jobs[*].state", "op": "exact", "value": "failed"}]}}))
    assert names(loaded, tool="Bash", result=result)
    assert not names(loaded, tool="Bash", result="jobs failed")


def test_an_output_path_can_name_any_key():
    loaded = load(rule(output={"content": {"fields": [{"path": "@meta.content type", "value": "x"}]}}))
    assert names(loaded, tool="T", result={"@meta": {"content type": "x"}})


@pytest.mark.parametrize(
    ("runs", "command", "expected"),
    [
        ("git push", "cd x && git -C ../wt push", True),
        ("git push", "bash -c 'git push'", True),
        ("git push", '/usr/bin/g"it" pu\\sh', True),
        ("git push", "git commit -m 'git push'", False),
        ("rm -rf", 'grep "rm -rf" docs/', False),
        ("rm -rf", "sudo rm -f -r x", True),
        (["pytest", "cargo test"], "cargo +nightly test", True),
        ("*test", "python -m pytest", True),
    ],
)
def test_runs_is_decided_on_a_parse(runs, command, expected):
    assert bool(names(load({"when": "before_tool", "runs": runs, "message": "m"}), **bash(command))) == expected


def test_writes_sees_every_tool_that_writes_and_only_the_new_text():
    loaded = load({"when": "before_tool", "writes": {"contains": "todo", "not_contains": "#12"}, "message": "m"})
    assert names(loaded, **edit("a", "TODO"))
    assert names(loaded, tool="Write", args={"file_path": "a", "content": "TODO"})
    assert names(loaded, tool="MultiEdit", args={"file_path": "a", "edits": [{"new_string": "todo"}]})
    assert names(loaded, tool="NotebookEdit", args={"notebook_path": "a", "new_source": "todo"})
    assert not names(loaded, **edit("a", "TODO #12"))
    assert not names(loaded, **edit("todo", "done"))
    assert not names(loaded, tool="mcp__chat__post", args={"content": "todo"})


def test_history_and_unless():
    history = {"happened": {"tool": "Edit(*.py)"}, "not_since": {"runs": "pytest", "output": {"status": "success"}}}
    loaded = load({"when": "turn_end", "history": history, "unless": {"answer": "*[?]"}, "message": "m"})
    so_far, stops = History(), []
    for call in [bash("pytest"), edit("a.py"), bash("pytest", status="error"), bash("pytest"), edit("b.py")]:
        names(loaded, so_far, **call)
        stops.append(bool(names(loaded, so_far, answer="Done.")))
    assert stops == [False, True, True, False, True]
    assert not names(loaded, so_far, answer="Shall I go on?")


def test_unless_needs_all_of_its_conditions():
    loaded = load(rule(unless={"tool": "Edit|Write(*.md)"}))
    assert not names(loaded, **edit("a.md"))
    assert names(loaded, **edit("a.py"))
    assert names(loaded, tool="Read", args={"file_path": "a.md"})


@pytest.mark.parametrize(
    "make",
    [
        lambda n: rule(f"Bash(task{n}x *)"),
        lambda n: rule(f"mcp__server{n}x__*"),
        lambda n: rule(rf"*(command =~ '\btask{n}x\s')"),
        lambda n: rule("Bash(*)", output={"status": "success", "content": f"*E{n}x*"}),
        lambda n: rule("Bash(* *)", output={"content": {"fields": [{"path": "code", "value": f"E{n}x"}]}}),
        lambda n: rule("Bash", runs=f"make task{n}x"),
    ],
)
def test_of_a_thousand_rules_only_those_that_can_match_are_tested(make):
    loaded = load(*map(make, range(1000)))
    calls = [
        Facts("after_tool", tool, {"command": "task7x && make task7x"}, text='{"code": "E7x"}')
        for tool in ("Bash", "mcp__server7x__a")
    ]
    assert {found for facts in calls for found in loaded.index.candidates(facts)} == {loaded.rules[7]}


@pytest.mark.parametrize("content", ["*a*a*a*a*a*a*a*a*a*a*b", {"regex": "(a+)+b"}, {"regex": "(a|aa)+(.*)*b"}])
def test_patterns_that_would_backtrack_finish_on_megabytes(content):
    loaded = load(rule(output={"content": content}))
    assert not names(loaded, tool="T", result="b" + "a" * 5_000_000)
    assert names(loaded, tool="T", result="a" * 5_000_000 + "b")


def test_deep_values_match_nothing_and_break_nothing():
    deep = {}
    for _ in range(50_000):
        deep = {"a": deep}
    loaded = load(rule("T(a ~ '*x*')"), rule(output={"content": {"fields": [{"path": "a", "value": "*"}]}}))
    assert not loaded.index.matches(Facts("after_tool", "T", deep, text="[" * 100_000))


@pytest.mark.parametrize("ruled", ["caf\xe9", "cafe\u0301"])
def test_a_glob_takes_both_spellings_of_an_accent(ruled):
    matches = matchers.glob(f"*/{ruled}.toml")
    assert [matches(f"/{name}.toml".encode()) for name in ("caf\xe9", "cafe\u0301", "cafe")] == [True, True, False]
