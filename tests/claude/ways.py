"""The ways in which plugloom comes to run Claude Code. Each is chosen by plugloom itself, from the version."""

import shlex
from dataclasses import dataclass

from tests.rig import TOOLS

READY = "❯"
"""On the screen once Claude takes a prompt. A status line hides the usual hint."""


@dataclass(frozen=True)
class Way:
    name: str
    script: str = ""
    """What `claude` runs, if not just the pinned version."""

    def install(self, sandbox):
        if self.script:
            sandbox.write(sandbox.bin / "claude", f'#!/bin/sh\n{self.script} "$@"\n', executable=True)

    def prepare(self, sandbox, settings=None):
        self.install(sandbox)
        sandbox.prepare("claude", settings)

    def __str__(self):
        return self.name


_PINNED = shlex.quote(str(TOOLS / "bin/claude"))
ON_MOD = Way("mod")
ON_HOOKS = Way("hooks", f'[ "$1" = --version ] && exec echo 2.1.300\nexec {_PINNED}')
