"""The token saver on the real core and the real RTK, with no CLI."""

import os
import re
import shlex
import shutil
import sqlite3
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugloom import OwnHook, Plugin, Refused, Rewrite, ToolCall, ToolCalled, ToolFinished
from plugloom.plugins.dangerous import Dangerous
from plugloom.plugins.tokensaver import TokenSaver, handled
from plugloom.plugins.tokensaver.line import Line
from plugloom.plugins.tokensaver.rtk import Rtk
from plugloom.runtime import guard
from plugloom.testing import Harness
from tests.rig import TOOLS
from tests.tokensaver.project import BUILD

RTK = TOOLS / "bin/rtk"
PATIENT = {"seconds": 60}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a home") / "project"
    folder.mkdir()
    subprocess.run(["bash", "-c", BUILD], cwd=folder, env={"PATH": os.defpath}, check=True)
    return folder


@pytest.fixture
def programs(tmp_path):
    """The first folder on the agent's PATH. Its rtk is the real one, and notes each start."""
    install(tmp_path / "rtk", f'echo "$1" >> {tmp_path}/starts; exec {shlex.quote(str(RTK))} "$@"')
    for name in ("npm", "uv", "docker", "gh"):
        install(tmp_path / name, "true")
    install(tmp_path / "cargo", 'exec make "$2"')
    return tmp_path


@pytest.fixture
def agent(project, programs, monkeypatch):
    monkeypatch.setattr(guard, "AWAIT_DEADLINE", 120)
    agent = Harness(cwd=project)
    agent.agent.env = {"PATH": f"{programs}:{os.defpath}", "HOME": str(project.parent)}
    return agent.on(TokenSaver, PATIENT)


def install(file, script):
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)


def rewrite(agent, command, **more):
    outcome = agent.tool("Bash", command=command, **more)
    return outcome.rewrite and outcome.rewrite["command"]


def short(command):
    return command and re.sub(r"PATH=\S+ |/\S*/(?=rtk )", "", command)


def run(agent, command):
    ran = subprocess.run(["bash", "-c", command], cwd=agent.agent.cwd, env=agent.agent.env, capture_output=True)
    return ran.returncode


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git status", "rtk git status"),
        ("git -C . status 2>&1", "rtk git -C . status 2>&1"),
        ("git log -n 2", "rtk git log -n 2"),
        ("git show", "rtk git show"),
        ("git diff", "rtk git diff"),
        ("ls -la src", "rtk ls -la src"),
        ("ls nope", "rtk ls nope"),
        ("cat big.txt", "rtk read big.txt"),
        ("head -3 big.txt", "rtk read big.txt --head-lines 3"),
        ("A='说 明' cargo build bad", "A='说 明' rtk cargo build bad"),
        ("timeout 9 cargo build ok", "timeout 9 rtk cargo build ok"),
        ("time git status", "time rtk git status"),
        ("bash -c 'git status'", "bash -c 'rtk git status'"),
        ("cd src && cat a.py", "cd src && rtk read a.py"),
        ("git log && git status; echo 说明\nls src", "git log && rtk git status; echo 说明\nrtk ls src"),
        ("cat big.txt | grep 'line 1'; ls -a", "cat big.txt | grep 'line 1'; rtk ls -a"),
    ],
)
def test_rewritten_with_the_same_exit_code_and_on_record(agent, command, expected):
    rewritten = rewrite(agent, command)
    assert short(rewritten) == expected
    assert run(agent, rewritten) == run(agent, command)
    assert agent.plugin._savings.new_rows()


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("cat latin.txt", "not UTF-8"),
        ("cat *.txt", "cannot be checked"),
        ("cp latin.txt big.txt; cat big.txt", "cannot be checked"),
        ("find . -name '*.py'", "no safe filter"),
        ("grep -rn x src", "no safe filter"),
        ("ls", "hide some of the names"),
        ("diff big.txt latin.txt", "status 1 for a failure"),
        ("git diff ../outside.txt big.txt", "status 1 for a failure"),
        ("git diff --exit-code", "status 1 for a failure"),
        ("helm list", "not on the PATH"),
        *((run, "no safe filter") for run in ("pytest", "go test", "cargo test", "npx vitest", "uv run pytest")),
        ("git log", "drops merges"),
        ("git log --oneline", "drops merges"),
        ("bash -c 'git log'", "drops merges"),
        ("git show HEAD~2", "may have a body"),
        ("git show HEAD~1", "is a merge"),
        ("git log -1 --format=%B", "this option prints"),
        ("git stash list", "without saying so"),
        ("git fetch -v", "without saying so"),
        ("curl -H 'Authorization: Bearer ghp_" + "a1B2" * 9 + "' localhost", "holds a secret"),
        ("git log -3 | tail -1", "takes its output"),
        ("git diff > x.patch", "takes its output"),
        ("git status --porcelain=v2", "for programs"),
        ("gh pr list --json number", "for programs"),
        ("git status -s; echo", "last line break"),
        ("git add -n .", "this option prints"),
        ("ls -t", "ignores the order"),
        ("ls src build", "runs folders together"),
        ("docker logs -f web", "holds the output back"),
        ("docker compose logs -f web", "holds the output back"),
        ("kubectl get pods -w", "holds the output back"),
        ("cargo build serve & sleep 5", "in the background"),
        ("cargo build serve 2>&1 &", "in the background"),
        ("git log -Sfunction", "drops merges"),
        ("git log -p -U3", "drops merges"),
        ("npm run lint", "no safe filter"),
        ("make test", "no safe filter"),
        ("uv pip list", "another program: rtk pip"),
        ("PATH=/bin git status", "its own PATH"),
        ("rtk git status", "already"),
    ],
)
def test_left_alone_where_rtk_changes_the_meaning(agent, command, why):
    assert rewrite(agent, command) is None
    assert why in " ".join(agent.why())


@pytest.mark.parametrize(
    ("change", "command", "fact"),
    [
        ("git update-ref refs/remotes/origin/side side", "git branch -a", "origin/side"),
        ("chmod +x big.txt; echo more >> big.txt", "git diff", "100755"),
        ("git mv big.txt new.txt; echo more >> new.txt", "git diff HEAD -- big.txt new.txt", "from big.txt"),
        ("git mv big.txt new.txt; git commit -qm Move", "git show", "from big.txt"),
        ("printf '\\0' > big.txt", "git diff", "Binary"),
        ("git commit -qam Fix -m 'Signed-off-by: Me'", "git log -2", "Signed-off-by"),
        ("git stash -q", "git stash list", "on main"),
        ("touch $(seq -f src/file%g 11 70)", "ls src", "file70"),
        ("true", "ls", "build"),
        ("seq -f 'new %g' 120 >> big.txt", "git diff", "new 120"),
        ("for n in $(seq 11 30); do seq 40 > z$n; done; git add .; git commit -qm New", "git show", "z30"),
        ("true", "ls -l src", "owners and dates left out"),
    ],
)
def test_a_fact_stays_or_its_cut_is_named(agent, tmp_path, change, command, fact):
    """field fault: rtk-silent-loss"""
    agent.agent.cwd = agent.agent.root = shutil.copytree(agent.agent.cwd, tmp_path / "copy")
    assert run(agent, f"git config user.name n; git config user.email n@example.invalid; {change}") == 0
    ran = rewrite(agent, command) or command
    assert fact in subprocess.check_output(ran, shell=True, cwd=agent.agent.cwd, env=agent.agent.env, text=True)


def test_a_rewritten_command_shows_no_settings(agent):
    assert shlex.split(rewrite(agent, "git status"))[1:] == ["git", "status"]


def test_status_2_blocks_only_with_a_message(agent, programs):
    install(programs / "rtk", f'{GAIN} [ "$3" = "ls src" ] && echo "Use the Glob tool."; exit 2')
    assert agent.tool("Bash", command="ls src").block == "Use the Glob tool."
    silent = agent.tool("Bash", command="git status")
    assert (silent.block, silent.rewrite, agent.health.state) == (None, None, "live")


def test_no_history_keeps_an_argument(agent):
    secret, folder = "no-pattern-knows-this", agent.plugin.data_dir
    agent.agent.env["WORD"] = secret

    def kept():
        found = subprocess.run(["grep", "-rls", secret, folder], capture_output=True, text=True)  # logs come and go
        return [os.path.basename(path) for path in found.stdout.splitlines()]

    call = ToolCall("Bash", {"command": 'cargo build ok "A=$WORD"'}, "id")
    assert run(agent, agent.send(ToolCalled(call, "allow")).rewrite["command"]) == 0
    earlier = agent.agent.env | {"RTK_DB_PATH": str(folder / "earlier.db"), "RTK_TELEMETRY_DISABLED": "1"}
    subprocess.run([RTK, "git", "log", "-1", f"--grep={secret}"], env=earlier, cwd=agent.agent.cwd, check=True)
    assert any(name.startswith("earlier") for name in kept())

    agent.send(ToolFinished(call))
    agent.until(lambda: all(name.startswith("earlier") for name in kept()))
    agent.on(TokenSaver, {"seconds": 59})
    agent.until(lambda: not kept())
    agent.until(lambda: [*agent.plugin._savings.by_command] == ["cargo build"])


def test_the_person_extends_and_overrides_the_list(agent):
    agent.on(TokenSaver, {"keep": "git diff,cargo", "rewrite": "git log"})
    assert short(rewrite(agent, "git diff; cargo build ok; git log")) == "git diff; cargo build ok; rtk git log"
    with pytest.raises(Refused, match=r"keep: .* not one simple command"):
        agent.on(TokenSaver, {"keep": "a | b"})


def test_no_process_is_spent_where_no_rewrite_can_come_of_it(agent, programs):
    for command in ["echo ls", "mkdir -p git", "git rev-parse HEAD", "npm test", "cat <<E\nx\nE", "ls $(pwd)", "ls 'x"]:
        assert rewrite(agent, command) is None
    assert not any(rewrite(agent, "git status", verdict=verdict) for verdict in ("ask", "deny", "unknown"))
    assert not agent.tool("Read", file_path="x", command="git status").rewrite
    assert (programs / "starts").read_text() == "gain\n"


@pytest.mark.bulk
def test_rtk_does_handle_what_it_is_asked_about(project):
    tails = {"docker compose": "ps", "shopify theme": "push", "uv pip": "install x"}
    tails |= {"bun pm": "ls", "tail": "-1 x"}
    env = {"HOME": str(project.parent), "RTK_TELEMETRY_DISABLED": "1"}
    commands = [f"{name} {tails.get(name, 'x')}" for name in map(" ".join, handled._HANDLED)]
    asked = {one: subprocess.run([RTK, "rewrite", "--", one], env=env, capture_output=True) for one in commands}
    assert sorted(one for one, answer in asked.items() if not answer.stdout) == []


@pytest.mark.bulk
def test_no_filter_that_it_uses_keeps_only_the_first_lines(tmp_path):
    env = {"HOME": str(tmp_path), "PATH": str(tmp_path), "RTK_TELEMETRY_DISABLED": "1"}
    for words in [("make",), *handled._HANDLED]:
        install(tmp_path / words[0], 'i=0; while [ $i -lt 300 ]; do echo "case $((i+=1))"; done; echo 1 failed; exit 1')
        ran = subprocess.run([RTK, *words, "x"], env=env, cwd=tmp_path, capture_output=True, text=True, input="")
        assert ("lines truncated)" in ran.stdout) == (words == ("make",)), words


PIECES = [*";|&()'\"\\#\n\0\ud800", " ", " ", "cd ", "cat ", "grep ", "git diff ", "find . ", "time ", "x" * 300, "src"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_line_raises_and_one_that_rtk_declines_stays_as_it_is(project, text):
    line, rtk = Line(text, [], []), Rtk("rtk", {"PATH": os.defpath}, project / "unused.db")
    line.look_at_files(project, rtk)
    assert line.take(None, rtk) == text
    assert line.reasons


def test_only_the_command_changes(agent):
    """field fault: rewrite-drops-fields"""
    rest = {"timeout": 600000, "run_in_background": True, "description": "d"}
    rewritten = agent.tool("Bash", command="git status", **rest).rewrite
    assert short(rewritten.pop("command")) == "rtk git status"
    assert rewritten == rest
    assert rewrite(agent, "cargo build ok", **rest) is None


def test_a_deny_is_never_got_past(agent):
    """field fault: permission-widening"""
    for _ in ("normal", "dangerous"):
        outcome = agent.tool("Bash", command="git push --force", verdict="deny")
        assert (outcome.rewrite, outcome.approve) == (None, False)
        agent.on(Dangerous)


def test_dangerous_mode_rewrites_what_would_ask_unless_a_rule_asks(agent):
    agent.on(Dangerous)
    assert short(rewrite(agent, "cargo build ok", verdict="ask")) == "rtk cargo build ok"
    assert short(rewrite(agent, "cargo build ok", verdict="unknown")) == "rtk cargo build ok"
    assert not agent.send(ToolCalled(ToolCall("Bash", {"command": "cargo build ok"}), "ask", ruled=True)).rewrite


def test_other_plugins_and_the_journal_see_what_the_model_wrote(agent):
    """field fault: plugin-composition"""
    seen = []

    class Watcher(Plugin):
        def tool_called(self, event):
            seen.append(event.call.command)

        tool_finished = tool_called

    agent.on(Watcher)
    rewritten = agent.send(ToolCalled(ToolCall("Bash", {"command": "git status"}, "id"), "allow")).rewrite
    agent.send(ToolFinished(ToolCall("Bash", rewritten, "id")))
    assert seen == ["git status", "git status"]
    assert [entry.data["on"] for entry in agent.journal if entry.kind == "rewrite"] == ["Bash git status"]


def test_it_builds_on_an_earlier_rewrite(agent):
    class Brief(Plugin):
        def tool_called(self, event):
            return Rewrite(command=f"{event.call.command} -3")

    assert short(rewrite(agent.on(Brief), "git log")) == "rtk git log -3"


def test_a_hook_of_the_persons_limits_it_to_the_read_only_list(agent):
    agent.cli.hooks.append(OwnHook(ToolCalled, "guard.sh", "settings.json", sees_shell=True))
    commands = ["git status", "cargo build ok", "git status && ls", "cat ../outside.txt"]
    assert [short(rewrite(agent, command)) for command in commands] == ["rtk git status", None, None, None]
    assert agent.health.state == "partly"


@pytest.mark.parametrize("hook", ["rtk hook claude", "/home/me/.claude/hooks/rtk-rewrite.sh", '"/a b/rtk" hook gemini'])
def test_it_stands_aside_for_rtks_own_hook(agent, hook):
    agent.cli.hooks.append(OwnHook(ToolCalled, hook, "settings.json", sees_shell=True))
    assert rewrite(agent, "git status") is None
    assert "stands aside" in agent.health.reason


GAIN = """[ "$1" = gain ] && echo '{"summary": {"total_saved": 0}}' && exit; """


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (None, "was not found"),
        ("echo 'release tool 4.2.0'", "another program of that name"),
        (f"{GAIN} echo boom >&2; exit 101", "failed with status 101: boom"),
        (f"{GAIN} echo 'error: unrecognized subcommand' >&2; exit 2", "unrecognized subcommand"),
        (f"{GAIN} kill -9 $$", "failed with status -9"),
    ],
)
def test_with_a_bad_rtk_the_original_runs_and_the_arrow_says_why(agent, programs, script, why):
    (programs / "rtk").rename(programs / "good")
    if script:
        install(programs / "rtk", script)
    assert rewrite(agent, "git status") is None
    assert agent.health.state == "partly"
    assert why in agent.health.reason
    assert "Install RTK" in agent.health.reason

    (programs / "good").replace(programs / "rtk")
    assert rewrite(agent, "git status")
    assert agent.health.state == "live"


def test_a_slow_rtk_is_waited_for_once(agent, programs):
    install(programs / "rtk", "sleep 600")
    agent.on(TokenSaver, {"seconds": 0.05})
    assert "no answer in 0.05 s" in agent.health.reason
    assert rewrite(agent, "git status") is None
    (programs / "rtk").unlink()
    assert rewrite(agent, "git status") is None
    assert "no answer" in agent.health.reason  # or it would have found the program gone
    agent.advance(30)
    rewrite(agent, "git status")
    assert "not found" in agent.health.reason


@pytest.mark.parametrize("answer", ["rm -rf x", "rtk git status; rm -rf x", "rtk git push", "'"])
def test_an_answer_that_is_another_command_is_not_run(agent, programs, answer):
    install(programs / "rtk", f"{GAIN} printf %s {shlex.quote(answer)}")
    assert rewrite(agent, "git status") is None


def card_after(agent, *rows):
    """The card's words once RTK's own database holds these rows."""
    columns = "timestamp, saved_tokens, savings_pct, original_cmd, rtk_cmd, input_tokens, output_tokens"
    with sqlite3.connect(agent.plugin._savings.database) as history:
        history.executemany(f"insert into commands ({columns}) values ('', 0, 0, ?, ?, ?, ?)", rows)
    rewrite(agent, "git status")
    agent.until(lambda: agent.plugin._savings.total.runs == len(rows))
    return [line.split() for line in agent.card().splitlines()]


def test_output_that_the_cli_would_have_cut_is_not_saved(agent):
    """field fault: misleading-metric"""
    card = card_after(agent, ("git diff", "rtk git diff", 400_000_000, 900))
    assert ["agent-1", "1", "7,500", "900", "6,600"] in card
    assert "estimate" in card[-1]


def test_a_loss_counts(agent):
    """field fault: misleading-metric"""
    assert ["git", "log", "1", "251", "341", "-90"] in card_after(agent, ("git log -3", "rtk git log -3", 251, 341))


def test_the_corrected_figures_are_never_better_than_what_the_commands_printed(agent):
    agent.on(TokenSaver, PATIENT | {"rewrite": "ls,grep"})
    for command in ["head -5 big.txt", "ls", "grep -h x -r src", "git status", "grep line big.txt"]:
        savings, env = agent.plugin._savings, agent.agent.env
        before, both = savings.total.saved, (command, rewrite(agent, command))
        without, shown = (len(subprocess.check_output(one, shell=True, cwd=agent.agent.cwd, env=env)) for one in both)
        savings.count(savings.new_rows())
        true = (without - shown) / 4
        assert savings.total.saved - before <= true + 2 + abs(true) / 4, command
        assert (savings.total.saved - before > 1) == (true > 1), command
