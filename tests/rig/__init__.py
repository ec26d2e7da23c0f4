"""Support for tests and benchmarks: the shipped test kit, on the programs that script/setup pinned."""

import os
import shutil
from pathlib import Path

from plugloom.testing.model import ScriptedModel
from plugloom.testing.sandbox import Sandbox
from plugloom.testing.waiting import until

__all__ = ["ROOT", "TOOLS", "pinned_sandbox", "until"]

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"


def pinned_sandbox(model: ScriptedModel) -> Sandbox:
    """A sandbox whose PATH holds the pinned programs and the system's, but not the CLIs that the person installed."""
    sandbox = Sandbox(model, path=[TOOLS / "bin", *os.defpath.split(os.pathsep)])
    if not shutil.which("node", path=sandbox.env["PATH"]):
        raise FileNotFoundError("Node.js is missing: run script/setup")
    sandbox.env["PLUGLOOM_DEADLINE"] = "1"  # a busy machine must not look like a hung plugin
    return sandbox
