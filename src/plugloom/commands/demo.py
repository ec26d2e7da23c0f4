"""`plugloom demo`."""

import signal
import subprocess
import sys
from typing import TYPE_CHECKING

from plugloom.model.errors import Refused

from .desktop import browse
from .output import say, styled

if TYPE_CHECKING:
    from plugloom.demo.tour import Tour


def demo() -> None:
    """Take a tour on the real Claude Code and a scripted model. It needs no account, and touches none of your files."""
    from plugloom.demo.stage import Stage
    from plugloom.demo.tour import Tour
    from plugloom.testing.model import ScriptedModel
    from plugloom.testing.network import isolate
    from plugloom.testing.sandbox import Sandbox

    watched = sys.stdin.isatty() and sys.stdout.isatty()
    if not watched:  # a browser could not reach a canvas behind this
        isolate()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    say("Starting two real CLIs in a throwaway home, on a scripted model…")
    try:
        with ScriptedModel() as model, Sandbox(model) as sandbox:
            tour = Tour(Stage(sandbox), lambda line, style: say(styled(line, style)))
            say(f"shop runs claude, and docs runs {tour.stage.second}.")
            _play(tour, watched)
    except TimeoutError as error:
        raise Refused(f"The tour got stuck. {error}") from None
    except EOFError:
        pass


def _play(tour: "Tour", watched: bool) -> None:
    from plugloom.demo.stage import PROMPTS

    stage = tour.stage
    if watched:
        browse(f"{stage.address.partition('#')[0]}#ticket={stage.api('POST', '/v1/canvas/tickets')}")
        say("Watch them on the canvas:\n  ", styled(stage.address, "underline"))
    for number, scene in enumerate(tour.scenes, 1):
        say(styled(f"\n{number}. {scene.__doc__}", "bold magenta"))
        if watched and input("Enter plays it; s skips to the agent's own terminal. ").strip() == "s":
            break
        scene()
    if not watched:
        say("\nIn a terminal, the demo also opens the canvas, and then hands Claude Code over to you.")
        return
    say(f"\nNow it is yours. Draw arrows on the canvas or with /loom, and try: {'; '.join(PROMPTS)}.")
    input("Enter opens Claude Code here; /exit in it ends the demo. ")
    tour.shop.fit_clients()
    subprocess.run(["plugloom", "attach", "shop"], env=stage.sandbox.env, check=False)
