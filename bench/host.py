"""The host under load, against an empty ASGI endpoint on the same server."""

import json
import os
import sqlite3
import subprocess
import time
from contextlib import ExitStack
from operator import truediv
from statistics import median

from plugloom.testing.model import ScriptedModel
from tests.rig import pinned_sandbox
from tests.rig.board import host_pid
from tests.rig.puppets import control

from .load import flat_out, on_empty, on_host, paced

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 7))
EVENTS = int(os.environ.get("BENCH_EVENTS", 1_000_000))


def sandbox(stack):
    return stack.enter_context(pinned_sandbox(stack.enter_context(ScriptedModel())))


def throughput(stack):
    sets = {
        "an empty endpoint": on_empty(sandbox(stack), 16),
        "six cards, 100 rules": on_host(sandbox(stack), 16),
        "six cards, 1,000 rules": on_host(sandbox(stack), 16, 1000),
    }
    rates = {name: [] for name in sets}
    for _ in range(ROUNDS * 3):  # short rounds, each compared within itself, as the machine's speed drifts
        for name, callers in sets.items():
            rates[name].append(flat_out(callers, 4000))
    empty, hundred, thousand = rates.values()
    for name, rate in rates.items():
        print(f"throughput, {name:<24}{median(rate):8.0f} events/s  {median(map(truediv, rate, empty)):.3f}×")
    print(f"1,000 rules against 100: {median(map(truediv, thousand, hundred)):.2f}×")


def crowd(stack):
    sets = (on_empty(sandbox(stack), 200), on_host(sandbox(stack), 200))
    rounds = [[paced(callers, 5, 4) for callers in sets] for _ in range(ROUNDS)]
    for name, share in (("p50", 0.5), ("p99", 0.99)):
        empty, host = (1000 * median(one[i][int(len(one[i]) * share)] for one in rounds) for i in (0, 1))
        print(f"200 agents, 5 events/s each, {name}: {host:.2f} ms against {empty:.2f} ms  {host / empty:.2f}×")


def big_result(stack):
    big, other = on_host(sandbox(stack), 2)
    body = big.body(big.result | {"text": 'a "quoted" line\tof output, 说明\n' * 115_000, "result": None})
    whole, parses, delays = body.replace(b"#N", b"1").replace(b"#S", b"1"), [], []
    for _ in range(15):
        began = time.perf_counter()
        json.loads(whole)
        parses.append(time.perf_counter() - began)
        usual = median(other.ask() for _ in range(20))
        big.send(body)
        big.socket.setblocking(False)
        waits = [other.ask()]
        while not _has_answer(big):
            waits.append(other.ask())
        big.socket.setblocking(True)
        big.receive()
        delays.append(max(waits) - usual)
    delay, parse = 1000 * median(delays), 1000 * median(parses)
    print(
        f"a {len(body) / 1e6:.1f} MB result: others wait {delay:.1f} ms, json.loads {parse:.1f}  {delay / parse:.2f}×"
    )


def _has_answer(caller):
    try:
        return bool(caller.socket.recv(1, 2))  # MSG_PEEK
    except BlockingIOError:
        return False


def memory(stack):
    callers = on_host(box := sandbox(stack), 20)
    marks = []
    for _ in range(10):
        flat_out(callers, EVENTS // 10)
        marks.append(int(_ps(box, "rss")) / 1024)
    print(f"memory with 20 agents, after each tenth of {EVENTS:,} events: {' '.join(f'{mb:.0f}' for mb in marks)} MB")


def idle(stack):
    box = sandbox(stack)
    cli = box.prepare("claude")
    box.terminal(["plugloom", "run", "--with", "reminders,caveman,observer,tokensaver", "claude"]).wait(cli.ready)
    time.sleep(8)
    before = _cpu_seconds(box)
    time.sleep(30)
    print(f"idle for 30 s with Claude Code connected: {1000 * (_cpu_seconds(box) - before):.0f} ms of CPU")


def _ps(box, field):
    return subprocess.check_output(["ps", "-o", f"{field}=", "-p", str(host_pid(box))], text=True).strip()


def _cpu_seconds(box):
    tasks = f"/proc/{host_pid(box)}/task"
    if not os.path.isdir(tasks):
        minutes, _, seconds = _ps(box, "time").rpartition(":")
        return int(minutes) * 60 + float(seconds)
    return sum(int(open(f"{tasks}/{task}/schedstat").read().split()[0]) for task in os.listdir(tasks)) / 1e9


def long_journal(stack):
    boxes = [sandbox(stack), sandbox(stack)]
    for box, copies in zip(boxes, (20, 200), strict=True):
        flat_out(on_host(box, 4), 4000)
        box.plugloom("log")
        with sqlite3.connect(box.plugloom_home / "journal.db") as journal:
            columns = "time, agent_id, agent, card, kind, reason, ms, tokens, data"
            for _ in range(copies - 1):
                journal.execute(f"INSERT INTO journal ({columns}) SELECT {columns} FROM journal WHERE id <= 2000")
    apis = [stack.enter_context(control(box)) for box in boxes]
    page = ("/", "/v1/capabilities", "/v1/defaults", "/v1/journal?agent=project-main&effects=true")
    tasks = {
        "ls": lambda i: boxes[i].plugloom("ls"),
        "log": lambda i: boxes[i].plugloom("log", "project-main"),
        "the canvas's requests": lambda i: [apis[i].get(path).raise_for_status() for path in page],
    }
    for name, task in tasks.items():
        times = [[_timed(task, i) for i in (0, 1)] for _ in range(15)]
        short, long = (median(one[i] for one in times) for i in (0, 1))
        print(f"{name} with 400,000 entries against 40,000: {long / short:.2f}×")


def _timed(task, *args):
    began = time.perf_counter()
    task(*args)
    return time.perf_counter() - began


def main():
    wanted = os.environ.get("BENCH_ONLY", "").split()
    for measure in (throughput, crowd, big_result, memory, idle, long_journal):
        if not wanted or measure.__name__ in wanted:
            with ExitStack() as stack:
                measure(stack)
