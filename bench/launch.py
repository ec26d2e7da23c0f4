"""How long it takes until the CLI starts, and what the command hook costs."""

import sys
import time
from statistics import median

from plugloom.testing.model import ScriptedModel
from tests.rig import pinned_sandbox

ROUNDS = 40


def until_first_output(box, argv):
    began = time.perf_counter()
    child = box.start(argv)
    child.stdout.readline()
    took = time.perf_counter() - began
    child.communicate()
    return took


def main():
    with ScriptedModel() as model, pinned_sandbox(model) as box:
        box.write(box.bin / "claude", "#!/bin/sh\necho 2.1.358\n", executable=True)  # it starts at once
        commands = ([sys.executable, "-c", "print()"], ["plugloom", "claude"])
        times = [[until_first_output(box, argv) for argv in commands] for _ in range(ROUNDS)]
        bare, launch = (1000 * median(one[i] for one in times) for i in (0, 1))
        print(f"a warm launch: {launch:.0f} ms against bare Python's {bare:.0f}  {launch / bare:.2f}×")
