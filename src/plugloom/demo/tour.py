"""The scenes. Each prints what it saw: on the CLI's screen, or in what the model received."""

import re
import shlex
from collections.abc import Callable

from plugloom.testing.terminal import Terminal
from plugloom.testing.waiting import until

from .stage import DRAFT, REMINDER, Stage

Print = Callable[[str, str], None]
"""Takes a line and its style."""


class Tour:
    def __init__(self, stage: Stage, show: Print) -> None:
        self.stage, self._show = stage, show
        self.shop = stage.start("claude", "shop")
        self.docs = stage.start(stage.second, "docs")
        self.scenes = (
            self.reminder,
            self.other_cli,
            self.radar,
            self.token_saver,
            self.caveman,
            self.inbox,
            self.undo,
            self.dangerous,
            self.record,
        )

    def reminder(self) -> None:
        """An arrow goes on and off, in one conversation"""
        for command in (None, "on reminders shop file=rules.json", "off reminders shop"):
            if command:
                self._run(command)
            self._tests("shop", self.shop)

    def other_cli(self) -> None:
        """The same plugin and rules, in another agent"""
        self._run("on reminders docs file=rules.json")
        self._tests("docs", self.docs)

    def radar(self) -> None:
        """Radar shows the subagents above the prompt"""
        self._type("shop", self.shop, "survey the code")
        self.shop.submit("survey the code")
        self._screen(r"● scan src [2-9]s", r"^● .* \d+s · ")
        self._screen(r"(?s)✓ scan src.*✓ try the tests|✓ try the tests.*✓ scan src", r"^✓ .* \d+s · ")

    def token_saver(self) -> None:
        """The token saver shortens a command's output with RTK"""
        if not self.stage.has("rtk"):
            self._run("on tokensaver shop")
            return
        for command in (None, "on tokensaver shop"):
            if command:
                self._run(command)
            self._type("shop", self.shop, "show the history")
            output = self.stage.turn(self.shop, "show the history").results[-1]
            self._model(f"{len(output)} characters, from “{output.splitlines()[0][:50]}”")

    def caveman(self) -> None:
        """Caveman asks for terse answers"""
        self._run("on caveman shop level=ultra")
        self._type("shop", self.shop, "run the tests")
        added = self.stage.turn(self.shop, "run the tests").text.rpartition("prompt.submit hook additional context:")[2]
        self._model(f"“{' '.join(added.split())[:110]}…”")
        self._run("off caveman shop")

    def inbox(self) -> None:
        """The inbox shows what every agent waits for, and takes the answer"""
        self.stage.sandbox.write("notes.txt", DRAFT)
        self._wait_idle("shop", self.shop)
        before = len(self.stage.model.requests)
        self._run("say shop tidy up")
        self._screen("Do you want to proceed", "Do you want to proceed")
        (dialog,) = until(lambda: [item for item in self.stage.api("GET", "/v1/inbox") if item["kind"] == "permission"])
        self._run("inbox")
        self._run(f"answer {dialog['id']} yes")
        self.stage.results_of("tidy up", since=before)
        self._screen("The stray file is gone", "The stray file is gone")

    def undo(self) -> None:
        """Undo brings back what a command destroyed, and the model is told"""
        self._wait_idle("shop", self.shop)
        self._run("diff shop")
        self._run("undo shop --yes")
        self._show(f"$ cat notes.txt\n  {(self.stage.sandbox.project / 'notes.txt').read_text().strip()}", "bold")
        self._type("shop", self.shop, "run the tests")
        told = re.search(r"The user undid .*?\)\.", self.stage.turn(self.shop, "run the tests").text)
        self._model(f"“{told[0]}”" if told else "no word of it")

    def dangerous(self) -> None:
        """Dangerous mode answers permission dialogs, until it is switched off"""
        self._type("shop", self.shop, "stamp the release")
        self.shop.submit("stamp the release")
        self._screen("Do you want to proceed", "Do you want to proceed")
        self.shop.answer("Do you want to proceed", "Escape")
        self._run("on dangerous shop for=5m")
        self._type("shop", self.shop, "stamp the release")
        self.stage.turn(self.shop, "stamp the release")
        made = (self.stage.sandbox.project / "RELEASED").exists()
        self._model(f"the command's result, with no dialog; the file {'is there' if made else 'is missing'}")
        self._screen("dangerous mode", "dangerous mode")
        self._run("off dangerous shop")

    def record(self) -> None:
        """All of it is on record"""
        self._run("log shop --effects")
        self._run("ls")

    def _tests(self, name: str, terminal: Terminal) -> None:
        self._type(name, terminal, "run the tests")
        told = REMINDER in self.stage.turn(terminal, "run the tests").new_text
        self._model(f"the test output, and “{REMINDER}”" if told else "the test output, and nothing more")

    def _run(self, command: str) -> None:
        self._show(f"$ plugloom {command}", "bold")
        for line in self.stage.sandbox.plugloom(*shlex.split(command)).splitlines():
            self._show(f"  {line}", "")

    def _type(self, name: str, terminal: Terminal, prompt: str) -> None:
        self._wait_idle(name, terminal)
        self._show(f"{name} ❯ {prompt}", "cyan")

    def _wait_idle(self, name: str, terminal: Terminal) -> None:
        until(
            lambda: self.stage.api("GET", f"/v1/agents/{name}")["status"] in ("idle", "running"),
            explain=terminal.screen,
        )

    def _model(self, what: str) -> None:
        self._show(f"  the model got {what}", "green")

    def _screen(self, awaited: str, shown: str) -> None:
        for line in self.shop.wait(re.compile(awaited)).splitlines():
            if re.search(shown, line):
                self._show(f"  │ {line.strip().removesuffix('[-]').rstrip()}", "yellow")
