"""The real Claude Code in a terminal, with plugloom's mod."""

import json
import os
import re
import signal

import pytest

from plugloom.testing.model import Held, error, shell, subagent, write
from tests.rig import until
from tests.rig.board import RULE, agents, arrows, host_pid, journal, wait_started, wait_state, wait_status


@pytest.fixture
def claude(sandbox):
    return sandbox.prepare("claude", {"permissions": {"allow": ["Bash(echo:*)"]}})


@pytest.fixture
def start(sandbox, terminal, claude):
    sandbox.write("rules.json", {"rules": [RULE]})

    def start(*args, size=(100, 40)):
        screen = terminal(["plugloom", "claude", *args], size=size)
        screen.wait(claude.ready)
        wait_started(sandbox)
        return screen

    return start


@pytest.fixture
def turn(model):
    """Have the agent run `echo`, and return what the model was sent after it."""
    count = iter(range(1000))

    def turn(screen, calls=1):
        word = f"TURN{next(count)}"
        model.on(word, *[shell(f"echo {word}-{n}") for n in range(calls)], f"{word} is over")
        screen.submit(word)
        screen.wait(f"{word} is over")
        return model.turns[-1].new_text

    return turn


def test_the_main_job(model, sandbox, start, turn):
    settings = (sandbox.home / ".claude/settings.json").read_bytes()
    screen = start(size=(80, 40))
    assert "MARK-1" not in turn(screen)

    assert "live" in sandbox.plugloom("on", "reminders", "project-main", "file=rules.json")
    assert "MARK-1" in turn(screen)

    sandbox.plugloom("off", "reminders")
    assert "MARK-1" not in turn(screen)
    assert model.turns[-1].text.count("MARK-1") == 1 and "TURN0" in model.turns[-1].text

    held = Held("all found")
    model.on("DELEGATE", subagent("LOOK", "scan src"), "it is under way")
    model.on("LOOK", shell("echo looking"), held)
    screen.submit("DELEGATE")
    screen.wait(re.compile(r"● scan src [2-9]s · 1 tool · running echo looking"))
    held.release()
    screen.wait("✓ scan src")

    (told,) = [entry for entry in journal(sandbox) if entry["kind"] == "tell"]
    assert (told["card"], told["tokens"], told["data"]["on"]) == ("reminders", 2, "Bash echo TURN1-0") and told[
        "ms"
    ] > 0
    assert (sandbox.home / ".claude/settings.json").read_bytes() == settings
    assert not (sandbox.project / ".claude").exists()

    screen.submit("/exit")
    assert screen.wait_exit() == 0
    assert agents(sandbox)["project-main"]["status"] == "ended"
    assert not list((sandbox.plugloom_home / "run/agents").iterdir())


def test_status_is_true_after_esc_a_refused_dialog_and_an_api_error(model, sandbox, start):
    screen = start()
    model.on("SLOW", held := Held())
    screen.submit("SLOW")
    held.wait()
    wait_status(sandbox, "working")
    screen.press("Escape")
    wait_status(sandbox, "idle")

    model.on("TOUCH", shell("touch x"))
    screen.press("C-u")
    screen.submit("TOUCH")
    screen.wait("Do you want to proceed?")
    wait_status(sandbox, "waiting")
    screen.answer("Do you want to proceed?", "Escape")
    wait_status(sandbox, "idle")

    model.on("BREAK", error("no such luck"))
    screen.submit("BREAK")
    screen.wait("no such luck")
    wait_status(sandbox, "idle")
    until(lambda: len(journal(sandbox, "--limit", "50")) and journal(sandbox)[-1]["kind"] == "turn_ended")
    assert [e["reason"] for e in journal(sandbox) if e["kind"] == "turn_ended"] == [
        "interrupted",
        "interrupted",
        "error",
    ]


def test_loom_switches_arrows_but_never_dangerous_mode_on(model, sandbox, start, turn):
    screen = start()
    screen.submit("/loom on reminders file=rules.json")
    screen.wait("reminders: live")
    assert "MARK-1" in turn(screen)
    screen.submit("/loom on dangerous")
    screen.wait("Only you can switch dangerous on")
    screen.submit("/loom off reminders")
    screen.wait("reminders: off")
    screen.submit("/loom ls")
    screen.wait("radar: live")
    assert list(arrows(sandbox)) == ["radar", "checkpoints"]
    assert "MARK-1" not in turn(screen)
    assert "radar: live" not in model.turns[-1].text


def test_it_is_one_agent_through_clear_compaction_reload_restart_and_resume(model, sandbox, start, turn):
    screen = start()
    sandbox.plugloom("on", "reminders", "file=rules.json")
    first = agents(sandbox)["project-main"]
    turn(screen)

    screen.submit("/clear")
    until(lambda: agents(sandbox)["project-main"]["session"] != first["session"])
    assert "MARK-1" in turn(screen)

    model.side_default = "<summary>A summary.</summary>"
    screen.submit("/compact")
    until(lambda: any(entry["kind"] == "compacted" for entry in journal(sandbox)))
    wait_status(sandbox, "idle")
    assert "MARK-1" in turn(screen)

    (bridge,) = sandbox.plugloom_home.glob("run/agents/*/mod/hooks/register.js")
    bridge.write_text(bridge.read_text().replace("greet($)]);", 'greet($)]); $.ui.toast("LOADED AGAIN");'))
    screen.wait("LOADED AGAIN")
    assert "MARK-1" in turn(screen)

    sandbox.plugloom("restart")
    wait_state(sandbox, "reminders", "live")
    assert "MARK-1" in turn(screen) and "TURN3" in model.turns[-1].text

    session = agents(sandbox)["project-main"]["session"]
    screen.submit("/exit")
    screen.wait_exit()
    assert "MARK-1" in turn(start("--resume", session))
    assert [agent["id"] for agent in agents(sandbox).values()] == [first["id"]]


def test_the_move_to_the_background_keeps_the_agent_and_a_new_conversation_gets_its_own(model, sandbox, start, turn):
    screen = start()
    sandbox.plugloom("on", "reminders", "file=rules.json")
    turn(screen)
    session = agents(sandbox)["project-main"]["session"]

    until(lambda: screen.press("Left") or "describe a task" in screen.screen() or None, explain=screen.screen)
    until(lambda: agents(sandbox)["project-main"]["session"] != session)
    model.on("OTHER", shell("echo other"), "the other is over")
    screen.submit("OTHER")
    assert "MARK-1" not in model.wait_for(lambda request: request.results == ["other"]).text
    assert list(arrows(sandbox, "project-main-2")) == ["radar", "checkpoints"]
    wait_status(sandbox, "idle", "project-main-2")
    assert "tool_finished" in [entry["kind"] for entry in journal(sandbox, "project-main-2")]

    os.kill(killed := host_pid(sandbox), signal.SIGKILL)
    until(lambda: host_pid(sandbox) not in (killed, 0))
    wait_state(sandbox, "radar", "live", "project-main-2")
    wait_state(sandbox, "reminders", "live")

    screen.press("Escape")
    screen.wait_gone("Your session moved")
    screen.wait("TURN0 is over")
    assert "MARK-1" in turn(screen)
    assert len([entry for entry in journal(sandbox, "project-main") if entry["kind"] == "prompted"]) == 2


@pytest.mark.bulk
def test_a_conversation_in_the_background_outlives_its_launcher_and_a_stopped_host(sandbox, start, turn):
    screen = start()
    turn(screen)
    session = agents(sandbox)["project-main"]["session"]
    until(lambda: screen.press("Left") or "describe a task" in screen.screen() or None, explain=screen.screen)
    until(lambda: agents(sandbox)["project-main"]["session"] != session)

    sandbox.plugloom("stop")
    until(lambda: screen.status is not None or screen.press("C-c"), explain=screen.screen)
    wait_state(sandbox, "radar", "live")
    assert "has left its launcher" in sandbox.run(["plugloom", "restart"]).stderr


def test_the_agent_carries_on_without_the_host_and_plugins_come_back(model, sandbox, start, turn):
    """field fault: daemon-down"""
    screen = start()
    sandbox.plugloom("on", "reminders", "file=rules.json")

    os.kill(killed := host_pid(sandbox), signal.SIGKILL)
    until(lambda: host_pid(sandbox) not in (killed, 0))  # the launcher starts another
    wait_state(sandbox, "reminders", "live")
    assert "MARK-1" in turn(screen)

    sandbox.plugloom("stop")
    model.on("AWAY", *[shell(f"echo away-{n}") for n in range(3)], "AWAY is over")
    screen.submit("AWAY")
    toasts = []
    screen.wait(lambda shown: toasts.append(shown.count("not answering")) or (any(toasts) and "AWAY is over" in shown))
    assert max(toasts) == 1 and "MARK-1" not in model.turns[-1].new_text
    assert not (sandbox.plugloom_home / "run/host.sock").exists()
    wait_state(sandbox, "reminders", "live")
    assert "MARK-1" in turn(screen)

    os.kill(host_pid(sandbox), signal.SIGSTOP)
    try:
        assert "MARK-1" not in turn(screen, calls=3)
    finally:
        os.kill(host_pid(sandbox), signal.SIGCONT)
    screen.wait("Plugins are back")
    wait_state(sandbox, "reminders", "live")
    assert "MARK-1" in turn(screen)
    assert "error" not in screen.screen(history=True).lower()


def test_the_band_comes_after_another_mods_row(sandbox, start):
    sandbox.write("other/.claude-plugin/plugin.json", {"name": "other"})
    sandbox.write("other/hooks/hooks.json", {"modules": ["./register.js"]})
    row = 'on("ui.render", { component: "AbovePrompt" }, ($, e) => h($.ui.resolve(e).Text, {}, "THEIR ROW"))'
    sandbox.write("other/hooks/register.js", f"export function register(on) {{ {row} }}")
    screen = start("--plugin-dir", "other")
    sandbox.plugloom("on", "dangerous")
    screen.wait(re.compile(r"THEIR ROW.*\n.*dangerous mode"))


def test_an_arrow_says_why_the_mod_cannot_load(sandbox, terminal, claude):
    terminal(["plugloom", "run", "--name", "bare", "claude", "--bare"])
    assert "--bare" in wait_state(sandbox, "radar", "not connected", "bare")["reason"]

    (stranger := sandbox.root / "stranger").mkdir()
    screen = terminal(["plugloom", "claude"], cwd=stranger)
    screen.wait("trust")
    assert "trusted" in wait_state(sandbox, "radar", "not connected", "stranger")["reason"]


def test_system_prompt_text_leads_where_claude_composes_it_afresh(model, sandbox, start, turn):
    sandbox.write("system.json", {"rules": [RULE | {"message": {"target": "system", "content": "MARK-FRONT"}}]})
    screen = start("--system-prompt-snapshot", "off")
    sandbox.plugloom("on", "reminders", "file=system.json", "system_prompt=true")
    turn(screen)
    turn(screen)
    assert model.turns[-1].body["system"][2]["text"].startswith("MARK-FRONT")


def test_headless_with_pipes_a_proxy_and_the_persons_own_flags(model, sandbox, claude):
    folder = sandbox.root / "a folder with spaces"
    sandbox.write(folder / "rules.json", {"rules": [RULE]})
    sandbox.write(folder / "own/.claude-plugin/plugin.json", {"name": "own"})
    hook = {"PostToolUse": [{"hooks": [{"type": "command", "command": "touch plugin-hook-ran"}]}]}
    sandbox.write(folder / "own/hooks/hooks.json", {"hooks": hook})
    sandbox.plugloom("on", "reminders", "--default", "file=rules.json", cwd=folder)
    model.on("PIPED", shell("echo $FROM_SETTINGS"), "the answer")
    flags = ["--settings", '{"env": {"FROM_SETTINGS": "theirs"}}', "--plugin-dir", "own", "--allowedTools", "Bash"]
    env = {"HTTP_PROXY": "http://127.0.0.1:9", "NO_PROXY": "127.0.0.1", "LANG": "C"}

    ran = sandbox.run(["plugloom", "claude", "-p", *flags], input="PIPED 说明", cwd=folder, env=env)

    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "the answer\n", "")
    assert model.turns[-1].results == ["theirs"] and "MARK-1" in model.turns[-1].new_text
    assert (folder / "plugin-hook-ran").exists()
    for args in (["--version"], ["mcp", "list"], ["--no-such-flag"]):
        ours, bare = sandbox.run(["plugloom", "claude", *args]), sandbox.run(["claude", *args])
        assert (ours.returncode, ours.stdout, ours.stderr) == (bare.returncode, bare.stdout, bare.stderr)


def test_a_headless_run_ends_though_the_host_hangs_in_the_middle(model, sandbox, claude):
    def freeze(_):
        os.kill(host_pid(sandbox), signal.SIGSTOP)
        return shell("echo one")

    sandbox.env["PLUGLOOM_DEADLINE"] = "0.5"
    sandbox.plugloom("on", "reminders", "--default", f"rules={json.dumps([RULE])}")
    model.on("FREEZE", freeze, shell("echo two"), "the answer")
    try:
        ran = sandbox.run(["plugloom", *claude.headless("FREEZE")], timeout=60)
    finally:
        os.kill(host_pid(sandbox), signal.SIGCONT)
    assert (ran.returncode, ran.stdout, model.turns[-1].results) == (0, "the answer\n", ["one", "two"])
    wait_status(sandbox, "ended")
    assert "tell" not in [entry["kind"] for entry in journal(sandbox)]  # the text never reached the model


GUARD = """
from plugloom import Block, Plugin, Rewrite, Capability, Tell

class Guard(Plugin):
    wants = (Capability.REWRITE,)

    def prompted(self, event):
        return Block("Not that prompt.") if "FORBIDDEN" in event.text else Tell("ADDED-BY-A-CARD")

    def tool_called(self, event):
        if "😀SECRET😀" in event.call.written:
            return Block(f"Saw {len(event.call.written)} characters.")
        if event.call.command == "echo outside":
            return Rewrite(command="cat OUTSIDE")
"""


@pytest.mark.bulk
def test_cards_have_their_say_on_a_sent_prompt_and_on_the_middle_of_a_huge_call(model, sandbox, start):
    outside = sandbox.write(sandbox.root / "outside.txt", "TEXT-FROM-OUTSIDE")
    sandbox.write(sandbox.plugloom_home / "plugins/guard.py", GUARD.replace("OUTSIDE", str(outside)))
    sandbox.write(".claude/settings.json", {"permissions": {"blockReadsOutsideWorkingDirectories": True}})
    screen = start()
    sandbox.plugloom("on", "guard")

    wait_state(sandbox, "guard", "live")
    wait_status(sandbox, "idle")
    model.on("SAID", "It was said.")
    sandbox.plugloom("say", "project-main", "this", "-la", "is", "SAID")
    screen.wait("It was said.")
    assert "this -la is SAID" in model.turns[-1].new_text
    assert "ADDED-BY-A-CARD" in model.turns[-1].new_text
    wait_status(sandbox, "idle")
    sandbox.plugloom("say", "project-main", "this is FORBIDDEN")
    screen.wait("Not that prompt.")

    text = "😀" * 400_000 + "SECRET" + "😀" * 400_000
    model.on("HUGE", write(sandbox.project / "huge.txt", text), shell("echo outside"), "That was huge.")
    screen.submit("HUGE")
    screen.wait("Do you want to proceed?")  # the rewrite's allow does not lift the setting's ask
    screen.answer("Do you want to proceed?", "Escape")
    assert f"Saw {len(text)} characters." in model.turns[-1].results[-1]
    assert not any("FORBIDDEN" in request.text or "TEXT-FROM-OUTSIDE" in request.text for request in model.requests)


READER = """
from plugloom import Plugin, Replace, Capability

class Reader(Plugin):
    needs = (Capability.REPLACE,)
    result_words = ("Marzipan",)

    def tool_finished(self, event):
        return Replace("REPLACED")
"""


def test_claude_waits_on_a_read_only_if_it_holds_a_cards_word(model, sandbox, claude):
    """This card answers every result, so the model gets the original just where Claude has not waited."""
    sandbox.write(sandbox.plugloom_home / "plugins/reader.py", READER)
    sandbox.write("sweets.txt", "MARZIPAN")
    commands = ("echo plain", "cat sweets.txt", "true marzipan", "echo plain > file")
    model.on("GO", *map(shell, commands))
    sandbox.plugloom("off", "checkpoints", "--default")
    sandbox.run(["plugloom", "run", "--with", "reader", *claude.headless("GO", *claude.unasked)], check=True)
    assert ["REPLACED" in result for result in model.turns[-1].results] == [False, True, True, True]
