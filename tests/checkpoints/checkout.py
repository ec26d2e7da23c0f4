"""A real folder, with agents that run real commands in it through the harness."""

import os
import subprocess
from pathlib import Path

from plugloom import TurnEnded
from plugloom.plugins.checkpoints import Checkpoints, requests
from plugloom.plugins.checkpoints.plans import Choice
from plugloom.testing import Harness

GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "PATH": os.environ["PATH"]} | {
    f"GIT_{who}_{what}": "a@example.test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class Checkout:
    def __init__(self, root, set_up="git init -q -b main"):
        self.root = Path(root).resolve()
        self.root.mkdir(exist_ok=True)
        self.run(set_up)
        self._first = None

    def run(self, command):
        """As the person."""
        done = subprocess.run(["bash", "-ec", command], cwd=self.root, env=GIT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def agent(self, plugin=Checkpoints):
        if self._first:
            return self._first.another(plugin)
        self._first = Harness(plugin, cwd=self.root, snapshots=True)
        return self._first

    def turn(self, agent, *commands, prompt="Go on."):
        """Returns what the model was told."""
        told = agent.prompt(prompt).tells
        for command in commands:
            told += agent.tool("Bash", command=command, work=lambda line=command: self.run(line)).tells
        agent.send(TurnEnded())
        return told

    def diff(self, agent, turn=None):
        return requests.diff(*self._about(agent), turn)

    def undo(self, agent, turn=None, **choice):
        chosen = Choice(**{name: [self.root / path for path in paths] for name, paths in choice.items()})
        plan, _ = requests.undo(*self._about(agent), turn, chosen, None)
        return requests.undo(*self._about(agent), turn, chosen, plan.token)[0]

    def redo(self, agent):
        plan, _ = requests.redo(*self._about(agent), None)
        return requests.redo(*self._about(agent), plan.token)[0]

    def files(self, inside=""):
        return files_in(self.root / inside)

    def _about(self, agent):
        return agent.services.data_dir("checkpoints"), list(agent.board.agents.values()), agent.agent.name


def files_in(root):
    """Every file's mode and bytes, but for those in `.git`."""
    found = {}
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name != ".git"]
        for path in (Path(folder, name) for name in (*names, *inner) if name != ".git"):
            if path.is_symlink():
                found[str(path.relative_to(root))] = os.readlink(path)
            elif path.is_file():
                found[str(path.relative_to(root))] = (path.stat().st_mode, path.read_bytes())
    return found
