from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugloom import ToolCall
from plugloom.adapters.claude.rules import Rule, Rules


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/src").mkdir(parents=True)
    (tmp_path / "project/.env").touch()
    (tmp_path / "project/alias").symlink_to(".env")
    return tmp_path / "project"


def rules(project, **texts):
    return Rules(**{kind: tuple(Rule.parse(text, project, project.parent) for text in texts[kind]) for kind in texts})


def bash(command, **more):
    return ToolCall("Bash", {"command": command, **more})


ALLOW = ["Bash(make:*)", "Bash(git *)", "Bash(cat:*)", "Bash(find:*)", "Bash(npm run build)", "Bash(cargo * --lib)"]
ALLOW += ["Bash(uv run:*)", "Bash(timeout:*)"]


@pytest.mark.parametrize(
    "command",
    [
        *("make", "make a b 2>&1", "npm run build", "cargo test --lib", "git push", "ls src", "uv run pytest"),
        *("make && git status | wc -l", "cd src && make", "timeout 9 make", "git status; echo '---'; ls"),
    ],
)
def test_allowed(project, command):
    assert rules(project, allow=ALLOW).verdict(bash(command), project, project, "default") == ("allow", False)


@pytest.mark.parametrize(
    "command",
    [
        *("makeself", "npm run build x", "cargo test", "make; rm x", "A=1 make", "make > f", "make $(x)", "make &"),
        *("cat ../x", "find . -delete", "git diff /etc/a /etc/b", "cd src && git status", "git commit -m 'a\n#b'", ""),
        *("sudo make", "bash -c make", "cd .. && make", "cd src; cat a", "timeout 9 rm x", "timeout 9 go test"),
    ],
)
def test_not_surely_allowed(project, command):
    assert rules(project, allow=ALLOW).verdict(bash(command), project, project, "default") == ("unknown", False)


def test_modes(project):
    def verdicts(mode):
        return [rules(project, allow=ALLOW).verdict(bash(one), project, project, mode) for one in ("ls", "make", "go")]

    allow, asks, may_refuse = ("allow", False), ("unknown", False), ("unknown", True)
    assert verdicts("bypassPermissions") == [allow, allow, allow]
    assert verdicts("acceptEdits") == [allow, allow, asks]
    assert verdicts("dontAsk") == [allow, allow, may_refuse]
    assert verdicts("auto") == verdicts("plan") == [allow, may_refuse, may_refuse]


@pytest.mark.parametrize(
    ("rule", "call", "covers"),
    [
        ("Bash", bash("ls"), True),
        ("Bash(git push:*)", bash("ls && A=1 sudo /usr/bin/'git'  push"), True),
        ("Bash(git push:*)", bash("echo $(git push -f)"), True),
        ("Bash(git push:*)", bash("git pushx; echo git push"), False),
        ("Bash(git push:*)", bash("git status 'unclosed"), True),
        ("Bash(rm * -*r*)", bash("rm a && git status --short"), True),
        ("Bash(git log)", bash("git log 2>&1"), True),
        ("Bash(git log)", bash("git log -1"), False),
        ("Bash(ls [a])", bash("ls a"), False),
        ("Bash(run_in_background:true)", bash("ls", run_in_background=True), True),
        ("Read(./.env)", bash("cat alias"), True),
        ("Read(./.env)", bash("cat .e*"), True),
        ("Read(/.env)", bash("cd src && git diff ../.env"), True),
        ("Read(./.env)", bash("cat env"), False),
        ("Read(~/secret/**)", bash("cat ../secret/a/b"), True),
        ("Edit(src/**)", bash("echo > src/a"), True),
        ("Edit(src/**)", bash("cat src/a"), False),
        ("Edit(**/*.lock)", ToolCall("Write", {"file_path": "a/b.lock"}), True),
        ("Edit(//etc/**)", ToolCall("Edit", {"file_path": "src/etc/a"}), False),
        ("Read(src)", ToolCall("Grep", {"path": "src/x"}), True),
        ("WebFetch(domain:*.example.test)", ToolCall("WebFetch", {"url": "https://A.example.test/x"}), True),
        ("WebFetch(domain:example.test)", ToolCall("WebFetch", {"url": "https://other.test/example.test"}), False),
        ("mcp__db", ToolCall("mcp__db__drop"), True),
        ("mcp__db__*", ToolCall("mcp__dbx__drop"), False),
        ("Agent(Explore)", ToolCall("Agent", {"subagent_type": "Explore"}), True),
    ],
)
def test_what_a_rule_might_cover(project, rule, call, covers):
    assert bool(rules(project, ask=[rule]).refusal(call, project)) is covers


def test_objections_to_a_rewrite(project):
    both = (bash("docker ps"), bash("A=1 /bin/rtk docker ps"), project)
    assert rules(project, deny=["Bash(rm:*)"]).objection(*both) is None
    assert "Bash(rtk:*)" in rules(project, deny=["Bash(rtk:*)"]).objection(*both)
    assert "sandbox" in rules(project, unsandboxed=["Bash(docker *)"]).objection(*both)


TEXT = st.lists(st.sampled_from([*"()*[]\\/~:.'\0 ", "Bash", "Read", "Edit", "cat ", "\ud800"]) | st.text()).map(
    "".join
)


@given(st.sampled_from(["Bash", "Read", "Edit", "WebFetch"]), TEXT, TEXT)
def test_no_rule_and_no_input_raises_and_a_refusal_beats_any_allow(tool, specifier, text):
    root = Path("/nowhere")
    both = rules(root, allow=["Bash"], deny=[f"{tool}({specifier})"])
    for call in (bash(text), ToolCall(tool, {"file_path": text, "url": text})):
        assert not (both.refusal(call, root) and both.verdict(call, root, root, "default")[0] == "allow")
