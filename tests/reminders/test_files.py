import json

import pytest

from plugloom.plugins.reminders import files
from plugloom.plugins.reminders.formats import native
from plugloom.plugins.reminders.formats.native import append
from tests.reminders.helpers import bash, load, names, rule, text_of

FILE = """\
```json
// My rules
{"rules": [
  {"tool": "Bash(curl http://x/*)", /* not a comment: the address */
   "message": {"target": "system", "content": "café, ]",},}, # last
]}
```
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_load_as_people_save_them(tmp_path, encoding, newline):
    (tmp_path / "r.json").write_bytes(FILE.replace("\n", newline).encode(encoding))
    loaded = files.load(tmp_path / "r.json")
    assert (loaded.problems, loaded.rules[0].message) == ([], "café, ]")
    assert names(loaded, **bash("curl http://x/y")) == ["rule-0-Bash(curl http://x/*)"]


def test_every_error_is_named_with_its_rule_place_and_fix():
    text = """{"rules": [
{"name": "a", "tool": "Edit(path ~ \\"x\\" y)", "message": {"target": "sytem", "content": "m"}},
{"tool": "T", "output": {"status": "failed", "content": {"fields": [{"path": "a", "op": "regexp", "value": "x"}]}},
 "message": {"target": "system", "content": "m", "cooldown_turns": -1}},
{"tool": "T", "output": {"staus": "error"}, "message": {"target": "system", "content": "m"}}
]}"""
    problems = files.parse(text, "r.json").problems
    assert [(p.kind, p.rule, p.place, p.line, text.split("\n")[p.line - 1][p.column - 1 :][:7]) for p in problems] == [
        ("InvalidPattern", "a", "rules[0].tool", 2, 'y)", "m'),
        ("InvalidTarget", "a", "rules[0].message.target", 2, '"sytem"'),
        ("InvalidOutput", "rule-1-T", "rules[1].output.status", 3, '"failed'),
        ("InvalidOp", "rule-1-T", "rules[1].output.content.fields[0].op", 3, '"regexp'),
        ("Load", "rule-1-T", "rules[1].message.cooldown_turns", 4, "-1}},"),
        ("Warning", "rule-2-T", "rules[2].output.staus", 5, '"staus"'),
    ]
    assert all(problem.fix for problem in problems)
    assert str(problems[1]) == (
        "r.json:2:69: InvalidTarget: rule 'a', rules[0].message.target: 'sytem' is not a target. Did you mean 'system'?"
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "empty"),
        ("[]", 'no list of "rules"'),
        ('{"rule": []}', 'no list of "rules"'),
        ('{"rules": [', "ends too soon"),
        ('{"rules": [{"tool": "/\\d/"}]}', "each backslash twice"),
        ("{“rules”: []}", "straight double quotes"),
        ('{"rules": [3]}', "must be an object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"rules": [' + "{}," * 10_001 + "]}", "at most 10,000 rules"),
        (text_of({"tool": "T"}), '"message" is missing'),
        (text_of({"tool": "T", "message": {"content": "m"}}), '"target" is missing'),
        (text_of({"message": {"target": "system", "content": "m"}}), '"tool" is missing'),
        (text_of(rule(cooldown=True)), "whole number"),
        (text_of(rule(action="block")), "nothing can be blocked at after_tool"),
        (text_of(rule(when="before")), "Did you mean 'before_tool'?"),
        (text_of(rule(when="before_tool", output={"status": "error"})), '"output" cannot be tested at before_tool'),
        (text_of(rule(unless={})), "tests nothing"),
    ],
    ids=lambda value: value[:40],
)
def test_wrong_shapes_are_load_errors(text, said):
    (error,) = files.parse(text, "r.json").errors
    assert error.kind == "Load"
    assert said in str(error)


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (rule("T(a =~ '(?!x)')"), "look-around"),
        (rule("T(" + "x" * 10_001 + ")"), "at most 10,000 characters"),
        (rule("T(a =~ '(x{1000}){1000}')"), "smaller repeat counts"),
        (rule(f"T(a =~ '{'(?:[ab]?){1000}' * 20}')"), "smaller repeat counts"),
        (rule(runs="a | b"), "not one simple command"),
    ],
)
def test_patterns_that_cannot_be_used_say_why(bad, said):
    (error,) = load(bad).errors
    assert error.kind == "InvalidPattern"
    assert said in str(error)


def test_warnings_leave_the_rule_in_force():
    loaded = files.parse(
        '{"x": 1, "rules": [{"tool": "A", "tool": "B", "\\u001b[2J": 1, "when": "after_tool", "message": "m"}]}', "r"
    )
    assert [problem.kind for problem in loaded.problems] == ["Warning"] * 3
    assert not any("\x1b" in str(problem) for problem in loaded.problems)
    assert names(loaded, tool="B")


def test_examples_are_run():
    loaded = load(rule("Bash(git *)", examples={"match": ["git log", "ls"], "no_match": ["git status", bash("ls")]}))
    assert [(error.kind, error.place, error.message) for error in loaded.errors] == [
        ("Example", "rules[0].examples.match[1]", "this should match, but the main argument must match 'git *'"),
        ("Example", "rules[0].examples.no_match[0]", "this should not match, but does"),
    ]


@pytest.mark.parametrize("name", files.PACKS)
def test_starter_packs_pass_their_own_examples(name):
    assert files.load(files.PACKS[name], run_examples=True).problems == []
    assert all(each["examples"]["match"] for each in json.loads(files.PACKS[name].read_text())["rules"])


def test_unreadable_files_say_why(tmp_path):
    (tmp_path / "latin").write_bytes(b'{\n"rules": "caf\xe9"}')
    (tmp_path / "huge").write_bytes(b" " * 5_000_001)
    (tmp_path / "wide").write_bytes("{}".encode("utf-16"))
    said = [files.load(tmp_path / name).errors[0].message for name in ("wide", "latin", "huge", "absent", ".")]
    assert said == [
        "line 1 is not UTF-8 text",
        "line 2 is not UTF-8 text",
        "a file holds at most 5 MB",
        "cannot read it: No such file or directory",
        "this is not a file",
    ]


@pytest.mark.parametrize("text", [FILE, FILE.replace("\n", "\r\n"), FILE.replace("},},", "}}"), '{"rules":[]}', "{}"])
def test_appending_keeps_rules_and_comments(text):
    longer = native.append(text, [rule("New")])
    before, after = files.parse(text, "r"), files.parse(longer, "r")
    assert after.problems == []
    assert [each.name for each in after.rules] == [
        *(each.name for each in before.rules),
        f"rule-{len(before.rules)}-New",
    ]
    assert ("# last" in longer) == ("# last" in text)


@pytest.mark.parametrize(
    ("tool", "warned"),
    [
        ("Bash(git push:*)", True),
        ("Edit|Write(src/*.py)", True),
        ("Edit(file_path ~ 'src/*')", True),
        ("Edit(**/src/*.py)", False),
        ("Edit(new_string ~ 'x*')", False),
        ("Bash(curl *://*)", False),
    ],
)
def test_a_pattern_from_permission_rules_that_would_match_no_call_gets_a_warning(tool, warned):
    assert [problem.kind for problem in load(rule(tool)).problems] == ["Warning"] * warned


@pytest.mark.parametrize("command", ["cat ~/.ssh/id", "NODE_ENV=production npm start"])
def test_a_command_that_looks_like_a_condition_is_a_glob(command):
    assert names(load(rule(f"Bash({command[:-2]}*)")), tool="Bash", args={"command": command})


@pytest.mark.parametrize("text", ['{\n// "rules": [1]\n}', '{"description": "d" // "rules": [1]\n}'])
def test_rules_are_added_to_a_file_that_has_none_and_its_comments_stay(text):
    added = append(text, [rule("A")])
    assert '// "rules": [1]' in added and names(files.parse(added, "r.json"), tool="A")
