"""The same rules and calls in the plain CLI, and then in dangerous mode. `-s` prints the counts."""

import os

import pytest

from tests.conformance.conversation import START_SECONDS, Conversation
from tests.rules import dialects, generating

DIALECTS = {
    one.__name__.lower(): one for one in [*dialects.Dialect.__subclasses__(), dialects.ClaudeOnHooks, dialects.Kilo]
}
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "1").split(",")]


def stopped(box, dialect, calls):
    """The calls that were refused or that opened a dialog."""
    generating.furnish(box, calls)
    talk = Conversation(dialect, box)
    steps = [call.step(box.project, **dialect.extra) for call in calls]
    cards, asked = ["--with", "dangerous"], {}
    if not dialect.dialog:
        box.model.on("GO", *steps, "Done.")
        through = [] if dialect.lenient else ["plugloom", "run", *cards]
        box.run([*through, *talk.cli.headless("GO", *dialect.args)], check=True, timeout=280)
    else:
        if dialect.lenient:
            talk.terminal = box.terminal([dialect.cli], size=(120, 50))
            talk.terminal.wait(talk.cli.ready, START_SECONDS)
            talk.cli.wait_keys(talk.terminal)
        else:
            talk.start(options=cards)
        asked = talk.turn(*steps, host=not dialect.lenient).dialogs
        talk.terminal.close()
    results = "\n".join(box.model.turns[-1].results)
    return {call for step, call in enumerate(calls) if step in asked or not call.ran(box.project, results)}


def compare(box, kind, seed, count):
    rules = generating.rules(seed, dict(kind.answers))
    calls = generating.calls(seed, count, file_tools=kind.file_tools)
    touched = {call for call in calls if (call.kind, call.topic) in rules}

    plain = stopped(box, kind(rules, lenient=True), calls)
    dangerous = stopped(box, kind(rules, lenient=False), calls)

    print(
        f"\n{kind.__name__}, seed {seed}: {len(calls)} calls. Rules touch {len(touched)}: the plain CLI stops",
        f"{len(plain & touched)}, dangerous mode {len(dangerous & touched)}. Of the other {len(calls) - len(touched)},",
        f"dangerous mode stops {len(dangerous - touched)}.",
    )
    assert plain & touched, "the rules stop nothing, so they are not written as this CLI takes them"
    assert sorted(map(str, plain & touched - dangerous)) == [], "a rule no longer stops these"
    assert sorted(map(str, dangerous - touched)) == [], "no rule touches these"
    # A CLI reads without asking, so there a spelling that hides a read from it gives plugloom nothing to answer.
    assert sorted(str(call) for call in touched - dangerous if call.kind != "read") == [], "a spelling hid these"


def test_a_few_calls_in_claude(sandbox):
    compare(sandbox, dialects.Claude, seed=0, count=14)


@pytest.mark.bulk
@pytest.mark.timeout(900)
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("cli", DIALECTS)
def test_what_a_rule_stops_stays_stopped_and_all_else_is_approved(sandbox, cli, seed):
    compare(sandbox, DIALECTS[cli], seed, count=int(os.environ.get("CALLS", "20")))
