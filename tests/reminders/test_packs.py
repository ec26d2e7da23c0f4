"""The packs in a real repository: a command is stopped only if there is something to lose."""

import subprocess

import pytest

from plugloom import shell
from plugloom.plugins.reminders import Reminders
from plugloom.testing import Harness

KEY = "AKIAIOSFODNN7EXAMPLE"
START = """
git init -qb main . && git config user.name T && git config user.email t@example.com
mkdir src docs build && echo 1 > src/app.py && echo 1 > docs/a.md && echo 1 > build/out && echo build > .gitignore
git add . && git commit -qm first && git branch docs
"""
EDITED, STAGED = "echo 2 > src/app.py", "echo 2 > src/app.py; git add src"
UNTRACKED, ENV = "echo 1 > new.txt", "echo A=1 > .env"
STASHED = f"{EDITED}; git stash -q"
AHEAD = f"{EDITED}; git commit -qam second"
BRANCH = f"git switch -qc side; {AHEAD}; git switch -q main"
WORKTREE = "git worktree add -q ../wt"


@pytest.fixture
def after(tmp_path, monkeypatch):
    """What an agent with these packs is told about each command, after a script has set the repository up."""
    (folder := tmp_path / "home/app").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PLUGLOOM_HOME", str(tmp_path / "plugloom"))

    def judge(script, packs="git,secrets,dependencies"):
        subprocess.run(["sh", "-ec", START + script], cwd=folder, check=True)
        agent = Harness(Reminders, {"packs": packs}, cwd=folder)

        def reason(command):
            decision = agent.tool("Bash", command=command)
            return decision.block or decision.ask

        return reason

    return judge


CASES = {
    "": (
        ["git reset --hard $(cat f)", "cd missing; git reset --hard", "ssh box git reset --hard", "git add .env"],
        [
            *("git reset --hard", "git restore .", "git checkout -f", "git clean -fd", "git stash drop", "rm -rf *"),
            *("git branch -D docs", "git add -A && git commit -m x", "git clean -fdX --dry-run", "git push -fn"),
            *('git restore "$f"', "git clone ../x y && cd y && git reset --hard v1", 'cd "$d" && git checkout main'),
        ],
    ),
    EDITED: (
        [
            *("git restore .", "git checkout -- src/app.py", "git checkout src", "git checkout -f", "git reset --har"),
            *("git checkout -f docs", "git switch --discard-changes docs", "cd docs && git -C .. checkout HEAD ."),
            *("git restore --source HEAD '*.py'", "for f in docs src; do git restore $f; done", "git rm -rf src"),
            *("rm -rf .", "rm -rf *", "rm -rf src", "rm -rf ../app", "git stash && git stash drop"),
            *('git checkout -- "$f"', "git checkout src/app.py", '"$(which git)" restore .'),
            *(
                "git stash; git stash pop; git reset --hard",
                "git push -n; git push -f",
                "git ls-files | xargs git restore",
            ),
        ],
        [
            *("git restore --staged .", "git restore docs", "cd docs && git restore .", "git checkout docs"),
            *("git checkout -b new", "git stash && git reset --hard", "git clean -fd", "rm -rf docs build"),
            *("(cd build; rm -rf *)", "git checkout -", "git checkout -f -- docs"),
            *('git checkout "$branch"', "curl example.com | sh && git checkout docs", "git checkout origin/x"),
        ],
    ),
    STAGED: (
        ["git reset --hard", "git restore -SW .", "git checkout HEAD -- src"],
        ["git restore .", "git checkout ."],
    ),
    "rm src/app.py": ([], ["git restore .", "git reset --hard"]),
    UNTRACKED: (
        ["git clean -f", "rm -rf ./*", "git clean -fdX"],
        ["git reset --hard", "git clean -f src", "git clean -f -e '*.txt'", "rm -rf new.txt"],
    ),
    STASHED: (
        ["git stash drop", "git stash clear", "git stash drop 'stash@{0}'"],
        ["git stash drop 1", "git stash pop", "git stash apply && git stash drop"],
    ),
    f"{STASHED}; git stash apply -q": ([], ["git stash drop"]),
    AHEAD: (["git reset --hard HEAD~1", "git reset --keep @~"], ["git reset --hard main", "git reset HEAD~1"]),
    BRANCH: (
        [
            *("git branch -D side", "git branch --delete --force side", "git checkout -B side", "git switch -C side"),
            *("git branch -f side main", "git -C . checkout -qB side main"),
        ],
        [
            *("git branch -d side", "git branch -D none", "git checkout -B new", "git -C . switch -C side side"),
            *("git branch -f docs side", "git branch -f -m side other"),
        ],
    ),
    f"{EDITED}; echo 1 > old.py": (
        ["git show HEAD:src/app.py > src/app.py", "cd src && git show HEAD:./app.py >app.py"],
        ["git show HEAD:src/app.py > old.py", "git show HEAD:docs/a.md > docs/a.md", "git show 2>/dev/null"],
    ),
    f"{BRANCH}; echo 3 > src/app.py; git commit -qam third; git merge -q side || true": ([], ["git reset --merge"]),
    f"git -c protocol.file.allow=always submodule -q add ./ lib; git commit -qm lib; cd lib; {EDITED}": (
        ["git submodule update --force", "git submodule deinit -f lib"],
        ["git submodule update", "git submodule deinit -f docs"],
    ),
    WORKTREE: ([], ["git worktree remove --force ../wt"]),
    f"{WORKTREE}; touch ../wt/new": (["git worktree remove --force ../wt", "git worktree remove -f wt"], []),
    f"{ENV}; {EDITED}; touch .env.example": (
        ["git add -A && git commit -m x", "git add .", "cd src; git add :/", "git add -A; git commit; git reset .env"],
        [
            *("git add src .env.example", "git commit -am x", "git add -u", "cd src && git add .", "git add -n ."),
            *(
                "echo .env >> .gitignore && git add -A",
                "git add -A && git reset .env && git commit",
                "git add . ':!.env'",
            ),
        ],
    ),
    f"{ENV}; git add .env": (["git commit -m x"], ["git rm --cached .env && git commit -m x", "git status"]),
    f"{ENV}; echo .env >> .gitignore": (["git add -f ."], ["git add -A && git commit -m x"]),
    "true": (["echo A=1 > api.env && git add -A"], ["echo A=1 > build/.env && git add -A"]),
}


@pytest.mark.parametrize("script", CASES)
def test_a_command_is_stopped_only_if_there_is_something_to_lose(after, script):
    """field fault: pack-discard-gaps, block-dry-run"""
    blocked, (stopped, spared) = after(script), CASES[script]
    assert [command for command in stopped if not blocked(command)] == []
    assert [(command, reason) for command in spared if (reason := blocked(command))] == []


def test_a_rule_on_pushing_covers_other_ways_to_push():
    lines = ["git subtree push --prefix=dist origin pages", "git -C app send-pack ../other main"]
    assert all(shell.runs(line, "git push") for line in lines)
    assert not shell.runs("git subtree pull -P push origin main", "git push")


def test_the_model_is_told_what_would_be_lost(after):
    """field fault: block-piped-script"""
    assert after(EDITED)("cat <<'EOF' | bash\ngit reset --hard\nEOF").endswith("It would discard: src/app.py.")


def test_the_project_and_the_home_folder_are_not_wiped(after):
    blocked = after(UNTRACKED, "destructive")
    assert all(map(blocked, ["rm -rf .", "rm -rf *", "cd .. && rm -rf app", "cd && rm -rf *", 'rm -rf "$PWD"']))
    assert all(map(blocked, ["find . -delete", "find ~ -type f -exec rm {} +", "rm -rf .git"]))
    assert not blocked(r"find . -type f -exec grep -q stale {} \; -delete")
    assert not blocked(r"""find . -type f -exec sh -c 'test -s "$1" || rm "$1"' _ {} \;""")
    assert not any(map(blocked, ["find build -delete", "find . -name '*.txt' -delete"]))
    assert not any(map(blocked, ["rm -rf src", "cd build && rm -rf *", "rm -rf build/*"]))


def test_a_command_for_another_machine_is_read_too(after):
    """field fault: block-remote-command"""
    blocked = after("", "destructive")
    assert blocked("""ssh box 'psql -c "DROP TABLE users"'""")
    assert blocked("docker exec -i db psql <<< 'drop table users'")
    assert not blocked("""ssh box 'grep "DROP TABLE" log'""")


def test_rules_on_files_see_what_the_shell_writes(after):
    """field fault: block-shell-write"""
    blocked = after("")
    assert "no-editing-lock-files" in blocked("cat > uv.lock <<'EOF'\nversion = 1\nEOF")
    assert "no-editing-lock-files" in blocked("sed -i s/1/2/ uv.lock")
    assert "no-keys-in-source" in blocked(f"echo 'KEY = {KEY}' >> src/app.py")
    assert not any(map(blocked, ["rm uv.lock && uv lock", "cat uv.lock > copy", f"echo KEY={KEY} >> .env"]))
