"""docs/guide.md, followed as a reader would: its commands, its prompts, and the output that it shows."""

import json
import re

import pytest

from plugloom.testing.model import shell
from tests.install.ways import offline
from tests.rig import ROOT, TOOLS, until

GUIDE = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
ITEM_ID = re.compile(r"\b[0-9a-f]{8}\b")


def section(title):
    return GUIDE.split(f"\n## {title}\n")[1].split("\n## ")[0]


def blocks(title, language):
    return re.findall(rf"```{language}\n(.*?)```", section(title), re.DOTALL)


class Reader:
    """Types the guide's `console` blocks into the second terminal, and compares what comes back."""

    def __init__(self, sandbox):
        self.sandbox, self.folder, self.item = sandbox, sandbox.home, ""

    def follow(self, title):
        for block in blocks(title, "console"):
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                self._compare(shown, self._run(ITEM_ID.sub(self.item, command)))

    def _run(self, command):
        """Each command has a shell of its own, which ends by saying where a `cd` has led."""
        done = self.sandbox.run(["bash", "-ec", f"{command}\npwd"], cwd=self.folder, check=True)
        *lines, self.folder = done.stdout.splitlines()
        return "".join(f"{line}\n" for line in lines)

    def _compare(self, shown, printed):
        """An ellipsis stands for any text, and an item's id for the real one."""
        pattern = ITEM_ID.sub("([0-9a-f]{8})", re.escape(shown)).replace("…", ".*")
        found = re.fullmatch(pattern, printed, re.DOTALL)
        assert found, f"The guide shows:\n{shown}\nThe command printed:\n{printed}"
        if found.groups():
            self.item = found[1]


def type_the_prompt(title, claude, model, answer):
    prompt, command = re.search(r"^> (Run this command: (.*))", section(title), re.MULTILINE).groups()
    model.on(prompt, shell(command), answer)
    claude.submit(prompt)


def install(sandbox):
    (command,) = blocks("Install", "sh")
    env = offline(sandbox) | {"UV_PYTHON": str(ROOT / ".venv/bin/python")}
    sandbox.run(["/bin/sh", "-ec", command], cwd=ROOT, env=env, check=True, timeout=280)
    sandbox.env["PATH"] = f"{sandbox.home}/.local/bin:{TOOLS}/bin:/usr/bin:/bin"


def trust(sandbox, folder):
    """Stands for the reader's yes in Claude Code's own dialog."""
    file = sandbox.home / ".claude.json"
    state = json.loads(file.read_text())
    state["projects"][str(folder)] = {"hasTrustDialogAccepted": True}
    sandbox.write(file, state)


@pytest.mark.parametrize("installing", [False, pytest.param(True, marks=pytest.mark.bulk)])
def test_the_guide_works_as_written(sandbox, model, terminal, installing):
    def wait_for_the_turn(answer):
        claude.wait(answer)
        until(lambda: "idle" in sandbox.plugloom("ls"))

    if installing:
        install(sandbox)
    cli, reader = sandbox.prepare("claude"), Reader(sandbox)
    trust(sandbox, sandbox.home / "practice")
    (start,) = blocks("Start an agent", "sh")
    claude = terminal(["bash", "-ec", start], cwd=sandbox.home)
    claude.wait(cli.ready)
    until(lambda: "not connected" not in (listed := sandbox.plugloom("ls")) and "idle" in listed)
    reader.follow("Start an agent")

    reader.follow("Add a rule")
    type_the_prompt("Add a rule", claude, model, "I may not delete it.")
    wait_for_the_turn("I may not delete it.")
    assert "Do not delete files." in model.turns[-1].results[-1]
    reader.follow("See why")

    type_the_prompt("Answer from the inbox", claude, model, "The eggs are on the list.")
    until(lambda: "permission" in sandbox.plugloom("inbox"))
    reader.follow("Answer from the inbox")
    wait_for_the_turn("The eggs are on the list.")

    reader.follow("Undo")
    claude.submit("What is on the list?")
    assert "undid your changes to notes.txt" in model.wait_for("What is on the list?").new_text
