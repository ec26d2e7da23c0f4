"""Servers start and end with their arrows, and their faults and the host's stay small."""

import asyncio
import itertools
import os
import signal
import sys
from pathlib import Path

import pytest

from plugloom.gateway.cli import Cli
from plugloom.gateway.servers import upstream
from plugloom.gateway.servers.spec import Server
from plugloom.model.errors import Refused
from tests.gateway.scenes import BARE, runs
from tests.gateway.standin import Agent, Loom
from tests.rig import until


def test_each_agent_has_its_own_server_in_its_own_folder(loom, launch, tmp_path):
    starts = tmp_path / "starts"
    loom.add("own", BARE, env={"BARE_STARTS": str(starts), "GIVEN": "${MY_TOKEN}", "KIND": "${UNSET:-plain}"})
    (loom.box.project / "sub").mkdir()
    env = {"MY_TOKEN": "t0", "COLOUR": "red", "ANTHROPIC_API_KEY": "login"}
    one, two, bystander = launch(env=env), launch(cwd="sub", env=env), launch()
    assert not starts.exists()
    one.on("own")
    two.on("own")

    first, second = one.where("own"), two.where("own")
    assert (first["cwd"], second["cwd"]) == (str(loom.box.project), str(loom.box.project / "sub"))
    assert [first["env"].get(name) for name in ("GIVEN", "KIND", *env)] == ["t0", "plain", "t0", "red", None]
    assert bystander.call("own__echo")["isError"]
    assert "MY_TOKEN was not set" in bystander.on("own")["reason"]
    one.off("own")
    until(lambda: not runs(first["pid"]))
    assert two.where("own")["pid"] == second["pid"]
    two.end()
    until(lambda: not runs(second["pid"]))


def test_a_shared_server_ends_with_its_last_arrow_however_it_clings(loom, launch):
    """field fault: process-leak"""
    loom.add("common", [*BARE, "clings"], shared=True)
    one, two = launch("--with", "common"), launch("--with", "common")
    server = one.where("common")
    one.off("common")
    assert two.where("common")["pid"] == server["pid"]
    loom("DELETE", "/mcp/common")
    assert two.arrow("common") is None
    until(lambda: not runs(server["pid"]) and not runs(server["child"], server["pid"]))


@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        ("crash", "It exited with status 1. Its stderr: the fuse blew near [masked]"),
        ("hang", "It gave no answer to hang in 3 s. Its stderr: stuck in the mud"),
    ],
)
def test_a_fault_shows_and_passes(loom, launch, tmp_path, tool, reason):
    card, gate = f"to-{tool}", tmp_path / "gate"
    loom.add(card, BARE, timeout=3, env={"BARE_SECRET": "hunter2", "BARE_GATE": str(gate)})
    agent = launch("--with", card)
    pid, tools = agent.where(card)["pid"], agent.tools()
    gate.touch()  # the next start waits until the fault has been seen

    assert agent.call(f"{card}__{tool}")["isError"]
    assert agent.await_state(card, "failing")["reason"] == reason
    assert agent.tools() == tools and agent.call(f"{card}__echo")["isError"]

    gate.unlink()
    agent.await_state(card, "live")
    assert agent.where(card)["pid"] != pid
    assert not runs(pid)


def test_a_hung_server_stalls_no_other_and_off_ends_its_call(loom, launch):
    for card in ("stuck", "fine"):
        loom.add(card, BARE, timeout=600)
    one, two = launch("--with", "stuck,fine"), launch("--with", "stuck")
    pid = one.where("stuck")["pid"]
    hung = one.begin("tools/call", name="stuck__hang")
    assert one.text("fine__echo", text="hi") == two.text("stuck__echo", text="hi") == "echo: hi"
    assert len(one.tools()) == 12 and not any(message.get("id") == hung for message in one.heard)
    one.off("stuck")
    assert "switched off" in one.answer(hung)["content"][0]["text"]
    until(lambda: not runs(pid))


@pytest.mark.parametrize(
    ("command", "state", "reason"),
    [
        ([*BARE, "dies"], "failing", "It exited with status 1. Its stderr: no database here"),
        ([*BARE, "floods"], "failing", "It goes on printing what is not MCP. It printed what is not MCP: “y”."),
        (["no-such-program"], "failing", "no-such-program cannot be started: No such file or directory."),
        ([*BARE, "greets"], "partly", "It printed what is not MCP: “Welcome to bare 1.0”."),
    ],
    ids=["dies", "floods", "missing", "greets"],
)
def test_a_bad_start_says_why(loom, launch, command, state, reason):
    loom.add("starter", command, replace=True)
    agent = launch("--with", "starter")
    until(lambda: agent.await_state("starter", state)["reason"] == reason, explain=lambda: agent.arrow("starter"))


@pytest.fixture
async def run_bare(tmp_path, monkeypatch):
    """Runs the bare server in this process, with short waits. Each start adds its time to the file `starts`."""
    monkeypatch.setattr(upstream, "SLOW", 1.0)
    monkeypatch.setattr(upstream, "FIRST_PAUSE", 0.1)
    running = []

    def run(habit, **fields):
        server = Server(command=[*BARE, habit], env={"BARE_STARTS": str(tmp_path / "starts")}, **fields)
        running.append(upstream.Upstream("bare", server, Cli(lambda: tmp_path, dict)))
        return running[-1]

    yield run
    await running[0].stop()


async def test_restarts_back_off(run_bare, tmp_path):
    run_bare("dies")
    starts = tmp_path / "starts"
    await asyncio.to_thread(until, lambda: starts.exists() and len(starts.read_text().split()) >= 5)
    gaps = [later - earlier for earlier, later in itertools.pairwise(map(float, starts.read_text().split()))]
    assert all(gap >= least for gap, least in zip(gaps, (0.1, 0.2, 0.4, 0.8), strict=False))


async def test_a_server_that_never_greets_is_failing_long_before_it_is_restarted(run_bare):
    server = run_bare("mute", timeout=600)
    with pytest.raises(Refused, match="has not started in 1 s, and gets 600 s in all"):
        await server.request("tools/call", {"name": "echo"}, print, server.cli)
    await asyncio.to_thread(until, lambda: server.stderr == "waiting for a lock")


async def test_a_hang_is_found_after_the_cli_has_given_up(run_bare):
    server = run_bare("", timeout=3)
    await server.outcome()
    call, troubles = asyncio.create_task(server.request("tools/call", {"name": "hang"}, print, server.cli)), []
    server.listeners |= {call.cancel, lambda: troubles.append(server.trouble)}
    await asyncio.to_thread(until, lambda: "" in troubles)
    assert troubles[0].startswith("It has stopped answering") and troubles[1] == "It stopped answering."


async def test_an_sdk_that_does_not_load_is_a_failure(run_bare, monkeypatch):
    monkeypatch.setitem(sys.modules, "plugloom.gateway.servers.connection", None)
    with pytest.raises(Refused, match="SDK did not load"):
        await run_bare("").outcome()


def test_the_endpoint_outlasts_the_host(sandbox):
    """field fault: daemon-down"""
    loom = Loom(sandbox)
    loom.add("kept", BARE)
    agent = Agent(loom)
    assert agent.tools() == {}
    maps = Path(f"/proc/{loom.pid}/maps")
    assert not maps.exists() or "cryptography" not in maps.read_text(), "the SDK is not loaded before it is needed"
    agent.on("kept")
    first = agent.where("kept")["pid"]

    sandbox.plugloom("stop")
    assert not runs(first)
    assert agent.tools() == {} and agent.ask("ping") == {}
    assert "not answering" in agent.text("kept__echo")
    agent.heard.clear()
    sandbox.plugloom("ls")
    until(lambda: agent.notices("tools/list_changed") and "kept__echo" in agent.tools())
    assert agent.where("kept")["pid"] != first


@pytest.mark.bulk
def test_a_call_ends_when_the_host_hangs_and_a_killed_one_leaves_no_server(sandbox):
    loom = Loom(sandbox)
    loom.add("kept", BARE)
    agent = Agent(loom, "--with", "kept")
    server = agent.where("kept")["pid"]
    os.kill(host := loom.pid, signal.SIGSTOP)
    try:
        assert "not answering" in agent.text("kept__echo")
    finally:
        os.kill(host, signal.SIGKILL)
    until(lambda: agent.text("kept__echo", text="back") == "echo: back")
    assert not runs(server)
