"""The live stream, and positions."""

import json

import pytest

from tests.rig.puppets import connect, control


def changes(stream):
    return json.loads(stream.recv(60))["changes"]


def test_a_stalled_tab_is_sent_nothing_and_then_catches_up_in_one_frame(api, puppet):
    busy, quiet, leaving = puppet("busy"), puppet("quiet"), puppet("leaving")
    with connect(api, "/v1/canvas/stream") as stream:
        assert stream.subprotocol == "plugloom"
        first = changes(stream)
        assert first["agents"].keys() == {busy.id, quiet.id, leaving.id}
        assert [arrow["card"] for arrow in first["defaults"][""]] == ["radar", "checkpoints"]

        scan = busy.subagent("scan")
        for number in range(200):
            busy.tool("Read", scan, file_path=f"/src/{number}.py")
        leaving.end()
        api.delete("/v1/agents/leaving").raise_for_status()
        stream.ping().wait(60)  # whatever had been sent would have arrived before the answer to this
        with pytest.raises(TimeoutError):
            stream.recv(0)

        stream.send("next")
        caught_up = changes(stream)
        assert caught_up["agents"].keys() == {busy.id, leaving.id} and not caught_up["cards"]
        assert caught_up["agents"][leaving.id] is None
        assert "src/199.py" in json.dumps(caught_up["agents"][busy.id])


def test_positions_merge_and_outlive_the_host(sandbox, api, puppet):
    gone = puppet("gone")
    here = {"x": 1, "y": -2}
    api.patch("/v1/canvas/positions", json={"card:radar": here, "card:caveman": here, f"agent:{gone.id}": here})
    api.patch("/v1/canvas/positions", json={"defaults:%2Fa%20b": here, "card:caveman": None})
    for bad in (
        '{"card:x": {"x": NaN, "y": 0}}',
        '{"card:x": {"x": 1}}',
        '{"x": null}',
        '{"card:%FF": {"x": 0, "y": 0}}',
    ):
        assert api.patch(
            "/v1/canvas/positions", content=bad, headers={"Content-Type": "application/json"}
        ).is_client_error
    gone.end()
    api.delete("/v1/agents/gone")
    sandbox.plugloom("stop")
    with connect(control(sandbox), "/v1/canvas/stream") as stream:
        assert changes(stream)["positions"] == {"card:radar": here, "defaults:%2Fa%20b": here}
