"""What the command hook costs, against the interpreter that it runs in."""

import json
import resource
import sys
import time
from statistics import median

from plugloom.testing.model import ScriptedModel
from tests.rig import pinned_sandbox, until

ROUNDS = 200
PAYLOAD = json.dumps({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "1"})


def seconds(box, argv):
    """By the clock, and the processor time of the process itself."""
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    box.run(argv, input=PAYLOAD, check=True, timeout=None)  # with a timeout, the wait would poll
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main():
    with ScriptedModel() as model, pinned_sandbox(model) as box:
        box.write(box.bin / "codex", "#!/bin/sh\necho started; exec sleep 600\n", executable=True)
        box.start(["plugloom", "codex"]).stdout.readline()
        (client,) = until(lambda: list(box.plugloom_home.glob("run/agents/*/hook.pyc")))
        bare = [sys.executable, "-I", "-S", box.write("empty.py", "")]
        commands = (bare, [*bare[:3], client, "PreToolUse"])
        times = [[seconds(box, argv) for argv in commands] for _ in range(ROUNDS)]
        assert not list(client.parent.glob("missed-*")), "the host did not answer"
        empty, hook = (sorted(1000 * one[i][0] for one in times) for i in (0, 1))
        print(f"the hook client, end to end: p50 {median(hook):.1f} ms, p95 {hook[int(ROUNDS * 0.95)]:.1f} ms")
        print(f"a bare python -I -S: p50 {median(empty):.1f} ms  {median(hook) / median(empty):.2f}×")
        bare_cpu, hook_cpu = (median(one[i][1] for one in times) for i in (0, 1))
        print(f"the client's own processor time, without the host's answer: {hook_cpu / bare_cpu:.2f}×")
