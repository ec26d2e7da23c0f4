"""How long a dialog takes to reach the inbox, and an answer to reach the CLI, in real terminals."""

import os
import time
from itertools import pairwise
from statistics import median

from plugloom.testing.model import ScriptedModel
from tests.conformance.conversation import Conversation
from tests.conformance.driver import ASKED, drivers
from tests.rig import pinned_sandbox
from tests.rig.puppets import control

from .calls import ROUNDS

CLIS = os.environ.get("BENCH_CLIS", "claude opencode codex qwen").split()
PLAIN_CALLS = 4


def one_round(talk, api, number):
    """Seconds for a plain call, for the way of a dialog, and for the way of its answer.

    The dialog's begins as the model is asked for the call. The answer's ends as the model gets the result. So each
    holds part of a whole call besides.
    """
    plain = [talk.driver.shell(f"expr {number} + {n} + 1") for n in range(PLAIN_CALLS)]
    first = len(talk.model.turns)
    talk.prompt(*plain, talk.driver.shell(f"{ASKED} README.md"), f"Round {number} is over.")
    news = {"version": -1, "items": []}
    while not (asking := [item for item in news["items"] if item["kind"] == "permission"]):
        news = api.get("/v1/inbox/news", params={"seen": news["version"]}).json()
    listed = time.monotonic()
    talk.terminal.wait(talk.driver.dialog)
    answered = time.monotonic()
    api.post(f"/v1/inbox/{asking[0]['id']}/answer", json={"choices": ["yes"]}).raise_for_status()
    talk.model.wait_for(lambda _: len(talk.model.turns) - first > PLAIN_CALLS + 1)
    talk.wait_status("idle")
    *times, result = (request.time for request in talk.model.turns[first:])
    return median(later - earlier for earlier, later in pairwise(times)), listed - times[-1], result - answered


def main():
    print(f"{'':<10}{'two plain calls':>16}{'dialog to inbox':>24}{'answer to model':>24}")
    for cli in CLIS:
        with ScriptedModel() as model, pinned_sandbox(model) as box:
            talk = Conversation(drivers()[cli], box).start(options=("--with", "remote"))
            with control(box) as api:
                _, *rounds = (one_round(talk, api, number) for number in range(ROUNDS + 1))
        call, *ways = (1000 * median(column) for column in zip(*rounds, strict=True))
        print(f"{cli:<10}{2 * call:13.1f} ms", *(f"{way:13.1f} ms {way / (2 * call):5.2f}×" for way in ways))
