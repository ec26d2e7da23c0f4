"""Whether 50 busy agents make dragging stutter, and whether a stalled tab slows them."""

import itertools
import math
import multiprocessing
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

from plugloom.testing.model import ScriptedModel
from tests.canvas.tab import Tab, chromium
from tests.rig import pinned_sandbox
from tests.rig.board import host_pid
from tests.rig.puppets import Puppet, control

AGENTS = 50
CALLS_A_SECOND = 2.5
"""For each agent. A call is two events, and changes a radar row on the agent's card."""
ROUNDS = 3
SECONDS = 4

RECORD_FRAMES = """() => {
    const times = (window.frameTimes = []);
    const note = (time) => times === window.frameTimes && times.push(time) && requestAnimationFrame(note);
    requestAnimationFrame(note);
}"""


def main():
    with ScriptedModel() as model, pinned_sandbox(model) as box:
        box.prepare("claude")
        api = control(box)
        api.put("/v1/defaults/reminders", json={"options": {"packs": "git,tests"}}).raise_for_status()
        api.put("/v1/defaults/caveman", json={}).raise_for_status()
        with crowd(box, api) as busy, chromium() as browser:
            dragging(Tab(browser, api), busy)
            stalling(box, lambda: Tab(browser, api), busy)


def dragging(tab, busy):
    tab.node(f"agent-{AGENTS - 1}").wait_for()
    frames = defaultdict(list)
    drag(tab)  # warms the page up
    for _ in range(ROUNDS):
        frames["idle"] += drag(tab)
        with busy([]):
            frames["busy"] += drag(tab)
    tab.context.close()
    report(f"time between frames while dragging among {AGENTS} agents", frames)


def drag(tab):
    """Move an agent round in a circle. Returns the seconds between the frames that were drawn."""
    page = tab.page
    box = tab.node("agent-0").bounding_box()
    x, y = box["x"] + 30, box["y"] + 8
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate(RECORD_FRAMES)
    began = time.monotonic()
    while (turned := (time.monotonic() - began) / SECONDS) < 1:
        page.mouse.move(x + 80 * math.sin(turned * math.tau), y + 80 - 80 * math.cos(turned * math.tau))
    times = page.evaluate("() => [frameTimes, (window.frameTimes = null)][0]")
    assert page.locator(".react-flow__node.dragging").count() == 1
    page.mouse.move(x, y)
    page.mouse.up()
    return [(later - earlier) / 1000 for earlier, later in itertools.pairwise(times)]


def stalling(box, open_tab, busy):
    calls, grown = defaultdict(list), defaultdict(float)

    def measure(condition):
        before = megabytes(box)
        with busy(calls[condition]):
            time.sleep(SECONDS)
        grown[condition] += megabytes(box) - before

    for _ in range(ROUNDS):
        measure("no tab")
        tab = open_tab()
        tab.node(f"agent-{AGENTS - 1}").wait_for()
        measure("live tab")
        debugger = tab.context.new_cdp_session(tab.page)
        debugger.send("Debugger.enable")
        debugger.send("Debugger.pause")
        measure("stalled tab")
        debugger.send("Debugger.disable")
        tab.context.close()
    report("an agent's tool call", calls)
    print("the host's growth: " + ", ".join(f"{size:+.1f} MB with {name}" for name, size in grown.items()))


def report(title, samples):
    """The median and the 95th percentile of each condition, against those of the first."""
    figures = {
        name: (statistics.median(times), statistics.quantiles(times, n=20)[-1]) for name, times in samples.items()
    }
    base = next(iter(figures.values()))
    print(title)
    for name, own in figures.items():
        median, high = (f"{time / usual:5.2f}× ({time * 1000:5.1f} ms)" for time, usual in zip(own, base, strict=True))
        print(f"  {name:12} median {median}   p95 {high}   n={len(samples[name])}")


def megabytes(box):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(host_pid(box))])) / 1024


@contextmanager
def crowd(box, api):
    """Gives `busy(times)`, inside which the agents work. They have a process of their own, apart from Playwright."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=work, args=(box, api, theirs), daemon=True)
    process.start()
    theirs.close()

    @contextmanager
    def busy(times):
        ours.send("start")
        yield
        ours.send("stop")
        times += ours.recv()

    try:
        ours.recv()
        yield busy
    finally:
        process.kill()


def work(box, api, line):
    agents = [Puppet(box, api, f"agent-{number}") for number in range(AGENTS)]
    for agent in agents:
        agent.status("busy")
        agent.subagent("scan")
    turns = enumerate(itertools.cycle(agents))
    line.send("ready")
    while line.recv():
        times, due = [], time.perf_counter()
        while not line.poll(max(due - time.perf_counter(), 0)):
            (number, agent), began = next(turns), time.perf_counter()
            agent.tool("Read", "scan", file_path=f"/src/{number}.py")
            times.append(time.perf_counter() - began)
            due += 1 / (AGENTS * CALLS_A_SECOND)
        line.recv()
        line.send(times)
