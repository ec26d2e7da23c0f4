"""The verdict that is worked out on hooks."""

import pytest

from tests.rules.person import Person, bash


@pytest.fixture
def verdict(tmp_path):
    person = Person(tmp_path)
    person.write("~/.claude/settings.json", {"permissions": {"allow": ALLOW}})
    rules = person.start("claude")
    return lambda command, mode="default": rules.verdict(bash(command), person.project, person.project, mode)


ALLOW = ["Bash(make:*)", "Bash(git *)", "Bash(cat:*)", "Bash(find:*)", "Bash(npm run build)", "Bash(cargo * --lib)"]
ALLOW += ["Bash(uv run:*)", "Bash(timeout:*)"]


@pytest.mark.parametrize(
    "command",
    [
        *("make", "make a b 2>&1", "npm run build", "cargo test --lib", "git push", "ls src", "uv run pytest"),
        *("make && git status | wc -l", "cd src && make", "timeout 9 make", "git status; echo '---'; ls"),
    ],
)
def test_allowed(verdict, command):
    assert verdict(command) == ("allow", False)


@pytest.mark.parametrize(
    "command",
    [
        *("makeself", "npm run build x", "cargo test", "make; rm x", "A=1 make", "make > f", "make $(x)", "make &"),
        *("cat ../x", "find . -delete", "git diff /etc/a /etc/b", "cd src && git status", "git commit -m 'a\n#b'", ""),
        *("sudo make", "bash -c make", "cd .. && make", "cd src; cat a", "timeout 9 rm x", "timeout 9 go test"),
    ],
)
def test_not_surely_allowed(verdict, command):
    assert verdict(command) == ("unknown", False)


def test_modes(verdict):
    def verdicts(mode):
        return [verdict(one, mode) for one in ("ls", "make", "go")]

    allow, asks, may_refuse = ("allow", False), ("unknown", False), ("unknown", True)
    assert verdicts("bypassPermissions") == [allow, allow, allow]
    assert verdicts("acceptEdits") == [allow, allow, asks]
    assert verdicts("dontAsk") == [allow, allow, may_refuse]
    assert verdicts("auto") == verdicts("plan") == [allow, may_refuse, may_refuse]
