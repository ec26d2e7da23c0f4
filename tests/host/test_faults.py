"""What can go wrong with a running host."""

import itertools
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import sys
import threading
import time
from http.client import HTTPException
from pathlib import Path

import httpx2
import pytest

import plugloom
from plugloom.host import running
from tests.rig import until
from tests.rig.board import RULE, agents, arrows, host_pid, journal, wait_state
from tests.rig.puppets import HookPuppet, control

REMINDING = {"options": {"rules": [RULE]}}
GONE = (OSError, HTTPException, httpx2.TransportError)


def restart_host(sandbox, *puppets):
    sandbox.plugloom("ls")
    for puppet in puppets:
        puppet.reconnect()


@pytest.fixture
def upgrade(sandbox):
    """Replaces the installation in place, as pip and uv do."""
    installed = shutil.copytree(Path(plugloom.__file__).parent, sandbox.root / "installed/plugloom") / "__init__.py"
    sandbox.env["PYTHONPATH"] = str(sandbox.root / "installed")
    return lambda: installed.write_text(installed.read_text().replace(plugloom.__version__, "99.0"))


def test_a_plugin_that_sleeps_loops_exits_or_floods_is_stopped_and_harms_no_other(sandbox, api, puppet, drop_in):
    bad = {
        "sleeps": "def tool_finished(self, e): time.sleep(1000)",
        "loops": "def tool_finished(self, e):\n while True:\n  try: sum(range(99))\n  except Exception: pass",
        "awaits": "async def tool_finished(self, e): await asyncio.Event().wait()",
        "exits": "def tool_finished(self, e): os._exit(1)",
        "floods": "def band(self): return Column(*['x' * 10_000] * 10_000)\ndef pane(self): return 7",
    }
    sandbox.plugloom("stop")
    sandbox.env["PLUGLOOM_DEADLINE"] = "0.3"
    for name, body in bad.items():
        drop_in(name, body)
    restart_host(sandbox)
    agent, host = puppet(), host_pid(sandbox)
    for name in bad:
        api.put(f"/v1/agents/one/arrows/{name}", json={}).raise_for_status()
    api.put("/v1/agents/one/arrows/reminders", json=REMINDING)

    def all_failing():
        agent.send("step_began")  # a rule fires once a step
        assert agent.tool("Bash", command="echo hi") == "MARK-1"
        found = {arrow["card"]: arrow for arrow in api.get("/v1/agents/one").json()["arrows"]}
        return all(found[name]["state"] == "failing" for name in bad) and found

    found = until(all_failing)
    assert "sleeps.py" in found["sleeps"]["traceback"] and "interrupted after" in found["loops"]["reason"]
    assert host_pid(sandbox) == host and len(json.dumps(found)) < 500_000


def test_the_tasks_and_threads_that_a_plugin_starts_harm_no_other(sandbox, api, puppet, drop_in):
    start = "def tool_finished(self, e) -> None:\n for _ in range(40): asyncio.ensure_future({})\n"
    bad = {
        "exits": start.format("self._work()") + "async def _work(self): await asyncio.sleep(0); exit(1)",
        "sleeps": start.format("self._work()") + "async def _work(self): await asyncio.sleep(0); time.sleep(1000)",
        "hangs": start.format("asyncio.to_thread(time.sleep, 1000)"),
        "meddles": "def tool_finished(self, e): self.agent.mine = 1",
    }
    for name, body in bad.items():
        drop_in(name, body)
    drop_in("good", "async def tool_finished(self, e): return Tell(await asyncio.to_thread(str, 'heard'))")
    agent, other, host = puppet(), puppet("other"), host_pid(sandbox)
    for name in bad:
        api.put(f"/v1/agents/one/arrows/{name}", json={}).raise_for_status()
    api.put("/v1/agents/other/arrows/good", json={}).raise_for_status()

    def all_failing():
        agent.tool("Read")
        assert other.tool("Read") == "heard"
        found = {arrow["card"]: arrow for arrow in api.get("/v1/agents/one").json()["arrows"]}
        return all(found[name]["state"] == "failing" for name in bad)

    until(all_failing)
    assert {entry["card"] for entry in api.get("/v1/journal?kind=fault&limit=999").json()} == set(bad)
    assert host_pid(sandbox) == host
    sandbox.plugloom("stop")
    assert set(arrows(sandbox, "one")) == {"radar", "checkpoints", *bad}


def test_twenty_arrows_to_a_hung_plugin_cost_three_deadlines(sandbox, api, puppet, drop_in):
    drop_in("hangs", "def tool_finished(self, e): time.sleep(1000)")
    crowd = [puppet(f"agent-{number}") for number in range(20)]
    sandbox.plugloom("on", "hangs", "--all")

    def states():
        for agent in crowd:
            agent.tool("Read")
        return {agent["arrows"][-1]["state"] for agent in api.get("/v1/agents").json()}

    until(lambda: states() == {"failing"})
    assert len(api.get("/v1/journal?kind=fault").json()) == 3


@pytest.mark.parametrize("stuck", ["sum(range(10**13))", "__import__('ctypes').string_at(0)"])
def test_the_host_restarts_without_a_plugin_that_cannot_be_interrupted(sandbox, api, puppet, drop_in, stuck):
    sandbox.plugloom("stop")
    sandbox.env["PLUGLOOM_DEADLINE"] = "0.3"
    drop_in("stuck", f"def tool_finished(self, e): {stuck}")
    restart_host(sandbox)
    agent = puppet()
    api.put("/v1/agents/one/arrows/stuck", json={})
    api.put("/v1/agents/one/arrows/reminders", json=REMINDING)
    with pytest.raises(GONE):
        agent.tool("Read")

    restart_host(sandbox, agent)
    assert agent.tool("Bash", command="echo hi") == "MARK-1"
    assert "stuck.py" in wait_state(sandbox, "stuck", "failing", "one")["traceback"]
    drop_in("stuck", "def tool_finished(self, e): return Tell('mended')")
    wait_state(sandbox, "stuck", "live", "one")


@pytest.mark.parametrize("kills", [3, pytest.param(100, marks=[pytest.mark.bulk, pytest.mark.timeout(1200)])])
def test_kills_under_load_lose_nothing_acknowledged_and_approve_nothing(sandbox, api, puppet, drop_in, kills):
    drop_in(
        "count",
        "def tool_finished(self, e):\n n = self.state['n'] = self.state.get('n', 0) + 1\n return Tell(str(n))",
    )
    counting, asking = puppet("counting"), puppet("asking")
    api.put("/v1/agents/counting/arrows/count", json={})
    api.put("/v1/agents/counting/arrows/dangerous", json={})
    hooked, trusted = HookPuppet(sandbox, api, "hooked"), HookPuppet(sandbox, api, "trusted")
    api.put("/v1/agents/trusted/arrows/dangerous", json={})
    dialog = {"tool_name": "Bash", "tool_input": {"command": "x"}}
    assert "allow" in trusted.hook("PermissionRequest", **dialog)
    counts, rows, approvals, chance, numbers = [0], [1], [], random.Random(1), itertools.count(2)

    def draw():
        api.put(
            "/v1/agents/asking/arrows/radar", json={"options": {"keep": (n := next(numbers) % 150 + 1)}}
        ).raise_for_status()
        rows.append(n)

    def ask():
        checks = [{"id": "1", "checked": {"decision": "ask"}}]
        approvals.append(asking.send("permission_asked", **dialog, checks=checks))

    def ask_by_hook():
        approvals.append("allow" in hooked.hook("PermissionRequest", **dialog))
        api.get("/v1/defaults")  # the hook gives no sign that the host has gone

    def keep_on(work):
        try:
            while True:
                work()
        except GONE:
            pass

    for _ in range(kills):
        jobs = (lambda: counts.append(int(counting.tool("Read"))), draw, ask, ask_by_hook)
        threads = [threading.Thread(target=keep_on, args=[job]) for job in jobs]
        goal, drawn = len(counts) + chance.randint(1, 40), len(rows)
        for thread in threads:
            thread.start()
        until(lambda: len(counts) > goal and len(rows) > drawn)  # noqa: B023
        os.kill(host_pid(sandbox), signal.SIGKILL)
        for thread in threads:
            thread.join(60)
            assert not thread.is_alive()
        assert "allow" not in trusted.hook("PermissionRequest", **dialog)
        restart_host(sandbox, counting, asking)  # over the socket that the killed host left
        kept = api.get("/v1/agents/asking").json()["arrows"][0]["options"]["keep"]
        assert kept in (rows[-1], rows[-1] % 150 + 1)  # or the change that was under way

    assert all(0 < later - earlier <= 2 for earlier, later in itertools.pairwise(counts))
    assert approvals and not any(approvals)
    for name in ("board.db", "journal.db"):
        assert sqlite3.connect(sandbox.plugloom_home / name).execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
def test_on_a_full_disk_plugins_run_on_and_a_change_is_refused(sandbox, api, puppet):
    agent = puppet()
    api.put("/v1/agents/one/arrows/reminders", json={"options": {"rules": [RULE]}})
    resource.prlimit(host_pid(sandbox), resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))

    refused = api.put("/v1/agents/one/arrows/caveman", json={})
    assert refused.status_code == 400 and "board.db cannot be written" in refused.json()["detail"]
    assert agent.tool("Bash", command="echo hi") == "MARK-1"
    assert list(arrows(sandbox, "one")) == ["radar", "checkpoints", "reminders"]
    ran = sandbox.run(["plugloom", "run", "echo", "ran"])
    assert ran.stdout == "ran\n" and "without plugins" in ran.stderr

    resource.prlimit(host_pid(sandbox), resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert "tell" in [entry["kind"] for entry in journal(sandbox)]
    api.put("/v1/agents/one/arrows/caveman", json={}).raise_for_status()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
def test_switching_off_on_a_full_disk_takes_effect_and_never_comes_back(sandbox, api, puppet):
    puppet()
    sandbox.plugloom("on", "dangerous", "one")
    sandbox.plugloom("on", "dangerous", "--default")
    resource.prlimit(host_pid(sandbox), resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    sandbox.plugloom("off", "dangerous", "one")
    sandbox.plugloom("off", "dangerous", "--default")

    os.kill(host_pid(sandbox), signal.SIGKILL)
    assert list(arrows(sandbox, "one")) == ["radar", "checkpoints"]
    assert [default["card"] for default in api.get("/v1/defaults").json()] == ["radar", "checkpoints"]
    sandbox.plugloom("on", "dangerous", "one")
    sandbox.plugloom("stop")
    assert list(arrows(sandbox, "one")) == ["radar", "checkpoints", "dangerous"]


@pytest.mark.parametrize("days", [400, -400])
def test_a_clock_jump_stops_nothing_and_never_lengthens_dangerous_mode(sandbox, api, puppet, drop_in, days):
    agent = puppet()
    api.put("/v1/agents/one/arrows/reminders", json=REMINDING)
    api.put("/v1/agents/one/arrows/dangerous", json={"options": {"for": "2s"}})
    drop_in("clock", f"time.time = lambda real=time.time: real() + {days * 86400}")
    agent.clock = lambda: time.time() + days * 86400  # a CLI reads the same clock as the host
    until(lambda: "dangerous" not in arrows(sandbox, "one"))
    assert agent.tool("Bash", command="echo hi") == "MARK-1" and journal(sandbox)[-1]["kind"] == "tell"


def test_an_upgrade_replaces_the_host_while_agents_run(sandbox, upgrade):
    launcher = sandbox.start(["plugloom", "run", "--with", "caveman", "sh", "-c", "echo up; cat"], stdin=-1)
    launcher.stdout.readline()
    old = host_pid(sandbox)
    upgrade()

    assert list(arrows(sandbox)) == ["radar", "checkpoints", "caveman"] and (new := host_pid(sandbox)) != old
    assert launcher.communicate("carried on") == ("carried on", "")
    assert agents(sandbox)["project-main"]["status"] == "ended" and host_pid(sandbox) == new


def test_a_launcher_from_before_an_upgrade_restarts_its_cli_once(sandbox, terminal, upgrade):
    sandbox.write(sandbox.bin / "aider", "#!/bin/sh\necho started; cat\n", executable=True)
    screen = terminal(["plugloom", "aider"])
    screen.wait("started")
    upgrade()
    sandbox.plugloom("ls")
    new = host_pid(sandbox)

    sandbox.plugloom("restart", "--now")
    screen.wait(lambda shown: shown.count("started") == 2)
    assert host_pid(sandbox) == new


def test_past_a_limit_comes_a_clear_refusal_and_the_agent_carries_on(api, puppet):
    agent = puppet()
    api.put("/v1/agents/one/arrows/reminders", json=REMINDING)
    for content, status, reason in [
        (b" " * (33 << 20), 413, "over the limit of 32 MB"),
        (b"[" * 100_000, 400, "nested over the limit"),
        (b"{oops", 400, "not JSON"),
        (b"[1]", 400, "could not be read"),
    ]:
        refused = api.post("/agent/events", content=content, headers={"Authorization": f"Bearer {agent.token}"})
        assert refused.status_code == status and reason in refused.json()["detail"]
    assert agent.tool("Bash", command="echo \ud83d" + "x" * 5_000_000) == "MARK-1"


def test_a_hook_takes_a_refusal_for_no_outage(sandbox, api):
    agent = HookPuppet(sandbox, api, "one")
    assert agent.hook("UserPromptSubmit", prompt="x" * (33 << 20)) == ""
    assert "over the limit of 32 MB" in journal(sandbox)[-1]["reason"]


def test_an_agent_that_floods_the_host_is_told_the_limit(sandbox, api, puppet, drop_in):
    agent = puppet()
    drop_in("low", "from plugloom.host import running; running.RATE = 1")
    sandbox.plugloom("cards")
    with pytest.raises(HTTPException, match="requests a second"):
        for _ in range(1000):
            agent.status("busy")


def test_agents_outlive_a_damaged_board_and_are_told_that_their_arrows_are_gone(sandbox, api, puppet):
    agent = puppet()
    api.put("/v1/agents/one/arrows/caveman", json={})
    sandbox.plugloom("stop")
    (sandbox.plugloom_home / "board.db").write_bytes(b"rubbish" * 4000)

    assert not arrows(sandbox) and "arrows were lost" in journal(sandbox)[-1]["reason"]
    with control(sandbox) as agent._api:
        agent.reconnect()
        sandbox.plugloom("on", "reminders", f"rules={json.dumps([RULE])}")
        assert agent.tool("Bash", command="echo hi") == "MARK-1"


def test_a_flag_that_approves_everything_still_shows_after_a_damaged_board(sandbox):
    sandbox.write(sandbox.bin / "aider", "#!/bin/sh\necho up; cat\n", executable=True)
    sandbox.start(["plugloom", "run", "--with", "dangerous", "aider"], stdin=-1).stdout.readline()
    sandbox.plugloom("stop")
    (sandbox.plugloom_home / "board.db").write_bytes(b"rubbish" * 4000)
    assert "launch flag keeps it" in wait_state(sandbox, "dangerous", "needs restart")["reason"]


def test_an_agent_over_the_rate_is_refused_until_it_slows_down(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(running.time, "monotonic", lambda: clock[0])
    rate_limit = running.RateLimit()
    assert sum(rate_limit.take() for _ in range(9 * running.RATE)) == 5 * running.RATE
    clock[0] += 1
    assert sum(rate_limit.take() for _ in range(9 * running.RATE)) == running.RATE
