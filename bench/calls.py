"""Time a tool call in a real CLI: the gap between two requests to the scripted model, which answers at once."""

import os
from contextlib import ExitStack
from importlib.metadata import entry_points
from itertools import pairwise
from statistics import median

from plugloom.testing.model import ScriptedModel, shell
from tests.rig import pinned_sandbox
from tests.rig.board import journal

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 7))
CALLS = int(os.environ.get("BENCH_CALLS", 60))
WARM_UP = 5
EVERY_CARD = sorted(entry_points(group="plugloom.plugins").names - {"remote"})  # which only changes a launch


def rules(count):
    """Rules of the usual kinds, none of which matches the benchmarks' calls."""
    kinds = (
        lambda n: {"tool": f"Bash(deploy-{n} *)"},
        lambda n: {"tool": f"Bash(command =~ 'migrate{n}\\s+--(up|down)')", "output": {"status": "success"}},
        lambda n: {"tool": f"Edit|Write(file_path ~ '*/module{n}/*.toml')"},
        lambda n: {"tool": "Bash", "output": {"content": f"*error E{n:04}*"}},
    )
    message = {"target": "suffix_system", "content": "Mind this."}
    return {"rules": [kinds[n % len(kinds)](n) | {"message": message} for n in range(count)]}


class Setup:
    """One way to run a CLI, in a sandbox of its own. With `cards`, even none, it runs through plugloom."""

    def __init__(self, stack, cli, *, cards=None, settings=None, args=(), command="echo {n}", rewritten=False):
        self.model = stack.enter_context(ScriptedModel())
        self.box = stack.enter_context(pinned_sandbox(self.model))
        self.cli = self.box.prepare(cli, settings)
        self.cards, self.args, self.rewritten, self.medians = cards, list(args), rewritten, []
        self.model.on("MEASURE", *(shell(command.format(n=n)) for n in range(CALLS)), "measured")
        if cards is not None:
            self.box.write(".plugloom/reminders.json", rules(100))
            for card in ("radar", "checkpoints"):
                self.box.plugloom("off", card, "--default")
            for card in cards:
                self.box.plugloom("on", card, "--default")

    def play(self, launcher):
        self.box.run([*launcher, *self.cli.headless("MEASURE", *self.args, *self.cli.unasked)], check=True, timeout=600)

    def run(self):
        self.model.requests.clear()
        self.play([] if self.cards is None else ["plugloom"])
        times = [request.time for request in self.model.turns]
        assert len(times) == CALLS + 1, f"{len(times)} requests for {CALLS} calls"
        self.medians.append(1000 * median(later - earlier for earlier, later in pairwise(times[WARM_UP:])))
        if self.cards is not None:  # a figure from a run in which plugloom took no part would be worthless
            kinds = [entry["kind"] for entry in journal(self.box, "--limit", "1000")]
            kinds = kinds[len(kinds) - kinds[::-1].index("started") :]
            assert kinds.count("tool_finished") == CALLS and "fault" not in kinds, kinds
            assert kinds.count("rewrite") == CALLS * self.rewritten, kinds

    @property
    def ms(self):
        return median(self.medians)


class InTerminal(Setup):
    """The same in the CLI's terminal interface."""

    def play(self, launcher):
        screen = self.box.terminal([*launcher, self.cli.name, *self.cli.unasked])
        screen.wait(self.cli.ready)
        screen.submit("MEASURE")
        self.model.wait_for(lambda _: len(self.model.turns) > CALLS)
        screen.wait("measured")
        screen.submit("/exit")
        screen.wait_exit()


def compare(make, rounds=ROUNDS):
    """Run the setups in turn, round after round, and print each against the first. Returns their times."""
    with ExitStack() as stack:
        setups = make(stack)
        for _ in range(rounds):
            for setup in setups.values():
                setup.run()
    base = next(iter(setups.values()))
    for name, setup in setups.items():
        ratios = sorted(own / theirs for own, theirs in zip(setup.medians, base.medians, strict=True))
        spread = f"rounds {ratios[0]:.2f}–{ratios[-1]:.2f}"
        print(f"{name:<44}{setup.ms:7.1f} ms  {setup.ms / base.ms:5.2f}×  {setup.ms - base.ms:+7.1f} ms  ({spread})")
    return {name: setup.ms - base.ms for name, setup in setups.items()}
