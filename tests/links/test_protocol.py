"""The bridge protocol, between a real host and stand-ins for the mod."""

import time

from plugloom.adapters.common.bridge import PROTOCOL
from tests.rig import ROOT, until
from tests.rig.board import journal
from tests.rig.puppets import Puppet, arrows_of, control

GATED = """
import asyncio
from plugloom import Block, Plugin

class Gated(Plugin):
    deadline = 60

    async def turn_ended(self, event):
        while not (self.agent.cwd / "go").exists():
            await asyncio.sleep(0.02)
        return Block("not yet")
"""


def test_each_bridge_states_the_hosts_number():
    for bridge in ("claude/mod/host.js", "common/bridge/channel.mjs"):
        assert f"const PROTOCOL = {PROTOCOL};" in (ROOT / "src/plugloom/adapters" / bridge).read_text()


def test_a_bridge_of_another_release_needs_a_restart(sandbox):
    with control(sandbox) as api:
        agent = Puppet(sandbox, api, "one", protocol=None)
        api.put("/v1/agents/one/arrows/caveman", json={})

        assert agent.post("events", events=[{"name": "prompt.submit", "text": "go"}], wait=True) == {}
        arrow = arrows_of(api, "one")["caveman"]

    assert arrow["state"] == "needs restart"
    assert "another release" in arrow["reason"]


def test_a_slow_answer_holds_up_no_other_event_and_counts_only_if_it_is_fetched(sandbox):
    sandbox.write(sandbox.plugloom_home / "plugins/gated.py", GATED)
    with control(sandbox) as api:
        patient, gone = Puppet(sandbox, api, "patient"), Puppet(sandbox, api, "gone")
        tickets = {}
        for agent, seconds in ((patient, 60), (gone, 0.5)):
            api.put(f"/v1/agents/{agent.name}/arrows/gated", json={})
            until_then = time.time() + seconds
            tickets[agent] = agent.post("events", events=[{"name": "turn_ended"}], hold=0.01, until=until_then)[
                "ticket"
            ]
        patient.tool("Read", patient.subagent("helper"), file_path="a")
        until(lambda: time.time() > until_then)

        sandbox.write("go", "")

        again = {"ticket": tickets[patient], "hold": 30, "until": time.time() + 60}
        assert patient.post("answer", **again)["answer"] == {"block": "not yet"}
        assert patient.post("answer", **again)["answer"] is None

    def outcomes():
        return {entry["agent"]: entry["kind"] for entry in journal(sandbox) if entry["card"] == "gated"}

    until(lambda: outcomes() == {"patient": "block", "gone": "refused"}, explain=outcomes)
