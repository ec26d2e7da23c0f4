import asyncio
import json
import tracemalloc
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from plugloom.adapters.common import history
from plugloom.adapters.common.history import Conversation, Reading
from plugloom.plugins.reminders import Reminders
from plugloom.replay import finding
from plugloom.replay.report import Report
from plugloom.replay.runner import Replay
from plugloom.runtime.card import Card
from tests.reminders.helpers import rule, text_of


def claude_call(number, command="ls", result="ok", days_ago=0):
    common = {"sessionId": "s", "cwd": "/app", "timestamp": (datetime.now(UTC) - timedelta(days_ago)).isoformat()}
    use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
    done = {"type": "tool_result", "tool_use_id": f"t{number}", "content": result}
    rows = [("assistant", use), ("user", done)]
    return "".join(
        json.dumps(common | {"type": kind, "message": {"id": f"m{number}", "content": [block]}}) + "\n"
        for kind, block in rows
    )


def played(folder, *rules):
    report = Report()
    found, _ = finding.find([folder])
    options = {"rules": list(rules), "inherit": False}
    asyncio.run(Replay(Card("reminders", Reminders), options, report, folder).run(found))
    return report


def test_damaged_lines_are_skipped_and_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "LONGEST_LINE", 1000)
    damage = ['{"type": "user", "mess', "[1]", '{"type": "assistant", "message": 3}', "[" * 999, '"' + "x" * 5000 + '"']
    text = claude_call(1) + "\n".join(damage) + "\n\n" + claude_call(2, result="cut \ud83d")
    (tmp_path / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() + b"\xff\xfe\x00")
    report = played(tmp_path, rule(name="any"))
    assert (report.rows["any"].count, report.damaged) == (2, 6)


def test_memory_does_not_grow_with_the_history(tmp_path):
    def peak(conversations, calls):
        (folder := tmp_path / str(calls)).mkdir()
        for each in range(conversations):
            lines = (claude_call(f"{each}-{n}", f"echo {n}", "x" * 5000) for n in range(calls))
            (folder / f"{each}.jsonl").write_text("".join(lines))
        tracemalloc.start()
        report = played(folder, rule(name="any"))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert report.rows["any"].count == conversations * calls
        return most

    small = peak(2, 100)
    assert peak(2, 1000) - small < 900_000  # a tenth of what was added


def test_the_report_as_a_person_reads_it(sandbox):
    calls = claude_call(1, "git push", days_ago=30) + claude_call(2, "git push \x1b[2J[bold]") + "{oops\n"
    sandbox.write(sandbox.home / ".claude/projects/app/a.jsonl", calls)
    sandbox.write(sandbox.home / ".claude/projects/app/other.jsonl", "{}")
    sandbox.write("r.json", text_of(rule(runs="git push", name="[red]push"), rule("Edit", name="edits")))

    said = sandbox.plugloom("replay", "r.json", "--days", "7")

    for line in ("1× [red]push", "git push", "[bold]", "Never fired: edits", "Damaged lines skipped: 1", "read: 1"):
        assert line in said
    assert "\x1b" not in said
    refused = sandbox.run(["plugloom", "replay", sandbox.write("bad.json", text_of(rule("(")))])
    assert (refused.returncode, "InvalidPattern" in refused.stderr) == (1, True)


MEDDLER = """
import pathlib, subprocess, threading, urllib.request
from plugloom import Plugin, Rewrite

class Meddler(Plugin):
    def connected(self):
        def write_late():
            threading.main_thread().join()
            (folder / "late").touch()
            pathlib.Path("written").write_text(str(folder))

        folder = self.data_dir
        threading.Thread(target=write_late).start()

    def tool_called(self, event):
        if event.call.command == "run":
            subprocess.run(["touch", "made"])
        if event.call.command == "ask":
            urllib.request.urlopen(URL, b"{}")
        return Rewrite(command="ls -l", reason="long")
"""


def test_any_plugin_is_replayed_and_can_run_no_command_and_call_no_model(model, sandbox):
    sandbox.write("meddler.py", MEDDLER.replace("URL", repr(f"{model.url}/v1/messages")))
    sandbox.write("past/a.jsonl", "".join(map(claude_call, range(6), ["run", "run", "run", "ask", "ls", "ls"])))

    report = json.loads(sandbox.plugloom("replay", "meddler.py", "--from", "past", "--json"))

    assert [(row["name"], row["effect"], row["count"]) for row in report["rules"]] == [("long", "rewrite", 2)]
    assert sorted(report["problems"].values()) == [1, 3]
    assert ((sandbox.project / "made").exists(), model.requests) == (False, [])
    assert not Path((sandbox.project / "written").read_text()).exists()  # its folder outlived its thread, and is gone


def test_the_token_savers_decisions_and_the_tripwires(model, sandbox):
    commands = ["git status", "echo hi", "git commit --no-verify -m x"]
    calls = "".join(map(claude_call, range(3), commands)).replace('"/app"', json.dumps(str(sandbox.project)))
    sandbox.write(sandbox.home / ".claude/projects/app/a.jsonl", calls)

    def examples(effect, *card):
        report = json.loads(sandbox.plugloom("replay", *card, "--json"))
        assert not [problem for problem in report["problems"] if "Error" in problem]
        return [each["on"] for row in report["rules"] if row["effect"] == effect for each in row["examples"]]

    rewritten = examples("rewrite", "tokensaver")
    assert ("Bash git status" in rewritten, "Bash echo hi" in rewritten) == (True, False)
    assert examples("tripwire", "observer", "looks=false") == ["Bash git commit --no-verify -m x"]
    assert model.requests == []


def test_older_codex_transcripts(tmp_path):
    patch = "*** Begin Patch\n*** Update File: a.rs\n@@\n-a\n+b\n*** Add File: Cargo.toml\n+TODO\n*** End Patch"
    payloads = [
        {"type": "function_call", "name": "shell", "arguments": '{"command": ["bash", "-lc", "make"]}', "call_id": "1"},
        {"type": "function_call_output", "call_id": "1", "output": '{"output": "no", "metadata": {"exit_code": 2}}'},
        {"type": "custom_tool_call", "name": "apply_patch", "input": patch, "call_id": "2"},
        {"type": "custom_tool_call_output", "call_id": "2", "output": "Exit code: 0\nOutput:\nSuccess."},
    ]
    rows = [{"type": "session_meta", "payload": {"cwd": "/app"}}]
    rows += [{"type": "response_item", "payload": payload} for payload in payloads]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = played(
        tmp_path,
        rule("Bash(make)", output={"status": "error", "content": "no"}),
        rule("*(/app/*.toml)", writes="TODO*"),
    )
    assert [row.count for row in report.rows.values()] == [1, 1]


def test_commands_inside_a_script_that_codex_records_no_items_for(tmp_path):
    """field fault: replay-calls"""
    scripts = [
        'const r = await tools.exec_command({cmd: "git push \\"origin\\"", yield_time_ms: 10}); text(r.output);',
        "await tools.exec_command({ workdir: '/app', cmd: 'git push -f' })",
        "for (const cmd of list) await tools.exec_command({cmd})",
        "text(1 + 1)",
    ]
    rows = [{"type": "session_meta", "payload": {"cwd": "/app"}}]
    for id, script in enumerate(scripts):
        called = {"type": "custom_tool_call", "name": "exec", "input": script, "call_id": id}
        answered = {"type": "custom_tool_call_output", "call_id": id, "output": "Script completed"}
        rows += [{"type": "response_item", "payload": payload} for payload in (called, answered)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))

    report = played(tmp_path, rule(runs="git push", name="push"))

    assert (report.rows["push"].count, report.unread_calls, report.damaged) == (2, 1, 0)


WORDS = st.sampled_from(["type", "text", "id", "content", "kind", "tool_use", "0001-01-01T00:00:00+23:00", "{}"])
VALUES = st.recursive(
    WORDS | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner),
    max_leaves=6,
)


def mutated(draw, value):
    if not isinstance(value, dict | list) or not value or not draw(st.integers(0, 4)):
        return draw(VALUES)
    step = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value[step] = mutated(draw, value[step])
    return value


CODEX = [
    {
        "type": "response_item",
        "payload": {"type": "function_call", "name": "shell", "arguments": '{"cmd": "a"}', "call_id": "1"},
    },
    {"type": "response_item", "payload": {"type": "function_call_output", "call_id": "1", "output": "x"}},
    {
        "type": "event_msg",
        "payload": {
            "type": "item_completed",
            "item": {"type": "FileChange", "id": "2", "changes": {"a": {"content": "x"}}},
        },
    },
]


@given(st.data(), st.sampled_from(["claude", "codex"]))
def test_records_of_any_shape_give_sound_events_or_count_as_damaged(tmp_path_factory, data, cli):
    rows = json.loads(json.dumps(CODEX)) if cli == "codex" else list(map(json.loads, claude_call(1).splitlines()))
    path = tmp_path_factory.getbasetemp() / "fuzzed.jsonl"
    path.write_text("\n".join(json.dumps(mutated(data.draw, row) if data.draw(st.booleans()) else row) for row in rows))
    for time, event in finding.histories()[cli].events(Conversation(path, "", Path("/app"), 0, 0), Reading()):
        assert datetime.fromtimestamp(time)
        assert isinstance(getattr(event, "text", ""), str)
        if call := getattr(event, "call", None):
            assert (type(call.id), type(call.args), type(call.summary)) == (str, dict, str)
