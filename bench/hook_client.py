"""What a command hook costs, against the shell that a CLI starts for it."""

import json
import resource
import shlex
import sys
import time
from statistics import median

from plugloom.adapters.common.hooks.commands import hook_command
from plugloom.host.saved_launch import SavedLaunch
from plugloom.testing.model import ScriptedModel
from tests.rig import pinned_sandbox, until

from .calls import ROUNDS

PAYLOAD = json.dumps({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "1"})


def milliseconds(box, command):
    """By the clock, and the processor time without the host's."""
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    box.run(["bash", "-c", command], input=PAYLOAD, check=True, timeout=None)  # with a timeout, the wait would poll
    return 1000 * (time.perf_counter() - began), 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)


def main():
    with ScriptedModel() as model, pinned_sandbox(model) as box:
        box.write(box.bin / "codex", "#!/bin/sh\necho started; exec sleep 600\n", executable=True)
        box.start(["plugloom", "codex"]).stdout.readline()
        (folder,) = until(lambda: list(box.plugloom_home.glob("run/agents/*")))
        commands = {
            "a shell that does nothing": ":",
            "the hook, with the host's answer": hook_command(SavedLaunch.load(folder).launch, "PreToolUse"),
            "a bare python -I -S": shlex.join([sys.executable, "-I", "-S", "-c", "pass"]),
        }
        rounds = [[milliseconds(box, command) for command in commands.values()] for _ in range(30 * ROUNDS)]
        assert not list(folder.glob("missed*")), "the host did not answer"
    medians = [[median(kind) for kind in zip(*times, strict=True)] for times in zip(*rounds, strict=True)]
    for name, (clock, processor) in zip(commands, medians, strict=True):
        print(f"{name:<36}{clock:6.1f} ms  {clock / medians[0][0]:5.2f}×  processor {processor:5.1f} ms")
