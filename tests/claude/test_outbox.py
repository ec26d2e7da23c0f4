"""The mod's outbox by itself, in Node.js, on a clock that stands still."""

import json
import subprocess

from plugloom.adapters.claude.pieces import Pieces
from tests.rig import ROOT

OUTBOX = ROOT / "src/plugloom/adapters/claude/mod/outbox.js"


def result_of(script):
    whole = f"{OUTBOX.read_text()}\nDate.now = () => 1000;\nconsole.log(JSON.stringify((() => {{ {script} }})()));"
    node = [ROOT / ".tools/bin/node", "--input-type=module"]
    return json.loads(subprocess.run(node, input=whole, capture_output=True, text=True, check=True).stdout)


def test_frequent_events_wait_to_ride_along_with_one_that_is_waited_for():
    waits, sent = result_of("""
        add("step_began", {});
        add("tool_called", {});
        const waits = [dueIn(1000), dueIn(1100), dueIn(1150)];
        add("tool_finished", {}, () => {});
        return [[...waits, dueIn(1000)], take().map((entry) => entry.name)];
    """)
    assert (waits, sent) == ([150, 50, 0, 0], ["step_began", "tool_called", "tool_finished"])


def test_a_change_of_session_outlasts_an_outage_of_any_length():
    kept = result_of("""
        add("started", {});
        for (let step = 0; step < 2000; step++) ["step_began", "tool_called"].forEach((name) => add(name, {}));
        giveUp();
        return take().map((entry) => entry.name);
    """)
    assert kept == ["started"] + ["step_began"] * 500


def test_a_huge_call_goes_in_pieces_and_comes_out_whole():
    batches = result_of("""
        add("tool_called", { input: 'a"😀'.repeat(300_000) }, () => {});
        return [take(), take(), take(), take()].map((batch) => batch.map((entry) => entry.json));
    """)
    assert all(len("".join(batch)) <= 1_000_000 for batch in batches)
    events = [json.loads(event.encode()) for batch in batches for event in batch]
    assert [event["input"] for event in Pieces().joined(events)] == ['a"😀' * 300_000]
    assert Pieces().joined(events[1:]) == [{"name": "missed", "calls": 1}]
