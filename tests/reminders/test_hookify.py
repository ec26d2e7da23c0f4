import pytest

from plugloom.plugins.reminders import files
from plugloom.plugins.reminders.memory import History
from tests.reminders.helpers import bash, edit, hookify, names

WRITE = {"tool": "Write", "args": {"file_path": "/app/run.sh", "content": "console.log(1)"}}
MULTI = {"tool": "MultiEdit", "args": {"file_path": "a.js", "edits": [{"new_string": "console.log(1)"}]}}


def load(front):
    return files.parse(hookify(front), "hookify.guard.local.md")


def condition(event, field, operator, pattern):
    return f"event: {event}\nconditions:\n  - field: {field}\n    operator: {operator}\n    pattern: {pattern}"


@pytest.mark.parametrize(
    ("front", "matching", "other"),
    [
        ("event: bash\npattern: rm\\s+-rf", bash("RM  -rf x"), edit("a", "rm -rf")),
        ("event: file\npattern: console\\.log\\(", WRITE, bash("console.log(1)")),
        ("event: file\npattern: console", MULTI, edit("console.js")),
        ("event: prompt\npattern: deploy", {"prompt": "Deploy now"}, bash("deploy")),
        ("event: stop\npattern: .*", {"answer": ""}, {"prompt": "x"}),
        ("event: all\npattern: secret", bash("echo secret"), {"answer": "no secret"}),
        ("pattern: secret", {"prompt": "a secret"}, {"tool": "Read", "args": {"file_path": "secret"}}),
        ("event: bash\npattern: push(?!.*lease)(?<!no push)", bash("git push"), bash("git push --force-with-lease")),
        ("event: bash\npattern: ^\\w+ \\p{Han}$", bash("说明 书\n"), bash("说明 a")),
        ("event: bash\npattern: \\${s}", bash("echo ${s}"), bash("echo x")),
        ("event: bash\npattern: [a-c]: #x --- y", bash("b: #x --- y"), bash("b: ")),
        ('event: bash\npattern: "rm\\\\s+x"', bash("rm x"), bash("rmx")),
        ('event: bash\npattern: "\\brm\\b" # why', bash("rm x"), bash("form")),
        ("event: bash\npattern: |\n  a: b\naction: warn", bash("a: b"), bash("c")),
        (
            "event: bash\npattern: git commit\nexclude_pattern: (commit-tree|--dry)",
            bash("git commit"),
            bash("git commit-tree"),
        ),
        ("event: file\npattern: log\nexclude_pattern: \\.test\\.", edit("a.js", "log"), edit("a.test.js", "log")),
        ("event: file\npattern: log\nexclude_pattern:\n  - logger\n  - 'x'", edit("a", "log"), edit("a", "logger")),
        ("event: bash\npattern: push\nexclude_pattern: [\"staging\", 'docs']", bash("git push"), bash("push docs")),
        ("event: bash\npattern: push\nexclude_pattern: []", bash("git push"), bash("ls")),
        ("event: bash\npattern: push\nexclude_pattern: [xy]", bash("git push"), bash("push x")),
        ("event: Write\npattern: \\.sh$", WRITE, edit("a.py")),
        ("event: SessionStart", {"when": "start"}, {"prompt": "x"}),
        ("event: file\npattern: .\ntool_matcher: Write|Bash", WRITE, edit("a", "x")),
        (condition("file", "file_path", "ends_with", ".env"), edit("/a/.env"), edit("/a/.env.x")),
        (condition("file", "content", "contains", "KEY"), edit("a", "A_KEY"), edit("a", "a_key")),
        (condition("file", "old_text", "equals", "old"), edit("a"), WRITE),
        (condition("file", "new_text", "not_regex_match", "TEST"), edit("a", "x"), edit("a", "test")),
        (condition("bash", "command", "starts_with", "sudo"), bash("sudo ls"), bash("ls sudo")),
        (condition("bash", "command", "not_contains", "| sh"), bash("a | b"), bash("a | sh")),
        (condition("stop", "reason", "contains", "done"), {"answer": "all done"}, {"answer": "not yet"}),
        (
            condition("all", "url", "contains", "http:"),
            {"tool": "WebFetch", "args": {"url": "http://x"}},
            bash("http:"),
        ),
        (condition("all", "prompt", "contains", "x"), {"tool": "Agent", "args": {"prompt": "x"}}, bash("x")),
        ("event: bash\nconditions:\n- field: command, operator: regex_match, pattern: a{2,}", bash("aa"), bash("a")),
        ("event: bash\nconditions:\n  - {field: command, pattern: 'a'}", bash("a"), bash("b")),
    ],
)
def test_hookify_rules_keep_their_meaning(front, matching, other):
    assert names(load(front), **matching) == ["guard"]
    assert names(load(front), **other) == []


def test_a_prompt_rule_reads_the_prompt():
    """field fault: payload-field"""
    assert names(load(condition("prompt", "user_prompt", "contains", "deploy")), prompt="deploy now") == ["guard"]


def test_the_transcript_is_all_that_has_passed():
    loaded, history = load(condition("stop", "transcript", "not_contains", "npm test|pytest")), History()
    assert names(loaded, history, answer="Done.")
    names(loaded, history, **bash("pytest -q"))
    assert not names(loaded, history, answer="Done.")


@pytest.mark.parametrize("off", ["false", "False  # replaced by another"])
def test_a_disabled_rule_is_no_rule(off):
    loaded = load(f"enabled: {off}\nevent: bash\npattern: (")
    assert (loaded.rules, loaded.problems) == ([], [])


@pytest.mark.parametrize(
    ("front", "kind", "line", "said"),
    [
        ("event: bash\npattern: *.md", "InvalidPattern", 5, "where a glob says"),
        ("event: bash\npattern: (a{5000}){5000}", "InvalidPattern", 5, "too large"),
        ("event: bash\npattern: (?x)((a{999}) {999}) {99}", "InvalidPattern", 5, "too large"),
        ("event: bsh\npattern: x", "Load", 4, "Did you mean 'bash'?"),
        ("event: bash", "Load", 1, "never matches"),
        (condition("bash", "command", "includes", "x"), "InvalidOp", 7, "not an operator"),
        (condition("stop", "transcript", "equals", "x"), "InvalidOp", 7, "can only be searched"),
        (condition("bash", "comand", "contains", "x"), "Warning", 6, "Did you mean 'command'?"),
        ("event: prompt\npattern: x\naction: block", "Warning", 6, "so this rule warns"),
        ("event: bash\npattern: x\npriority: 1", "Warning", 6, "unknown key"),
    ],
)
def test_what_cannot_be_honoured_is_named(front, kind, line, said):
    (problem,) = load(front).problems
    assert (problem.kind, problem.line) == (kind, line)
    assert said in str(problem)


def test_prose_is_not_a_rule():
    assert "no front matter" in files.parse("# Be careful\n\n---\nx\n---\n", "hookify.a.local.md").errors[0].message


def test_a_pattern_that_backtracks_is_cut_off_and_reported():
    loaded = load("event: bash\npattern: ^(a|aa)+\\1$")
    assert names(loaded, **bash("a" * 200 + "!")) == []
    (error,) = loaded.errors
    assert (error.line, "backtracks, and was cut off" in error.message) == (5, True)
