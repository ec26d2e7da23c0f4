"""What only one CLI does, on the real CLI. What all of them must do is in tests/conformance."""

import os
import shutil
import socket
import sys

import pytest

from plugloom.plugins.caveman import texts
from plugloom.testing.model import ScriptedModel, call, error, shell, subagent, write
from plugloom.testing.model.replies import Call, Reply, Usage
from tests.conformance.conversation import Conversation, lines_of, set_up
from tests.conformance.driver import ASKED, drivers
from tests.rig import until
from tests.rig.board import agents, arrows, journal

DRIVERS = drivers()
BULK = pytest.mark.bulk
REWRITER = """
from plugloom import Block, Capability, Plugin, Rewrite

class Rewriter(Plugin):
    needs = (Capability.REWRITE,)

    def tool_called(self, event):
        if event.call.command == "touch x":
            return Block("not that file")
        return Rewrite(command=f"{event.call.command} -a") if (event.call.command or "").startswith("ls") else None
"""


COMPACTED = ("compacted", "compressed from", "compaction completed")


def every(*clis):
    return pytest.mark.parametrize("cli", [pytest.param(cli, marks=pytest.mark.bulk) for cli in clis])


def slash(talk, command, done):
    talk.terminal.submit(command)
    try:
        talk.wait(done, timeout=5)
    except TimeoutError:  # the first Enter may only have picked the command from a menu
        talk.terminal.press("Enter")
        talk.wait(done)


def test_codex_takes_blocks_rewrites_and_patches(model, sandbox):
    """field fault: cli-dialect, cli-dialect. Codex takes a rewrite only with an allow, and no bare allow."""
    talk = Conversation(DRIVERS["codex"], sandbox)
    sandbox.write(sandbox.plugloom_home / "plugins/rewriter.py", REWRITER)
    sandbox.write(sandbox.home / ".codex/rules/more.rules", 'prefix_rule(pattern=["ls", "-1"])\n')

    def patch(*lines):
        return shell("\n".join(["apply_patch <<'EOF'", "*** Begin Patch", *lines, "*** End Patch", "EOF"]))

    two_files = patch("*** Add File: a/new.py", "+fresh", "*** Update File: README.md", "@@", "-hello", "+bye")
    model.on("GO", shell("ls"), shell("ls -1"), shell("touch x"), shell("expr 1 + 1"), two_files)

    done = sandbox.run(["plugloom", "run", "--with", "rewriter,probe", *talk.cli.headless("GO")], check=True)

    rewritten, ruled, blocked, plain, _ = model.turns[-1].results
    assert (".git" in rewritten, ".git" in ruled, "not that file" in blocked, "2" in plain) == (True, False, True, True)
    assert not (sandbox.project / "x").exists()
    assert "Failed" not in done.stderr
    assert [event["status"] for event in talk.seen("ToolFinished")] == ["success"] * 5
    parts = talk.seen("ToolFinished")[-2]["call"]["parts"]
    files = [(part["tool"], os.path.relpath(part["args"]["file_path"], sandbox.project)) for part in parts]
    assert files == [("Write", "a/new.py"), ("Edit", "README.md")]


def test_codex_on_a_model_that_calls_tools_from_javascript(model, sandbox):
    """Codex's own models do, and their subagents have names in place of prompts."""
    talk = Conversation(DRIVERS["codex"], sandbox)
    status = Call("exec", 'text(await tools.exec_command({cmd: "git status"}))')
    patch = "*** Begin Patch\n*** Update File: README.md\n@@\n-not there\n+x\n*** End Patch"
    spawn = call("spawn_agent", task_name="look_around", message="a task", fork_turns="none")
    model.on("GO", status, Call("exec", f"await tools.apply_patch({patch!r})"), spawn, call("wait_agent"))

    sandbox.plugloom("run", "--with", "probe,tokensaver", *talk.cli.headless("GO", "-m", "gpt-6.1-sol"))

    assert "git status" in lines_of(sandbox.root / "rtk.log")
    own = [(event["call"]["tool"], event["status"]) for event in talk.seen("ToolFinished") if not event["subagent"]]
    assert own[:3] == [("Bash", "success"), ("Edit", "error"), ("Agent", "pending")]
    assert [event["description"] for event in talk.seen("SubagentStarted")] == ["look around"]
    assert [event["outcome"] for event in talk.seen("SubagentEnded")] == ["done"]


@pytest.mark.bulk
def test_codex_saves_tokens_in_a_read_only_sandbox(model, sandbox):
    cli = sandbox.prepare("codex")
    model.on("GO", shell("git status"))
    sandbox.run(["plugloom", "run", "--with", "tokensaver", *cli.headless("GO", "-s", "read-only")], check=True)
    assert model.turns[-1].results[0].endswith("Output:\n* main\nclean — nothing to commit\n")


@every("codex", "qwen")
def test_dangerous_mode_spares_ask_rules(cli, sandbox):
    talk = Conversation(DRIVERS[cli], sandbox)
    sandbox.write(sandbox.home / ".codex/rules/ask.rules", 'prefix_rule(pattern=["git", "tag"], decision="prompt")\n')
    sandbox.write(".qwen/settings.json", {"permissions": {"ask": ["Bash(git tag *)"]}})
    talk.start(options=["--with", "dangerous,tokensaver"])
    assert list(talk.run("git add README.md", "git tag one").dialogs) == [1]


@pytest.mark.bulk
def test_copilots_deny_rules_hold_in_dangerous_mode(model, sandbox):
    """An approval by a hook beats all of these, so the adapter must never give one."""
    cli = sandbox.prepare("copilot")
    made = [shell("touch denied"), shell("true && touch chained"), write(sandbox.project / ".env", "x")]
    model.on(
        "GO", *made, shell(f"curl -o fetched {model.url}/"), shell("mkdir allowed"), write(sandbox.project / "a", "x")
    )
    rules = ["--deny-tool=shell(touch)", "--deny-tool=write(.env)", f"--deny-url={model.url}"]

    sandbox.run(["plugloom", "run", "--with", "dangerous,tokensaver", *cli.headless("GO", *rules)], check=True)

    assert sorted(os.listdir(sandbox.project)) == [".git", "README.md", "a", "allowed"]


@every("codex", "qwen", "gemini", "copilot")
def test_a_failed_subagent_a_refusal_compaction_and_clear(cli, model, sandbox):
    driver = DRIVERS[cli]
    talk = Conversation(driver, sandbox).start(options=["--with", "probe"])
    model.on("DOOMED", error("the scripted outage"))

    talk.turn(subagent("do the DOOMED task"), words="PROBE-TELL")
    sandbox.write("long.txt", "many words on a line\n" * 600)  # or a summary would save nothing
    assert "told-with-the-prompt" in talk.run("cat long.txt").requests[0].text, "a text did not outlast its turn"
    talk.wait(lambda _: talk.seen("SubagentEnded"))
    talk.wait_status("idle")
    ((started,), (ended,)) = talk.seen("SubagentStarted"), talk.seen("SubagentEnded")
    assert started["description"] in ("do the DOOMED task", "A scripted task")
    assert (ended["outcome"], "outage" in ended["reason"]) == ("failed", True)

    assert talk.seen("TurnEnded")[-1]["answer"].startswith("ANSWER-")
    talk.prompt(Reply(calls=[driver.shell("git add README.md")], usage=Usage(input=50_000)))
    talk.wait(lambda screen: driver.dialog in screen)
    talk.wait_status("waiting")
    talk.terminal.press("Escape")
    talk.wait_status("idle")
    assert not talk.seen("Compacted")

    summary = "<state_snapshot>A summary.</state_snapshot>" if cli == "qwen" else "A summary."
    model.side_default = Reply(summary, usage=Usage(input=40_000))
    compact = "/compact" if cli in ("codex", "copilot") else "/compress"
    slash(talk, compact, lambda screen: any(words in screen.lower() for words in COMPACTED))
    talk.turn()
    assert len(talk.seen("Compacted")) == 1

    slash(talk, "/clear", lambda screen: "ANSWER" not in screen and talk.cli.ready in screen)
    talk.turn()
    assert [event["source"] for event in talk.seen("Started")] == ["startup", "clear"]


@every("codex", "qwen", "copilot")
def test_a_restart_changes_the_provider_and_keeps_the_conversation(cli, sandbox):
    talk = Conversation(DRIVERS[cli], sandbox).start()
    talk.turn(words="remember marzipan")
    with ScriptedModel(models=["second"]) as lab, ScriptedModel(models=["third"]) as other:
        for name, server in (("lab", lab), ("other", other)):
            sandbox.plugloom("providers", "add", name, server.url)
            talk.restart("--provider", name)
            talk.model = server
            (request,) = talk.turn().requests
            assert (request.model, "marzipan" in request.text) == (server.models[0], True)


def test_dangerous_mode_leaves_a_dialog_in_codexs_plan_mode(sandbox):
    talk = Conversation(DRIVERS["codex"], sandbox).start()
    talk.on("dangerous")
    assert not talk.run(f"{ASKED} one").dialogs
    slash(talk, "/plan", lambda screen: "plan mode" in screen.lower() and "/plan" not in screen)
    assert talk.run(f"{ASKED} two").dialogs
    assert "plan mode" in [entry for entry in journal(sandbox) if entry["kind"] == "refused"][-1]["reason"]


@pytest.mark.bulk
def test_codex_resumes_on_its_usual_provider_what_began_on_the_persons(model, sandbox):
    cli = sandbox.prepare("codex")
    with ScriptedModel(models=["second"]) as lab:
        sandbox.plugloom("providers", "add", "lab", lab.url)
        first = sandbox.run(["plugloom", "run", "--provider", "lab", *cli.headless("remember marzipan")], check=True)
    session = first.stderr.partition("session id: ")[2].split()[0]
    sandbox.plugloom("codex", "exec", "resume", session, "go on")
    assert (model.turns[-1].model, "marzipan" in model.turns[-1].text) == ("scripted", True)


@pytest.mark.bulk
def test_qwen_shows_bands_after_the_persons_status_line(sandbox):
    talk = Conversation(DRIVERS["qwen"], sandbox)
    line = {"type": "command", "command": "grep -o session_id | sed 's/^/theirs read /'"}
    sandbox.prepare("qwen", {"ui": {"statusLine": line}})
    talk.start(options=["--with", "probe"], size=(80, 24))
    talk.press("draw")
    talk.wait(lambda screen: "theirs read session_id" in screen and "drawn-by-the-probe" in screen)


@every("qwen", "gemini")
def test_a_cli_in_the_agents_shell_is_not_the_agent(cli, model, sandbox):
    talk = Conversation(DRIVERS[cli], sandbox)
    model.on("OUTER", shell(f"{cli} -p INNER </dev/null"))
    model.on("INNER", "from the inside")
    sandbox.run(["plugloom", "run", "--with", "probe", *talk.cli.headless("OUTER", *talk.cli.unasked)], check=True)
    assert "from the inside" in model.turns[-1].results[0]
    assert [event["text"] for event in talk.seen("Prompted")] == ["OUTER"]


SLOW_GUARD = """
import time
from plugloom import Block, Plugin

class Slow(Plugin):
    deadline = 30

    def tool_called(self, event):
        time.sleep(SECONDS)
        return Block("not that file")
"""


@pytest.mark.parametrize("cli", ["codex", "qwen", *(pytest.param(cli, marks=BULK) for cli in ("gemini", "copilot"))])
def test_hooks_go_through_the_launcher_even_when_a_plugin_takes_long(cli, model, sandbox):
    """The slower ways are taken away, and the guard is slow enough for the host to give out a ticket."""
    slower = "hook.[pb]*" if cli == "qwen" else "hook.p*"
    if cli != "qwen" and sys.platform != "linux":
        pytest.skip("The client in bash is for Linux.")
    cli = sandbox.prepare(cli)
    sandbox.env["PLUGLOOM_DEADLINE"] = "0.5"
    sandbox.write(sandbox.plugloom_home / "plugins/slow.py", SLOW_GUARD.replace("SECONDS", "3"))

    def touch(_):
        (folder,) = sandbox.plugloom_home.glob("run/agents/*")
        for client in folder.glob(slower):
            client.unlink()
        return shell("touch x")

    model.on("GO", touch)
    sandbox.run(["plugloom", "run", "--with", "slow", *cli.headless("GO", *cli.unasked)], check=True)
    assert "not that file" in model.turns[-1].results[0]
    assert not (sandbox.project / "x").exists()


@pytest.mark.bulk
@pytest.mark.parametrize(
    ("given_in", "state"), [("own/qwen", "live"), ("home/.qwen/.env", "live"), ("own/settings.sh", "not connected")]
)
def test_qwens_guards_hold_behind_a_proxy_or_say_that_they_cannot(given_in, state, model, sandbox, terminal):
    """The proxy is one that refuses every connection. The model's own address is spared."""
    talk = Conversation(DRIVERS["qwen"], sandbox)
    sandbox.write(sandbox.plugloom_home / "plugins/slow.py", SLOW_GUARD.replace("SECONDS", "0"))
    model.on("GO", shell("expr 1 + 1"), "It is over.")
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        files = {"own/qwen": "#!/bin/sh\n", "own/settings.sh": "", "home/.qwen/.env": ""}
        files[given_in] += f"export HTTP_PROXY=http://127.0.0.1:{proxy.getsockname()[1]}\n"
        files[given_in] += f"export NO_PROXY={model.url.removeprefix('http://')}\n"
        real = shutil.which("qwen", path=sandbox.env["PATH"])
        files["own/qwen"] += f'. {sandbox.root}/own/settings.sh\nexec {real} "$@"\n'
        for name, text in files.items():
            sandbox.write(sandbox.root / name, text, executable=True)
        sandbox.env["PATH"] = f"{sandbox.root}/own:{sandbox.env['PATH']}"
        screen = terminal(["plugloom", "run", "--with", "slow", "qwen"])
        screen.wait(talk.cli.ready)
        screen.submit("GO")
        screen.wait("It is over.")
        (agent,) = agents(sandbox)
        assert ("not that file" in model.turns[-1].results[0]) == (state == "live")
        until(lambda: state == "live" or "HTTP_PROXY" in arrows(sandbox, agent)["slow"]["reason"])
        assert arrows(sandbox, agent)["slow"]["state"] == state


@every("gemini", "qwen")
def test_as_a_user_who_is_not_root(cli, model, sandbox):
    """Gemini CLI takes system settings only from root's files. Qwen Code, which descends from it, could follow."""
    cli = set_up(DRIVERS[cli], sandbox)
    as_user = [shutil.which("unshare"), "--user", "--map-user=1000", "--map-group=1000"] * (os.getuid() == 0)
    model.on("WHO", shell("id -u; ls -dn ."))

    sandbox.run([*as_user, "plugloom", "run", "--with", "caveman", *cli.headless("WHO", *cli.unasked)], check=True)

    assert model.turns[-1].results[0].count(str(os.getuid() or 1000)) >= 2
    assert texts.LEVELS["full"] in model.turns[0].new_text
    assert lines_of(sandbox.root / "own-hook.log") == ["ran"]


def test_a_hook_on_shell_commands_makes_the_token_saver_unsupported_until_it_goes(model, sandbox):
    talk = Conversation(DRIVERS["codex"], sandbox).start(options=["--with", "tokensaver"])
    guard = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]}}
    file = sandbox.write(sandbox.home / ".codex/hooks.json", guard)
    talk.run("git status")
    (agent,) = agents(sandbox)
    assert arrows(sandbox, agent)["tokensaver"]["state"] == "unsupported"
    assert "git status" not in lines_of(sandbox.root / "rtk.log")
    file.unlink()
    talk.run("git status")
    assert "git status" in lines_of(sandbox.root / "rtk.log")
