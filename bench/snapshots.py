"""What a call waits for its snapshots, against a `git status` in the same repository."""

import os
import subprocess
import time
from contextlib import ExitStack
from statistics import median

from plugloom.testing.model import shell
from tests.rig.puppets import Puppet, control

from .calls import Setup
from .host import sandbox

CALLS = int(os.environ.get("BENCH_CALLS", 15))
TEXT = "".join(f"line {number} of a file of the usual size\n" for number in range(100))


def repository(box, files):
    for number in range(files):
        box.write(f"src/{number // 1000}/{number // 50}/{number}.txt", f"{number}\n{TEXT}")
    git = "git -c user.name=a -c user.email=a@example.test -c gc.auto=0"
    box.run(["sh", "-c", f"{git} add -A && {git} commit -qm all && sleep 1 && git status"], check=True, timeout=600)


def timed(work, *args, **options):
    began = time.perf_counter()
    work(*args, **options)
    return 1000 * (time.perf_counter() - began)


def time_of_status(box):
    return timed(subprocess.run, ["git", "status"], cwd=box.project, capture_output=True)


def state_kb(box):
    folders = [box.plugloom_home / "snapshots", box.plugloom_home / "data/checkpoints"]
    return sum(file.stat().st_size for folder in folders for file in folder.rglob("*") if file.is_file()) / 1000


def measure(stack, files):
    repository(box := sandbox(stack), files)
    api = stack.enter_context(control(box))
    following, plain = Puppet(box, api, "following"), Puppet(box, api, "plain", cwd=box.home)
    api.delete("/v1/agents/plain/arrows/checkpoints").raise_for_status()
    following.send("turn_ended")  # it returns when the first snapshot is done
    at_first = state_kb(box)

    def call(agent, number, command, work=lambda: None):
        about = {"tool": "Bash", "input": {"command": command}, "id": f"{command}-{number}"}
        waited = timed(agent.send, "tool_called", **about)
        work()
        return waited + timed(agent.send, "tool_finished", text="", **about)

    def change(number):
        box.write(f"src/0/0/{number}.txt", f"{time.time()}\n{TEXT}")

    rows = {name: [] for name in ("status", "reading", "writing", "at once")}
    for number in range(CALLS):
        rows["status"].append(time_of_status(box))
        call(plain, number, "pwd")  # or the host's waking up would count against whichever comes first
        rows["reading"].append(call(following, number, "ls") - call(plain, number, "ls"))
        usual = call(plain, number, "make")
        rows["writing"].append(call(following, number, "make", lambda: change(number)) - usual)  # noqa: B023
        rows["at once"].append(call(following, number, "make more") - usual)
        following.send("turn_ended")  # it returns when the snapshots are done, as a model's next step would

    status, reading, writing, at_once = map(median, rows.values())
    print(
        f"{files:>6,} files: git status {status:5.1f} ms | a reading call {reading:+.1f} ms"
        f" | a writing call {writing:5.1f} ms {writing / status:.2f}× | the next at once {at_once / status:.2f}×"
        f" | on disk {at_first:.0f} kB, and {state_kb(box):.0f} kB after {CALLS} changed files"
    )


def in_claude(stack, files, rounds=5, calls=30):
    """One answer with many calls that each change a file, which is as fast as a real CLI makes them."""
    setups = [Setup(stack, "claude", cards=cards) for cards in (["checkpoints"], [])]
    for setup in setups:
        repository(setup.box, files)
    status = []
    for first in range(0, rounds * calls, calls):
        for setup in setups:
            edits = [shell(f"sed -i s/line/row/ src/0/{n // 50}/{n}.txt") for n in range(first, first + calls)]
            setup.model.on("MEASURE", shell("make"), edits, "measured")  # `make` waits for the first snapshot
            setup.play(["plugloom"])
            setup.medians.append(1000 * (setup.model.turns[-1].time - setup.model.turns[-2].time) / calls)
        status += [time_of_status(setups[0].box) for _ in range(5)]
    added = setups[0].ms - setups[1].ms
    print(f"{files:>6,} files: in Claude Code, call after call {added:+.1f} ms {added / median(status):.2f}×")


def main():
    for files in map(int, os.environ.get("BENCH_FILES", "1000,10000,50000").split(",")):
        with ExitStack() as stack:
            measure(stack, files)
        with ExitStack() as stack:
            in_claude(stack, files)
