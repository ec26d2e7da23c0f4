"""What links do beyond the conformance suite's one conversation, on the real CLIs."""

import json
import re

import pytest

from plugloom.testing.model import Held, call, shell, subagent
from plugloom.testing.model.replies import Reply, Usage
from tests.conformance.conversation import NAME, Conversation
from tests.conformance.driver import ASKED, drivers
from tests.hooks.test_real import slash
from tests.rig import until
from tests.rig.board import journal

DRIVERS = drivers()
SLOW = """
import asyncio
from plugloom import Block, Plugin

class Checker(Plugin):
    deadline = 60

    async def turn_ended(self, event):
        if self.agent.sent_back:
            return None
        await asyncio.sleep(SECONDS)
        return Block("the-checks-have-failed")
"""
THINKER = """
import asyncio
from plugloom import Block, Plugin

class Thinker(Plugin):
    deadline = 600

    async def tool_called(self, event):
        (self.agent.cwd / "thinking").touch()
        while not (self.agent.cwd / "enough").exists():
            await asyncio.sleep(0.05)
        return Block("too-late")
"""
GREETER = """
from plugloom import Block, Plugin, Tell

class Greeter(Plugin):
    def subagent_started(self, event):
        return Tell("for-the-subagent")

    def compacted(self, event):
        return Tell("after-the-compaction")

    def tool_called(self, event):
        return Block("not-that-file") if "touch made" in (event.call.command or "") else None
"""


def clis(*always, bulk=()):
    return pytest.mark.parametrize("cli", [*always, *(pytest.param(cli, marks=pytest.mark.bulk) for cli in bulk)])


def with_plugin(cli, sandbox, name, source):
    talk = Conversation(DRIVERS[cli], sandbox)
    sandbox.write(sandbox.plugloom_home / f"plugins/{name}.py", source)
    return talk


@clis("claude", "codex", bulk=["claude_hooks", "opencode", "pi", "qwen"])
def test_the_cli_waits_for_a_plugin_that_asks_for_time(cli, sandbox):
    """Longer than a CLI waits for one request, and than the ten seconds that Claude Code gives a mod's hook."""
    sandbox.env["PLUGLOOM_DEADLINE"] = "0.5"
    seconds = "12" if cli == "claude" else "6"
    talk = with_plugin(cli, sandbox, "checker", SLOW.replace("SECONDS", seconds)).start(size=(80, 24))
    talk.on("checker")

    talk.prompt("A first try.", "Mended.")

    if cli not in ("codex", "qwen"):  # these have no status line
        talk.wait(lambda screen: re.search("(?i)waiting for checker", screen))
    talk.wait(lambda screen: "Mended." in screen or "done" in screen)
    assert "the-checks-have-failed" in talk.model.turns[1].new_text
    talk.wait(lambda screen: not re.search("(?i)waiting for checker", screen))
    assert not talk.has_shown("not answering")
    assert [entry["kind"] for entry in journal(sandbox) if entry["card"] == "checker"] == ["on", "block"]


@clis(bulk=["claude", "codex", "qwen"])
def test_an_interrupt_while_a_plugin_thinks_leaves_no_dialog_behind(cli, sandbox):
    talk = with_plugin(cli, sandbox, "thinker", THINKER).start(options=["--with", "thinker"], size=(80, 24))
    talk.prompt(talk.driver.shell(f"{ASKED} ."))
    until((sandbox.project / "thinking").exists)

    talk.terminal.press(*talk.driver.interrupt)
    talk.wait_status("idle")
    sandbox.write("enough", "")

    until(lambda: [entry for entry in journal(sandbox) if entry["card"] == "thinker" and entry["kind"] != "on"])
    assert "permission_asked" not in [entry["kind"] for entry in journal(sandbox)]
    assert talk.agent["status"] == "idle"


@pytest.mark.bulk
def test_a_guard_holds_in_qwen_beside_a_plugin_that_outlasts_its_minute(sandbox):
    talk = with_plugin("qwen", sandbox, "thinker", THINKER)
    sandbox.write(sandbox.plugloom_home / "plugins/greeter.py", GREETER)
    talk.start(options=["--with", "thinker", "--with", "greeter"])
    until(lambda: "waits only 55 s" in talk.arrow("thinker")["reason"])

    talk.prompt(talk.driver.shell("touch made"), "It is over.")

    talk.wait(lambda screen: "It is over." in screen or talk.driver.dialog in screen, timeout=120)
    assert "not-that-file" in talk.model.turns[-1].new_text


@clis("claude", bulk=["claude_hooks", "codex", "opencode"])
def test_text_reaches_a_subagents_first_request(cli, model, sandbox):
    talk = with_plugin(cli, sandbox, "greeter", GREETER).start()
    talk.on("greeter")
    talk.on("probe")
    model.on("SUBTASK", "The subtask is done.")

    talk.prompt(subagent("do the SUBTASK", "the small task"), "Delegated.")

    first = model.wait_for(
        lambda request: request.kind == "subagent" or request.texts("user")[-1:] == ["do the SUBTASK"]
    )
    assert "for-the-subagent" in first.text
    if cli != "claude_hooks":  # where it may come after the start, as tests/claude/test_hooks.py shows
        assert talk.seen("SubagentStarted")[0]["description"] in ("the small task", "do the SUBTASK")


@clis("claude", bulk=["claude_hooks", "codex"])
def test_text_reaches_the_first_request_after_a_compaction_in_mid_turn(cli, model, sandbox):
    talk = with_plugin(cli, sandbox, "greeter", GREETER).start()
    talk.on("greeter")
    talk.on("probe")
    talk.turn()
    model.default = "The summary, or the end."
    model.on_side("", model.default)
    full_once = iter([Reply(calls=[shell("expr 1 + 1")], usage=Usage(990_000, 20))])

    talk.prompt(lambda _: next(full_once, model.default))

    talk.wait(lambda _: talk.seen("Compacted") and len(talk.seen("TurnEnded")) == 2, timeout=25)
    after = [request for request in model.turns if "The summary, or the end." in request.text]
    assert after, talk.look()
    assert "after-the-compaction" in after[0].text
    assert len(talk.seen("Compacted")) == 1


@clis("claude", bulk=["claude_hooks"])
def test_a_rule_on_commands_meets_claudes_monitor(cli, model, sandbox):
    talk = with_plugin(cli, sandbox, "greeter", GREETER)
    model.on("GO", call("Monitor", command="touch made", description="watch", timeout_ms=5000))

    sandbox.plugloom("run", "--with", "greeter", *talk.cli.headless("GO", *talk.cli.unasked))

    assert "not-that-file" in model.turns[-1].results[0]
    assert not (sandbox.project / "made").exists()


def test_what_codex_types_into_a_shell_is_named_as_unchecked(model, sandbox):
    """field fault: block-typed-input"""
    talk = with_plugin("codex", sandbox, "greeter", GREETER)

    def type_it(request):
        session = int(re.search(r"session ID (\d+)", request.results[-1])[1])
        return call("write_stdin", session_id=session, chars="touch made\n")

    model.on("GO", call("exec_command", cmd="sh", tty=True, yield_time_ms=300), type_it, shell("expr 1 + 1"))

    sandbox.plugloom("run", "--with", "greeter", *talk.cli.headless("GO"))

    (unchecked,) = [entry for entry in journal(sandbox) if entry["kind"] == "unchecked"]
    assert unchecked["reason"].endswith("touch made")
    assert [entry["kind"] for entry in journal(sandbox) if entry["card"] == "greeter"] == ["on", "refused"]


@clis("codex", bulk=["claude_hooks", "qwen", "gemini", "copilot", "pi"])
def test_an_agent_that_compacts_is_working(cli, model, sandbox):
    """field fault: status-compacting"""
    talk = Conversation(DRIVERS[cli], sandbox)
    if cli == "pi":
        sandbox.prepare("pi", {"compaction": {"keepRecentTokens": 1}})
    talk.start()
    talk.turn()
    talk.turn()
    model.default = held = Held("A summary.")
    model.on_side("", held)
    requests = len(model.requests)

    slash(talk, "/compress" if cli == "qwen" else "/compact", lambda _: len(model.requests) > requests)

    talk.wait_status("working")
    held.release()
    talk.wait_status("idle")


@clis("claude", "codex", bulk=["copilot", "droid"])
def test_an_agent_that_asks_to_trust_its_folder_is_waiting(cli, sandbox):
    talk = Conversation(DRIVERS[cli], sandbox)
    for name in (".claude.json", ".codex/config.toml", ".copilot/config.json", ".factory/settings.json"):
        if (file := sandbox.home / name).exists():
            file.write_text(file.read_text().replace(str(sandbox.project), "/elsewhere"))
    talk.terminal = sandbox.terminal(["plugloom", "run", "--name", NAME, cli])

    talk.wait(lambda screen: "rust" in screen and (cli != "claude" or "❯ No" in screen))
    talk.wait_status("waiting")
    keys = ["Enter"]
    if cli == "claude":  # its dialog takes no keys in its first moments, and one Down too many would be No again
        talk.wait(lambda screen: "❯ Yes" in screen or talk.terminal.press("End"))
        keys = ["End", "Enter"]
    talk.terminal.answer("Trust this" if cli == "droid" else "rust", *keys)
    talk.wait_status("idle")


@clis(bulk=["gemini", "qwen", "pi"])
def test_other_clis_that_ask_for_trust_are_waiting(cli, sandbox):
    talk = Conversation(DRIVERS[cli], sandbox)
    (sandbox.home / ".gemini/trustedFolders.json").unlink(missing_ok=True)
    sandbox.write(".pi/settings.json", {})
    if cli == "qwen":
        sandbox.prepare("qwen", {"security": {"folderTrust": {"enabled": True}}})
    talk.terminal = sandbox.terminal(["plugloom", "run", "--name", NAME, cli])

    talk.wait(lambda screen: "Trust parent folder" in screen)
    if cli == "gemini":
        talk.wait(lambda _: talk.agent["session"])
    talk.wait_status("waiting")
    talk.terminal.press("Enter")
    talk.wait(lambda _: talk.agent["status"] != "waiting")


@clis("claude", bulk=["claude_hooks"])
def test_the_folder_follows_claude_into_its_worktree(cli, sandbox):
    talk = Conversation(DRIVERS[cli], sandbox).start("--worktree", "side")

    talk.run("expr 1 + 1")

    (agent,) = json.loads(sandbox.plugloom("ls", "--json"))
    assert agent["cwd"] == str(sandbox.project / ".claude/worktrees/side")
