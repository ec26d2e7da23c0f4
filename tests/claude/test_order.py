"""Orders of the mod's events that the real Claude Code gives only now and then."""

import pytest

from tests.rig.board import agents, journal
from tests.rig.puppets import Puppet, control


@pytest.mark.parametrize("idle_first", [False, True])
def test_an_interrupted_turn_ends_once(sandbox, idle_first):
    with control(sandbox) as api:
        agent = Puppet(sandbox, api, "one")
        agent.send("prompted", text="go", origin={"kind": "composer"})
        ending = [lambda: agent.send("turn_over", reason="aborted", answer=""), lambda: agent.status("idle")]
        for send in (ending[::-1] if idle_first else ending) * 2:
            send()
    assert [entry["reason"] for entry in journal(sandbox) if entry["kind"] == "turn_ended"] == ["interrupted"]
    assert agents(sandbox)["one"]["status"] == "idle"
