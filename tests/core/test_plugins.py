"""What a plugin is given, and what happens when it is wrong."""

import asyncio
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from plugloom import (
    Button,
    Capability,
    Compacted,
    Partly,
    Plugin,
    Policy,
    Refused,
    Started,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    Tell,
    ToolFinished,
    TurnEnded,
)
from plugloom.model.capabilities import Support
from plugloom.runtime import strikes
from plugloom.runtime.card import check
from plugloom.testing import Harness
from plugloom.testing.fakes import FakeCli


class CargoCheck(Plugin):
    """Ask for a cargo check after a manifest changes."""

    def tool_finished(self, event: ToolFinished) -> Tell | None:
        if any(path.name == "Cargo.toml" for path in event.call.edits):
            return Tell("Run cargo check before going on.")
        return None


def test_a_plugin_is_tested_in_three_lines():
    agent = Harness(CargoCheck)
    assert agent.tool("Edit", file_path="app/Cargo.toml").tells == ["Run cargo check before going on."]
    assert agent.tool("Read", file_path="app/Cargo.toml").tells == []


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ({"tool_finshed": lambda self, event: None}, "Did you mean tool_finished?"),
        ({"on_prompted": lambda self, event: None}, "Did you mean prompted?"),
        ({"toolCalled": lambda self, event: None}, "Did you mean tool_called?"),
        ({"turn_ended": lambda self: None}, "must take self and one argument"),
        ({"api": 99}, "needs plugin API 99"),
        ({"needs": ["teleport"]}, "asks for 'teleport'"),
        ({"Options": dict}, "must be a pydantic model"),
    ],
)
def test_mistakes_are_errors_at_load(body, error):
    with pytest.raises(Refused, match=re.escape(error)):
        check(type("Wrong", (Plugin,), body))


def test_a_handler_under_another_name_is_known_by_its_annotation():
    class Wrong(Plugin):
        def after_tool(self, event: ToolFinished): ...

    with pytest.raises(Refused, match=r"Wrong.after_tool \(line \d+\) is no event. Did you mean tool_finished"):
        check(Wrong)


class Settings(Plugin):
    class Options(BaseModel):
        level: Literal["lite", "full"] = "full"
        rows: int = 4
        quiet: bool = False
        file: Path | None = None
        words: list[str] = []
        span: str = Field("1h", alias="for")

    def prompted(self, event):
        return Tell("prompted")

    def tool_finished(self, event):
        return Tell("finished")


def test_typed_options_take_their_fields_shape_and_add_to_earlier_ones():
    agent = Harness(
        Settings, {"rows": "7", "quiet": "yes", "file": "a/../r.json", "words": "x, y", "for": "5"}, cwd="/p"
    )
    assert agent.on(Settings, {"level": "lite", "rows": ""}).plugin.options.model_dump() == {
        "level": "lite",
        "rows": 4,
        "quiet": True,
        "file": Path("/p/r.json"),
        "words": ["x", "y"],
        "span": "5",
    }


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"levl": "lite"}, "has no option 'levl'. Did you mean level?"),
        ({"level": "most"}, "level: it must be 'lite' or 'full'"),
        ({"rows": "many"}, "rows: it must be a whole number"),
        ({"rows": "true"}, "rows: it must be a number"),
        ({"rows": "1e999"}, "rows: it must be a number"),
        ({"events": "promted"}, "Did you mean prompted"),
    ],
)
def test_a_wrong_option_is_named_and_changes_nothing(options, error):
    agent = Harness(Settings, {"rows": 9})
    with pytest.raises(Refused, match=re.escape(error)):
        agent.on(Settings, options)
    assert agent.plugin.options.rows == 9 and agent.health.state == "live"


@pytest.mark.parametrize("events", ["prompted", "Prompted,TurnEnded", ["prompted"]])
def test_events_limits_what_reaches_the_plugin(events):
    agent = Harness(Settings, {"events": events})
    assert (agent.prompt().tells, agent.tool("Read").tells) == (["prompted"], [])


class Keeping(Plugin):
    def connected(self):
        self.words = self.shared.setdefault("words", [])

    def prompted(self, event):
        self.words.append(event.text)


def test_a_change_through_a_kept_reference_is_saved_at_once_if_small_and_soon_if_large():
    agent = Harness(Keeping)
    agent.prompt("small")
    assert b"small" in agent.services.load_shared("keeping")
    for word, then in [("soon", lambda: agent.advance(2)), ("last", agent.off)]:
        agent.prompt("x" * 5000)
        agent.prompt(word)
        then()
        assert word.encode() in agent.services.load_shared("keeping")


def test_new_options_store_the_large_state_that_they_take_over(monkeypatch):
    plugin = type("Keeping", (Keeping,), {"connected": lambda self: setattr(self, "words", self.state.get("words"))})
    agent, stored = Harness(plugin), []
    agent.plugin.words = agent.plugin.state["words"] = ["x" * 5000]
    agent.prompt("seen")
    agent.prompt("unseen")
    monkeypatch.setattr(agent.services, "save_arrow", lambda _, arrow: stored.append(arrow.state))
    agent.on(plugin)
    assert b"unseen" in stored[-1]


def test_what_the_store_refused_is_offered_again_after_the_next_handler(monkeypatch):
    def refuse(*_):
        raise Refused("The disk is full.")

    agent = Harness(type("Keeping", (Keeping,), {"stepped": lambda self, event: None}))
    with monkeypatch.context() as full:
        full.setattr(agent.services, "save_shared", refuse)
        agent.prompt("tea")
    assert b"tea" not in agent.services.load_shared("keeping")
    agent.send(Stepped())
    assert b"tea" in agent.services.load_shared("keeping")


def test_state_outlives_a_reload_and_shared_is_one_for_all_arrows():
    class Counting(Plugin):
        def prompted(self, event):
            self.state.setdefault("seen", []).append(event.text)
            self.shared["all"] = self.shared.get("all", 0) + 1

    first = Harness(Counting)
    second = first.another(Counting)
    first.prompt("a")
    second.prompt("b")
    first.reload()
    assert (first.arrow.state.saved, second.plugin.state) == (b'{"seen":["a"]}', {"seen": ["b"]})
    assert first.services.load_shared("counting") == b'{"all":2}'


def test_timers_and_background_work_end_with_the_arrow():
    done = []

    class Busy(Plugin):
        def connected(self):
            self.after(10, lambda: done.append("early"))
            self.after(100, lambda: done.append("late"))
            self.spawn(self._forever())

        async def _forever(self):
            try:
                await asyncio.Event().wait()
            finally:
                done.append("cancelled")

    agent = Harness(Busy)
    agent.advance(50)
    agent.off()
    agent.advance(500)
    assert done == ["early", "cancelled"]


def test_a_late_arrow_sees_the_past():
    agent = Harness()
    agent.prompt()
    agent.send(SubagentStarted("scan", subagent="a"))
    for _ in range(3):
        agent.tool("Grep", pattern="x", subagent="a")
    agent.tool("Read")
    agent.send(TurnEnded())
    facts = agent.on(CargoCheck).plugin.agent
    sub = facts.subagents["a"]
    assert (facts.status, facts.turn, facts.steps, sub.tools, sub.repeats, sub.steps) == ("working", 1, 1, 3, 3, 3)
    agent.send(SubagentEnded(subagent="a"))
    assert facts.at_rest

    contexts = {facts.context}
    for event in (Started("startup", "one"), Started("resume", "one"), Compacted(), Started("clear", "two")):
        agent.send(event)
        contexts.add(facts.context)
    assert len(contexts) == 4


@pytest.mark.parametrize(
    ("support", "needed", "wanted"),
    [
        (Support("live"), "live", "live"),
        (Support("partly", "Half."), "partly", "partly"),
        (Support("launch", "A flag."), "needs restart", "partly"),
        (Support("no", "Never."), "unsupported", "partly"),
    ],
)
def test_an_arrows_state_follows_what_the_cli_can_do(support, needed, wanted):
    for attribute, state in (("needs", needed), ("wants", wanted)):
        agent = Harness(type("P", (Settings,), {attribute: [Capability.TELL]}), cli=FakeCli({Capability.TELL: support}))
        assert agent.health.state == state and support.note in agent.health.reason
        assert bool(agent.prompt().tells) == (state in ("live", "partly"))


def test_an_arrow_that_a_launch_flag_holds_says_so_when_removed():
    flag = FakeCli({Capability.APPROVE: Support("partly", "A flag.", lasting=True)})
    agent = Harness(type("Yolo", (Plugin,), {"needs": [Capability.APPROVE], "approves_all": True}), cli=flag)
    agent.off()
    assert agent.health.state == "needs restart" and not agent.agent.unattended


@pytest.mark.parametrize(("problem", "state"), [("rtk not found", "failing"), (Partly("A bad save."), "partly")])
def test_a_problem_shows_on_the_arrow(problem, state):
    assert Harness(type("P", (Plugin,), {"problem": lambda self: problem})).health == (state, problem)


def _unsaveable(self, event):
    self.state["set"] = {1}


async def _raises_later(self, event):
    await asyncio.sleep(0)
    raise KeyError("later")


@pytest.mark.parametrize(
    ("handler", "fault"),
    [
        (lambda self, event: 1 / 0, "ZeroDivisionError: division by zero (test_plugins.py, line"),
        (lambda self, event: exit(3), "SystemExit: 3"),
        (lambda self, event: "hello", "returned str; it can return Tell, Block or None"),
        (lambda self, event: [Tell("fine"), 7], "returned int"),
        (lambda self, event: Tell(None), "something other than text"),
        (_unsaveable, "JSON data only"),
        (_raises_later, "KeyError: 'later'"),
    ],
)
def test_a_broken_plugin_harms_no_other_and_is_failing_after_three_faults(handler, fault):
    agent = Harness(Settings, strict=False).on(type("Broken", (Plugin,), {"prompted": handler}))
    states = []
    for _ in range(5):
        assert agent.prompt().tells == ["prompted"]
        states.append(agent.health.state)
    assert states == ["live", "live", "failing", "failing", "failing"]
    assert fault in agent.health.reason and "plugloom/runtime" not in agent.arrow.traceback
    assert [entry.kind for entry in agent.journal].count("fault") == 3
    assert len(agent.toasts) == 1


def test_a_failing_plugin_comes_back_by_itself(monkeypatch):
    class Flaky(Plugin):
        def prompted(self, event):
            return Tell(str(1 / len(event.text)))

    monkeypatch.setattr(strikes, "REST", 0)
    agent = Harness(Flaky, strict=False)
    for _ in range(3):
        agent.prompt("")
    assert agent.health.state == "failing"
    assert agent.prompt("x").tells == ["1.0"] and agent.health == ("live", "")


def test_a_plugin_whose_button_failed_comes_back_with_its_next_event(monkeypatch):
    monkeypatch.setattr(strikes, "REST", 0)
    members = {"pane": lambda self: Button("Go", lambda: 1 / 0), "prompted": lambda self, event: None}
    agent = Harness(type("P", (Plugin,), members), strict=False)
    for _ in range(3):
        agent.press("Go")
    assert agent.health.state == "failing"
    agent.prompt()
    assert agent.health == ("live", "")


def test_a_plugin_that_the_policy_rules_out_does_nothing_until_it_is_allowed_again():
    ticks = []

    class Ticking(Plugin):
        def connected(self):
            ticks.append(self.after(1, self.connected))

    async def set_policy(policy):
        agent.board.set_policy(policy)

    agent = Harness(Ticking)
    agent.run(set_policy(Policy({"*": "No."})))
    agent.advance(5)
    assert (len(ticks), agent.health.state) == (1, "unsupported")
    agent.run(set_policy(Policy()))
    agent.advance(1.5)
    assert (len(ticks), agent.health.state) == (3, "live")


def test_events_that_the_plugin_does_not_take_are_refused():
    with pytest.raises(Refused, match="It takes prompted"):
        Harness(type("P", (Plugin,), {"prompted": lambda self, event: None}), {"events": "stepped"})


@pytest.mark.parametrize(("typed", "stored"), [("on", True), ("Yes", True), ("1", True), ("off", False)])
def test_a_switch_is_stored_as_one_however_it_was_typed(typed, stored):
    class Switched(Plugin):
        class Options(BaseModel):
            loud: bool = False

    assert Harness(Switched, {"loud": typed}).arrow.options["loud"] is stored


def test_the_shares_of_a_handlers_time_add_up_to_it(monkeypatch):
    monkeypatch.setattr("plugloom.runtime.asking.time", SimpleNamespace(perf_counter=iter([0, 0.006]).__next__))
    agent = Harness(type("P", (Plugin,), {"prompted": lambda self, event: [Tell("a"), Tell("b")]}))
    agent.prompt()
    assert [entry.ms for entry in agent.journal if entry.kind == "tell"] == [3, 3]
