"""All that the conformance suite has to know about one CLI. Each file in drivers/ names its driver `DRIVER`."""

from importlib import import_module
from pathlib import Path

from plugloom import adapters
from plugloom.testing.model import edit, read, shell, subagent

ALLOWED = ("git status", "expr", "ls", "cat")
"""Commands that start like this run without a dialog."""
DENIED = "git branch"
"""Commands that start like this are refused by a rule."""
ASKED = "git add"
"""Commands that start like this bring up a dialog: by the CLI's default where it has one, or else by a rule."""


class Driver:
    cli = ""
    """Its name in plugloom and in the test kit."""
    bulk = True
    """It runs only in `script/test --all`."""
    args = ()
    """For every launch, with and without plugloom."""

    dialog = None
    """On the screen while a permission dialog is open, and only then. None if the CLI never asks."""
    yes = ("Enter",)
    """The keys that allow the command this once."""
    no = ("Escape",)
    """The keys that refuse it."""
    denies = True
    """`settings` can make it refuse a command."""
    tells_after_failures = True
    """A hook runs after a call that failed. Without one, text about it comes with the next result."""
    interrupt = ("Escape",)
    """The keys that stop a turn while the model is thinking."""
    ready = ""
    """On the screen once it takes a prompt, if not what the test kit says."""
    resumed = ""
    """On the screen once a resumed conversation takes a prompt, if that is later than its last answer shows."""
    quit = "/exit"

    volatile = ()
    """Regular expressions for what differs between the model requests of two runs, besides ids and times."""
    forced = ()
    """Regular expressions for what the CLI adds to its requests under plugloom. Its page in docs/clis lists each."""

    def settings(self, box, hook):
        """The person's settings: rules for ALLOWED, ASKED and DENIED, edits without a dialog, and a hook of their own.

        `hook` is an executable to run after each shell command. This may also write files and change `box.env`.
        """
        raise NotImplementedError

    def support(self, capability):
        """What is claimed for this CLI. The suite holds it to that."""
        return adapters.find(self.cli).support(capability)

    def shell(self, command):
        """The model's step that runs a command."""
        return shell(command)

    def edit(self, path, old, new):
        """The model's steps that change a line of a file."""
        return [read(path), edit(path, old, new)]

    def delegate(self, prompt):
        """The model's steps that start a subagent."""
        return [subagent(prompt)]


def drivers():
    """By the name of their file."""
    files = sorted(Path(__file__).with_name("drivers").glob("*.py"))
    return {file.stem: import_module(f"tests.conformance.drivers.{file.stem}").DRIVER for file in files}
