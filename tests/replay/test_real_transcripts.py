"""Replay over transcripts that the real CLIs have just written."""

import json

from plugloom.plugins.reminders import Reminders
from plugloom.testing.model import Held, call, edit, read, shell, subagent
from tests.reminders.helpers import rule, text_of

PATCH = """apply_patch <<'E'
*** Begin Patch
*** Add File: a.txt
+x
*** Update File: README.md
@@
-hello
+TODO
*** End Patch
E"""
UNTESTED = {"happened": {"tool": "Edit"}, "not_since": {"runs": "pytest"}}
RULES = text_of(
    rule("Bash(touch *)", name="touch"),
    rule("Bash", name="failed", output={"status": "error", "content": "*No such file*"}),
    rule("Bash", name="background", output={"status": "pending"}),
    rule("Bash", name="cooling", cooldown=100),
    rule("Bash(expr *)", name="sum", output={"content": "1234*"}),
    rule("Edit(*/README.md)", name="todo", writes="*TODO*", when="before_tool", action="block"),
    rule("WebFetch", name="never"),
    {"name": "prompt", "when": "prompt", "prompt": "*", "message": "m"},
    {"name": "untested", "when": "turn_end", "answer": "Finished.", "history": UNTESTED, "message": "m"},
)


def counts(report):
    return {row["name"]: row["count"] for row in report["rules"]}


def replay(sandbox, *args):
    return json.loads(sandbox.plugloom("replay", sandbox.write("rules.json", RULES), "--json", *args))


def test_claude_code(model, sandbox, monkeypatch):
    cli, readme = sandbox.prepare("claude"), sandbox.project / "README.md"

    def after_the_subagent(request):
        model.wait_for(lambda request: "1234" in "".join(request.results))
        return "Finished."

    both = [shell("ls nope"), call("Bash", command="true", run_in_background=True)]
    changes = read(readme), edit(readme, "hello", "TODO")
    model.on("WORK", shell("touch made"), both, *changes, subagent("do the SUBTASK"), after_the_subagent)
    model.on("SUBTASK", shell("expr 1200 + 34"), "Added.")
    sandbox.run(cli.headless("do the WORK", *cli.unasked), check=True)
    (sandbox.project / "made").unlink()
    requests = len(model.requests)

    report = replay(sandbox)

    once = dict.fromkeys(["touch", "failed", "background", "sum", "todo", "prompt", "untested"], 1)
    assert counts(report) == {**once, "cooling": 2, "never": 0}  # the subagent has a cooldown of its own
    assert (report["clis"], report["calls"], report["damaged"], report["problems"]) == ({"claude": 1}, 7, 0, {})
    assert (len(model.requests), (sandbox.project / "made").exists()) == (requests, False)

    sandbox.run(cli.headless("go on", "--continue", "--fork-session"), check=True)
    for name in ("HOME", "PLUGLOOM_HOME"):
        monkeypatch.setenv(name, sandbox.env[name])
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    last_week = Reminders.would_fire(RULES, folder=str(sandbox.project))
    assert last_week["transcripts"] == 2
    assert counts(last_week) == counts(report) | {"prompt": 2}  # what the fork copied is not counted again


def test_codex(model, sandbox):
    cli = sandbox.prepare("codex")
    model.on("WORK", shell("touch made"), [shell("ls nope"), shell("expr 1200 + 34")], shell(PATCH), "Finished.")
    sandbox.run(cli.headless("do the WORK", *cli.unasked), check=True)

    report = replay(sandbox)

    once = dict.fromkeys(["touch", "failed", "cooling", "sum", "todo", "prompt", "untested"], 1)
    assert counts(report) == {**once, "background": 0, "never": 0}
    assert (report["clis"], report["calls"], report["damaged"]) == ({"codex": 1}, 4, 0)

    (transcript,) = sandbox.home.glob(".codex/sessions/**/*.jsonl")
    records = [line for line in transcript.read_text().splitlines() if '"item_completed"' not in line]
    without_items = counts(replay(sandbox, "--from", sandbox.write("older.jsonl", "\n".join(records))))
    assert [without_items[name] for name in ("touch", "failed", "sum")] == [1, 1, 1]


def test_a_prompt_typed_during_a_turn_and_a_slash_command(model, sandbox, terminal):
    """field fault: replay-prompts"""
    cli = sandbox.prepare("claude")
    sandbox.write(".claude/commands/ship.md", "Ship $ARGUMENTS now.")
    model.on("WORK", held := Held(shell("expr 1 + 1")))
    model.default = "Finished."
    claude = terminal(["claude", *cli.unasked])
    claude.wait(cli.ready)
    claude.submit("WORK")
    held.wait()
    claude.submit("and then deploy it")
    claude.wait("queued")
    held.release()
    claude.wait("Finished.")
    claude.submit("/ship the deploy")
    model.wait_for("Ship the deploy now.")
    claude.submit("/exit")
    claude.wait_exit()
    rules = sandbox.write("deploy.json", text_of({"name": "d", "when": "prompt", "prompt": "*deploy*", "message": "m"}))

    (row,) = json.loads(sandbox.plugloom("replay", rules, "--json"))["rules"]

    assert [one["on"] for one in row["examples"]] == ["prompt: /ship the deploy", "prompt: and then deploy it"]


def test_opencode_in_a_worktree_of_the_project(model, sandbox):
    cli, worktree = sandbox.prepare("opencode"), sandbox.root / "elsewhere"
    sandbox.run(["git", "worktree", "add", worktree], check=True)
    readme = worktree / "README.md"
    steps = (
        shell("touch made"),
        shell("ls nope"),
        read(readme),
        edit(readme, "hello", "TODO"),
        subagent("do the SUBTASK"),
    )
    model.on("WORK", *steps, "Finished.")
    model.on("SUBTASK", shell("expr 1200 + 34"), "Added.")
    sandbox.run(cli.headless("do the WORK", "--dir", worktree, *cli.unasked), check=True)

    report = replay(sandbox, "--in", sandbox.project, "--days", "7")

    once = dict.fromkeys(["touch", "failed", "sum", "todo", "prompt", "untested"], 1)
    assert counts(report) == {**once, "cooling": 2, "background": 0, "never": 0}
    assert (report["clis"], report["calls"], report["damaged"]) == ({"opencode": 1}, 6, 0)
    assert "Qwen Code" in report["uncounted"]
    assert not {"Claude Code", "Codex", "OpenCode"} & set(report["uncounted"])
    assert replay(sandbox, "--in", sandbox.home)["transcripts"] == 0
