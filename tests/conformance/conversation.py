"""One agent in a real terminal, and the steps that a person takes with it."""

import itertools
import json
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2

from plugloom.host.saved_launch import SavedLaunch
from tests.rig import until

NAME = "one"
START_SECONDS = 180


@dataclass
class Turn:
    requests: list
    """What the model received, in order. A subagent's requests are among them."""
    dialogs: dict
    """The screen of each permission dialog, by the number of the step that brought it up."""

    @property
    def news(self):
        """All that the model was given in this turn and had not seen before."""
        return "\n".join(request.new_text for request in self.requests)

    def after(self, step):
        """What the model was given in answer to one of its steps."""
        return self.requests[step + 1].new_text


def set_up(driver, box):
    """Make the sandbox the machine of somebody who uses this CLI, with rules and a hook of their own."""
    hook = box.write(box.bin / "own-hook", f"#!/bin/sh\necho ran >>{box.root}/own-hook.log\n", executable=True)
    if other := os.environ.get("CLI_PATH"):  # another version, ahead of the pinned one
        box.env["PATH"] = box.env["PATH"].replace(os.pathsep, f"{os.pathsep}{other}{os.pathsep}", 1)
    return box.prepare(driver.cli, driver.settings(box, hook))


def lines_of(file):
    return file.read_text().splitlines() if file.exists() else []


def fingerprints(box):
    """The content of each file in the home folder, which before any launch are all the person's."""
    return {file.relative_to(box.home): file.read_bytes() for file in box.home.rglob("*") if file.is_file()}


class Conversation:
    def __init__(self, driver, box):
        self.driver, self.box, self.model = driver, box, box.model
        self.cli = set_up(driver, box)
        self.screens = []
        """Each screen that was seen while waiting, as some views pass quickly."""
        self._numbers = itertools.count(1)
        box.write(box.plugloom_home / "plugins/probe.py", Path(__file__).with_name("probe.py").read_text())
        if not driver.tells_after_failures:
            box.write("PROBE-TELL", "")  # the scenes list it, and expect text with the result
        rtk = shutil.which("rtk", path=box.env["PATH"])
        box.write(box.bin / "rtk", f'#!/bin/sh\necho "$*" >>{box.root}/rtk.log\nexec {rtk} "$@"\n', executable=True)

    def start(self, *args, options=(), size=(120, 50)):
        for card in ("radar", "checkpoints"):
            self.box.plugloom("off", card, "--default")
        command = ["plugloom", "run", "--name", NAME, *options, self.driver.cli, *self.driver.args, *args]
        self.terminal = self.box.terminal(command, size=size)
        self.terminal.wait(self.driver.ready or self.cli.ready, START_SECONDS)
        self.cli.wait_keys(self.terminal)
        return self

    def play(self, *scenes):
        """SCENES=name,… in the environment plays only some, for work on an adapter."""
        for scene in scenes:
            if scene.__name__ in os.environ.get("SCENES", scene.__name__).split(","):
                began = time.monotonic()
                try:
                    scene(self)
                except BaseException:
                    print(self.look(), *lines_of(self.box.plugloom_home / "host.log")[-30:], sep="\n")
                    raise
                print(f"{scene.__name__}: {time.monotonic() - began:.0f} s")

    def number(self):
        return next(self._numbers)

    def claims(self, capability):
        return self.driver.support(capability).level

    def api(self, method, path, **request):
        """The control API, for what is asked often: the command line would take a process each time."""
        reply = self.request(method, path, **request)
        assert reply.is_success, reply.text
        return reply.json()

    def request(self, method, path, token=None, **request):
        run = self.box.plugloom_home / "run"
        headers = {"Authorization": f"Bearer {token or (run / 'token').read_text()}"}
        with httpx2.Client(
            transport=httpx2.HTTPTransport(uds=str(run / "host.sock"), verify=False), timeout=60
        ) as host:
            return host.request(method, f"http://localhost/v1{path}", headers=headers, **request)

    @property
    def agent(self):
        return self.api("GET", f"/agents/{NAME}")

    def arrow(self, card):
        return next((arrow for arrow in self.agent["arrows"] if arrow["card"] == card), None)

    def on(self, card, **options):
        return self.api("PUT", f"/agents/{NAME}/arrows/{card}", json={"options": options})

    def off(self, card):
        return self.api("DELETE", f"/agents/{NAME}/arrows/{card}")

    def press(self, button):
        """One of the probe's."""
        self.api("POST", f"/agents/{NAME}/press", json={"button": f"probe/pane/{button}"})

    def seen(self, what):
        """What the probe has written down, oldest first."""
        notes = (line for log in self.box.plugloom_home.rglob("seen.jsonl") for line in lines_of(log))
        return [note for note in map(json.loads, notes) if note["what"] == what]

    def look(self):
        screen = self.terminal.screen()
        if screen not in self.screens[-1:]:
            self.screens.append(screen)
        return screen

    def wait(self, condition, timeout=45):
        return until(lambda: condition(self.look()), timeout, lambda: f"\n{self.look()}")

    def wait_status(self, status):
        until(
            lambda: self.agent["status"] == status, 30, lambda: f"{self.agent['status']}, not {status}\n{self.look()}"
        )

    def has_shown(self, text):
        return any(text in re.sub(r"[\s│┃]+", " ", screen) for screen in self.screens)

    def prompt(self, *steps, words=""):
        """Send a prompt that the model answers with these steps."""
        trigger = f"PROMPT-{self.number()}"
        self.model.on(trigger, *steps)
        self.terminal.submit(f"{words} {trigger}".strip())

    def turn(self, *steps, words="", host=True):
        """A whole turn, with yes to each dialog. Without `host`, nothing is asked of plugloom meanwhile."""
        answer, first, dialogs = f"ANSWER-{self.number()}-END", len(self.model.turns), {}
        dialog = self.driver.dialog
        self.prompt(*steps, answer, words=words)
        while self.wait(lambda screen: answer in screen or (dialog and dialog in screen)) and answer not in self.look():
            requests = len(self.model.turns)
            if not self._stays_open(requests, host):
                continue
            dialogs[requests - first - 1] = self.look()
            self.terminal.press(*self.driver.yes)
            with suppress(TimeoutError):  # a dialog takes no keys in its first moments
                self.wait(lambda _, requests=requests: len(self.model.turns) > requests, timeout=10)
        if host:
            self.wait_status("idle")
        return Turn(self.model.turns[first:], dialogs)

    def answer_dialog(self, keys):
        """A dialog takes no keys in its first moments, so they are pressed until it has gone."""
        for _ in range(5):
            self.terminal.press(*keys)
            with suppress(TimeoutError):
                return self.wait(lambda _: self.agent["status"] != "waiting", timeout=8)
        raise TimeoutError(self.look())

    def _stays_open(self, requests, host):
        """Some CLIs show a dialog for as long as a hook takes to answer it, or a moment after its answer."""

        def gone(screen):
            return self.driver.dialog not in screen or len(self.model.turns) > requests

        with suppress(TimeoutError):
            return not self.wait(gone, timeout=1)
        if host:  # one that stays open must show in the status
            self.wait(lambda screen: gone(screen) or self.agent["status"] == "waiting")
        return not gone(self.look())

    def run(self, *commands, **how):
        """A turn in which the model runs these commands, one a step."""
        return self.turn(*map(self.driver.shell, commands), **how)

    def restart(self, *options):
        """Return once the new process shows the conversation."""
        answer = re.findall(r"ANSWER-\d+-END", "".join(self.screens[-3:]) + self.look())[-1]
        old = SavedLaunch.load(self.box.plugloom_home / "run/agents" / self.agent["id"]).cli
        restarting = self.box.start(["plugloom", "restart", NAME, *options])
        until(lambda: not old.alive or restarting.poll())
        self.terminal._tmux("send-keys", "-R", ";", "clear-history")  # wipe what the old process left
        assert restarting.wait(START_SECONDS) == 0, restarting.stderr.read()
        self.wait(lambda screen: answer in screen, START_SECONDS)
        self.wait(lambda screen: self.driver.resumed in screen)
        self.cli.wait_keys(self.terminal)
