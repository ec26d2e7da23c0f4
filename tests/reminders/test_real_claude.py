"""Reminders in the real Claude Code, judged by what the model received."""

import json

import pytest

from plugloom.testing.model import Reply, Usage, call, edit, read, shell, subagent, write
from tests.reminders.helpers import hookify, rule, text_of
from tests.rig import until
from tests.rig.board import wait_started

TARGETS = ["system", "session", "conversation", "suffix_system"]
ALLOWED = {"permissions": {"allow": ["Bash", "Edit", "Write"]}}


class Conversation:
    def __init__(self, model, sandbox, terminal, *flags):
        self.model, self.sandbox, self.turns = model, sandbox, 0
        cli = sandbox.prepare("claude", ALLOWED)
        sandbox.env["PLUGLOOM_DEADLINE"] = "2"
        self.screen = terminal(["plugloom", "run", *flags, "claude"], cwd="src")
        self.screen.wait(cli.ready)
        wait_started(sandbox)

    def turn(self, *steps, prompt="next"):
        """The main agent's requests in one turn that plays these steps."""
        self.turns += 1
        before, answer = len(self.model.turns), f"Answer {self.turns} is here."
        self.model.on(f"TURN{self.turns}", *steps, answer)
        self.screen.submit(f"{prompt} TURN{self.turns}")
        self.screen.wait(answer)
        until(lambda: self.agent()["status"] == "idle", explain=self.agent)
        return [request for request in self.model.turns[before:] if request.kind == "main"]

    def agent(self):
        (agent,) = json.loads(self.sandbox.plugloom("ls", "--json"))
        return agent

    def arrow(self):
        return next(arrow for arrow in self.agent()["arrows"] if arrow["card"] == "reminders")


def in_order(text, marks):
    return [mark for mark in sorted(marks, key=text.find) if mark in text] == marks


def test_reminders_after_tools(model, sandbox, terminal):
    """field fault: wrong-channel"""
    sandbox.write(sandbox.plugloom_home / "reminders.json", text_of(rule("Bash(echo all)", "<default>", "session")))
    sandbox.write(".plugloom/reminders.json", text_of(rule("Bash(echo all)", "<project>", "session")))
    fields = {"fields": [{"path": "state", "op": "exact", "value": "down"}]}
    rules = [
        *(rule("Bash(echo all)", f"<{target}>", target) for target in reversed(TARGETS)),
        rule("Edit(file_path ~ '*.toml')", "MARK-1", "conversation", output={"status": "success"}),
        rule("Bash", "<failed>", "conversation", output={"status": "error", "content": fields}),
        rule("Bash", "<pending>", "conversation", output={"status": "pending"}),
        rule("Bash(echo tick)", "<tick>", "conversation", cooldown=3),
        rule("Bash(echo once)", "<once>", "conversation", cooldown=1000),
    ]
    own, manifest = sandbox.write("src/rules.json", text_of(*rules)), sandbox.write("src/a.toml", "one")
    talk = Conversation(model, sandbox, terminal)
    sandbox.plugloom("on", "reminders", "file=rules.json", cwd="src")

    first, told, *_, edited, failed = talk.turn(
        shell("echo all"), read(manifest), edit(manifest, "one", "two"), shell("""echo '{"state": "down"}'; false""")
    )
    marks = ["<system>", "<default>", "<project>", "<session>", "<conversation>", "<suffix_system>"]
    assert in_order(told.new_text, marks)
    assert (told.system, told.parts[: len(first.parts)]) == (first.system, first.parts)
    assert ("MARK-1" in edited.new_text, "<failed>" in failed.new_text) == (True, True)

    ticks = talk.turn([shell("echo tick"), shell("echo tick")], *[shell("echo tick")] * 3, shell("echo once"))
    assert [request.new_text.count("<tick>") for request in ticks] == [0, 1, 0, 0, 1, 0]
    assert "<once>" in ticks[-1].new_text
    model.on("SUBTASK", shell("echo once"), "Subtask done.")
    assert "<once>" not in talk.turn(shell("echo once"), subagent("do the SUBTASK"))[1].new_text
    model.wait_for(lambda request: request.kind == "subagent" and "<once>" in request.new_text)
    model.wait_for(lambda request: request.kind == "main" and "<task-notification>" in request.new_text)
    until(lambda: talk.agent()["status"] == "idle", explain=talk.agent)
    talk.screen.submit("/clear")
    talk.screen.wait_gone("Answer 3")
    assert "<once>" in talk.turn(shell("echo once"))[-1].new_text

    own.write_text(text_of(*rules, rule("Bash(echo new)", "<new>", "conversation")))
    assert "<new>" in talk.turn(shell("echo new"))[-1].new_text
    own.write_text('{"rules": [')
    assert "<new>" in talk.turn(shell("echo new"))[-1].new_text
    assert (talk.arrow()["state"], "last good rules" in talk.arrow()["reason"]) == ("partly", True)
    own.write_text(text_of(*rules))
    until(lambda: talk.arrow()["state"] == "live")

    sandbox.plugloom("on", "reminders", "system_prompt=true", cwd="src")
    told = talk.turn(shell("echo all"))[-1]
    assert ("<session>" in told.new_text, "<system>" in told.new_text) == (True, False)
    system = talk.turn()[0].system
    assert in_order(system, ["<system>", "# Session-specific guidance", "<suffix_system>"])
    assert system.endswith("<suffix_system>")

    assert "<pending>" in talk.turn(call("Bash", command="tail -f /dev/null", run_in_background=True))[-1].new_text
    sandbox.plugloom("off", "reminders", cwd="src")
    after = talk.turn(shell("echo all"))[-1]
    assert not any(mark in after.new_text or mark in after.system for mark in marks)


def test_rules_at_every_moment(model, sandbox, terminal):
    untested = {"happened": {"tool": "Write(*.py)"}, "not_since": {"runs": "pytest"}}
    rules = [
        {"when": "start", "message": "<start>"},
        {"when": "prompt", "prompt": {"contains": "deploy"}, "message": "<prompt>"},
        {"name": "no-touch", "when": "before_tool", "action": "block", "runs": "touch", "message": "<blocked>"},
        {"when": "before_tool", "writes": "*TODO*", "message": "<warned>"},
        {"when": "turn_end", "action": "block", "max_times": 2, "history": untested, "message": "<back>"},
        {"when": "turn_end", "answer": "Answer 1*", "message": "<afterwards>"},
    ]
    sandbox.write("src/keep", "")
    sandbox.write(".plugloom/reminders.json", text_of(*rules))
    talk = Conversation(model, sandbox, terminal, "--with", "reminders")

    first, spared, blocked = talk.turn(shell("echo touch"), shell("cd . && bash -c 'touch made'"), prompt="Deploy")
    assert in_order(first.text, ["<start>", "<prompt>"])
    assert ("<blocked>" in spared.text, "<blocked>" in blocked.results[-1]) == (False, True)
    assert not (sandbox.project / "src/made").exists()
    why = sandbox.plugloom("why", cwd="src")
    assert "no-touch: blocked it" in why
    assert "the text being written is missing" in why

    sandbox.write(".claude/hookify.sudo.local.md", hookify("event: bash\npattern: ECHO(?! safe)", "<hookify>"))
    first, safe, risky = talk.turn(shell("echo safe"), shell("echo risky"))
    assert ("<afterwards>" in first.new_text, first.text.count("<start>")) == (True, 1)
    assert ("<hookify>" in safe.text, "<hookify>" in risky.new_text, "risky" in risky.results[-1]) == (
        False,
        True,
        True,
    )

    requests = talk.turn(write(sandbox.project / "src/a.py", "# TODO"))
    assert "<warned>" in requests[1].new_text
    assert ["<back>" in request.new_text for request in requests] == [False, False, True, True]


def test_an_agent_cannot_lift_a_block_and_the_person_can(model, sandbox, terminal):
    guard = {"name": "no-touch", "when": "before_tool", "action": "block", "runs": "touch", "message": "<blocked>"}
    file = sandbox.write(".plugloom/reminders.json", text_of(guard))
    sandbox.write("src/keep", "")
    talk = Conversation(model, sandbox, terminal, "--with", "reminders")

    emptying = shell("""echo '{"rules":[]}' > ../.plugloom/reminders.json""")
    *_, refused, blocked = talk.turn(emptying, shell("plugloom reminders accept"), shell("touch made"))
    assert (file.read_text().strip(), "Ask the person" in refused.results[-1]) == ('{"rules":[]}', True)
    assert "<blocked>" in blocked.results[-1]

    sandbox.plugloom("stop")
    until(lambda: "no-touch" in talk.arrow()["reason"], explain=talk.arrow)
    assert "<blocked>" in talk.turn(shell("touch made"))[-1].results[-1]
    assert "no-touch" in sandbox.plugloom("reminders", "accept")
    talk.turn(shell("touch made"))
    assert (sandbox.project / "src/made").exists()

    file.write_text(text_of(guard))
    assert "<blocked>" in talk.turn(shell("touch again"))[-1].results[-1]
    file.write_text(text_of())
    talk.turn(shell("touch again"))
    assert (sandbox.project / "src/again").exists()


@pytest.mark.bulk
def test_start_rules_reach_every_context_and_packs_meet_monitor(model, sandbox, terminal):
    """field fault: start-rule-subagent, compaction-mid-turn, block-monitor-tool"""
    sandbox.write(".plugloom/reminders.json", text_of({"when": "start", "message": "<start>"}))
    work = sandbox.write("src/work.txt", "not committed")
    sandbox.run(["git", "add", "src"], check=True)
    talk = Conversation(model, sandbox, terminal)
    sandbox.plugloom("on", "reminders", "packs=git", cwd="src")

    model.on("TIDY", call("Monitor", command="git reset --hard", description="tidy", timeout_ms=5000))
    talk.screen.submit("TIDY up")
    until(lambda: "src/work.txt" in sandbox.plugloom("inbox"))  # Claude's dialog for a monitor shows no reason
    talk.screen.answer("Do you want to proceed?", "Escape")
    until(lambda: talk.agent()["status"] == "idle", explain=talk.agent)
    assert work.exists()

    model.on("SUBTASK", "Subtask done.")
    talk.turn(subagent("do the SUBTASK"))
    assert "<start>" in model.wait_for(lambda request: request.kind == "subagent").text
    model.wait_for(lambda request: request.kind == "main" and "<task-notification>" in request.new_text)
    until(lambda: talk.agent()["status"] == "idle", explain=talk.agent)

    model.on("FULL", Reply(calls=[shell("echo full")], usage=Usage(990_000, 20)))
    talk.screen.submit("get FULL")
    after = model.wait_for(lambda request: request.kind == "main" and "TURN1" not in request.text)
    assert "<start>" in after.text


@pytest.mark.bulk
def test_the_first_command_waits_for_ten_thousand_rules(model, sandbox):
    cli = sandbox.prepare("claude", ALLOWED)
    guard = {"when": "before_tool", "action": "block", "message": "<blocked>"}
    rules = [guard | {"runs": f"tool{number} go"} for number in range(9_999)]
    sandbox.write(".plugloom/reminders.json", text_of(*rules, guard | {"runs": "touch"}))
    model.on("GO", shell("touch made"), shell("touch made"))

    sandbox.plugloom("run", "--with", "reminders", *cli.headless("GO"))

    assert "<blocked>" in model.turns[-1].results[-1]
    assert not (sandbox.project / "made").exists()


def test_hookify_itself_keeps_its_rules(model, sandbox):
    """field fault: wrong-channel"""
    cli = sandbox.prepare("claude")
    hooks = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    sandbox.write("hookify/.claude-plugin/plugin.json", {"name": "hookify"})
    sandbox.write("hookify/hooks/hooks.json", hooks)
    sandbox.write(".claude/hookify.a.local.md", hookify("event: bash\npattern: .", "MARK-1"))
    model.on("GO", shell("touch made"))

    for args, told in [([], True), (["--plugin-dir", "hookify"], False)]:
        sandbox.plugloom("run", "--with", "reminders", *cli.headless("GO", *args))
        assert ("MARK-1" in model.turns[-1].text) == told
        assert not (sandbox.project / "made").exists()  # a warning grants no permission
