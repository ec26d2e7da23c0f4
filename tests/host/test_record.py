"""`plugloom why` and `plugloom log`, on a real host."""

import json
import time

from tests.rig.board import RULE, journal

LONG = "echo " + "a-rather-long-word " * 12


def test_why_and_log_outlive_the_agent_and_the_host(sandbox, api, puppet):
    first = puppet()
    api.put("/v1/agents/one/arrows/reminders", json={"options": {"rules": [RULE]}})
    first.tool("Bash", command=LONG)
    first.tool("Read", file_path="a.txt")
    live = json.loads(sandbox.plugloom("why", "--json"))
    assert live[1]["cards"] == {} and json.loads(sandbox.plugloom("why", "--json", "--all"))[1]["cards"]

    first.end()
    sandbox.plugloom("stop")
    stored = json.loads(sandbox.plugloom("why", "--json"))
    facts = [
        [(call["id"], call["call"], call["verdict"], call["status"]) for call in calls] for calls in (live, stored)
    ]
    assert facts[0] == facts[1] and stored[0]["cards"]["reminders"] == live[0]["cards"]["reminders"][:1]
    shown = sandbox.plugloom("why", "one")
    assert max(map(len, shown.splitlines())) <= 80 and shown.count("a-rather-long-word") == 12

    between = time.strftime("%FT%T", time.localtime(time.time() + 1))
    second = puppet()
    assert {entry["agent_id"] for entry in journal(sandbox, "one")} == {first.id, second.id}
    assert journal(sandbox, "one", "--since", "10m") == journal(sandbox, "one")
    assert first.id not in {entry["agent_id"] for entry in journal(sandbox, "--since", between)}
    assert "is no time" in sandbox.run(["plugloom", "log", "--since", "10"]).stderr
    assert "(by command line)" in sandbox.plugloom("log", "--card", "reminders")
