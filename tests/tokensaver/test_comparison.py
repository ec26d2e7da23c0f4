"""The real Claude Code with and without the token saver: the same dialogs, refusals, exit codes and files."""

import json
import re

import pytest

from plugloom.testing.model import shell, subagent
from tests.claude.ways import ON_HOOKS, ON_MOD
from tests.tokensaver.project import BUILD

SHORT = [
    *("git status", "git -C . status", "git log", "git log -2", "git diff", "git push", "git -C . push", "ls -la src"),
    *("cat .env", "cat latin.txt", "cat ../outside.txt", "find nope", "find . -name '*.py'", "grep zzz big.txt"),
    *("make ok", "make bad", "A=1 make ok", "git status && make ok", "git status; touch made", "git add src"),
    *("grep line big.txt", "git diff --quiet"),
]
COMMANDS = [
    *SHORT,
    *("git status -sb", "git status --porcelain", "git log --oneline -3", "git log -3 | tail -1", "git show", "ls"),
    *("git show HEAD~2", "git show nope", "git diff --exit-code", "git diff --stat", "git diff .env", "git branch"),
    *("git diff ../outside.txt big.txt", "git branch new", "git commit -m Second", "git push --force", "git stash"),
    *("git fetch nope", "git checkout nope", "git -C .. status", "git -C src diff", "git -c color.ui=never status"),
    *("ls nope", "ls ..", "ls -t", "ls secrets", "cat big.txt", "cat nope", "cat secrets/key", "cat src/*.py"),
    *("head -3 big.txt", "tail -3 big.txt", "head -1 ../outside.txt", "wc -l big.txt", "wc nope", "du -sh src"),
    *("grep -rn x src", "grep -rn KEY .", "grep -rl ignored .", "grep caf latin.txt", "rg x src"),
    *("grep x ../outside.txt", "grep x nope", "find src", "find .. -name outside.txt", "find . -name '*.zz' -delete"),
    *("NODE_ENV=test make ok", "GIT_PAGER=cat git diff", "env A=1 git status", "timeout 60 make ok", "time make bad"),
    *("git status && git push", "make bad || git status", "ls; ls ..", "git status\nls src", "cd src && ls && cd .."),
    *("cat big.txt | grep 'line 29'", "make ok 2>&1 | tail -1", "git diff > x.patch", "echo $(git status -s)"),
    *("bash -c 'git status'", "bash -c 'git push'", "(git status)", "diff big.txt README.md", "rtk git push"),
    *("ls; echo ---; git status", "cd . && git status", "cd src && make -C .. ok"),
]
IN_WORKTREE = [
    "git status",
    "git branch --show-current",
    "make bad",
    "git -C ../../.. status",
    "cat ../../../big.txt",
    "ls src",
]
RULES = {
    "none": {},
    "mixed": {
        "allow": ["Bash(make:*)", "Bash(git add:*)", "Bash(git commit *)"],
        "ask": ["Bash(git diff:*)"],
        "deny": ["Bash(git push:*)", "Read(./.env)"],
    },
    "broad": {
        "allow": [f"Bash({program}:*)" for program in ("git", "make", "cat", "ls", "find", "grep", "du", "diff")],
        "ask": ["Bash(git push *)", "Bash(* --force*)"],
        "deny": ["Read(secrets/**)", "Bash(make bad)"],
    },
    "everything": {"allow": ["Bash"], "ask": ["Bash(ls*)"], "deny": ["Bash(git status -sb)", "Bash(cat:*)"]},
    "never-asks": {"defaultMode": "dontAsk", "allow": ["Bash(make ok)"]},
    "planning": {"defaultMode": "plan", "allow": ["Bash(make ok)"]},
    "no-rtk": {"allow": ["Bash(make:*)"], "deny": ["Bash(rtk:*)"]},
}
# It stands in for a person who notes each dialog and says yes.
PERSON = """#!/bin/sh
{ cat; echo; } >> "$HOME/dialogs"
echo '{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}'
"""


def outcomes(request):
    """For each tool result: "ok", the exit code, or the words of a refusal."""
    blocks = [block for one in request.body["messages"] for block in one["content"] if isinstance(block, dict)]
    failed = [block.get("is_error") for block in blocks if block["type"] == "tool_result"]
    texts = (re.sub(r"agent-\w+", "agent", text) for text in request.results)
    return [re.match(r"Exit code \d+|.*", text)[0] if bad else "ok" for bad, text in zip(failed, texts, strict=True)]


def play(sandbox, model, commands, *cards):
    """What comes of the commands in a fresh project, and then of some in a subagent's worktree."""
    sandbox.run(["bash", "-c", f"find . -mindepth 1 -delete; echo hello > README.md\n{BUILD}"], check=True)
    dialogs = sandbox.write(sandbox.home / "dialogs", "")
    delegate = subagent("do the WORKTREE part", isolation="worktree", run_in_background=False)
    model.on("COMPARE", *map(shell, commands), delegate, "All done.")
    model.on("WORKTREE", *map(shell, IN_WORKTREE), "Part done.")
    since = len(model.requests)
    through = ["plugloom", "run", "--name", "-".join(cards), "--with", ",".join(cards)] if cards else []
    sandbox.run([*through, "claude", "-p", "COMPARE"], check=True, timeout=280)

    main, sub = ([one for one in model.requests[since:] if one.kind == kind][-1] for kind in ("main", "subagent"))
    assert "worktree" in sub.results[1]
    names = [*commands, *(f"worktree: {command}" for command in IN_WORKTREE)]
    results = dict(zip(names, outcomes(main)[:-1] + outcomes(sub), strict=True))
    asked = [json.loads(line)["tool_input"].get("command") for line in dialogs.read_text().splitlines() if line]
    files = sandbox.run(["sh", "-c", "ls; git status -s; git stash list; git log --format=%s"]).stdout
    return results | {"dialogs": asked, "files": files}


def prepare(sandbox, way, permissions):
    person = sandbox.write(sandbox.bin / "person", PERSON, executable=True)
    hooks = {"PermissionRequest": [{"hooks": [{"type": "command", "command": str(person)}]}]}
    way.prepare(sandbox, {"permissions": permissions, "hooks": hooks, "useAutoModeDuringPlan": False})
    sandbox.plugloom("on", "tokensaver", "--default", "seconds=30", "rewrite=make")  # make stands for what asks


def through_rtk(sandbox, agent):
    """By RTK's own record."""
    stats = json.loads(sandbox.plugloom("tokensaver", "stats", agent, "--json"))
    return {row["command"]: row["runs"] for row in stats["commands"]}


def test_short_comparison(sandbox, model):
    prepare(sandbox, ON_MOD, RULES["mixed"])
    without = play(sandbox, model, SHORT)
    assert {"git diff", "A=1 make ok", "cat ../outside.txt"} <= set(without["dialogs"])
    assert "denied" in without["git push"]
    assert without["make bad"] == "Exit code 2"

    assert play(sandbox, model, SHORT, "tokensaver") == without
    assert through_rtk(sandbox, "tokensaver").keys() >= {"git status", "git log", "ls", "make"}
    assert "estimate" in sandbox.plugloom("tokensaver", "stats")


@pytest.mark.bulk
@pytest.mark.timeout(900)
@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("way", [ON_MOD, ON_HOOKS], ids=str)
def test_whole_comparison(sandbox, model, way, rules):
    commands = COMMANDS if rules in ("mixed", "broad", "everything") else SHORT
    prepare(sandbox, way, RULES[rules])
    without = play(sandbox, model, commands)
    assert play(sandbox, model, commands, "tokensaver") == without
    runs = sum(through_rtk(sandbox, "tokensaver").values())
    assert runs == 0 if rules in ("no-rtk", "planning") else runs >= len(commands) // 6


@pytest.mark.bulk
@pytest.mark.parametrize("rules", ["mixed", "never-asks"])
@pytest.mark.parametrize("way", [ON_MOD, ON_HOOKS], ids=str)
def test_dangerous_mode_rewrites_more_and_refuses_the_same(sandbox, model, way, rules):
    prepare(sandbox, way, RULES[rules])
    commands = [*SHORT, "git fetch nope", "git stash"]
    without = play(sandbox, model, commands)
    way.prepare(sandbox, {"permissions": RULES[rules]})  # with the stand-in's hook, dialogs would be left to it
    both = play(sandbox, model, commands, "tokensaver", "dangerous")
    left_to_the_person = {"git diff", "git diff --quiet", "git -C . push"} if rules == "mixed" else set()
    assert {name for name in without if both[name] != without[name]} - {"dialogs"} == left_to_the_person
    assert ("git stash" in through_rtk(sandbox, "tokensaver-dangerous")) == (rules == "mixed")
