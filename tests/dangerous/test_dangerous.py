import pytest

from plugloom import PermissionAsked, Refused, ToolCall
from plugloom.plugins.dangerous import Dangerous
from plugloom.testing import Harness

TOUCH = ToolCall("Bash", {"command": "touch x"})


def approves(agent, call=TOUCH, **fields):
    return agent.send(PermissionAsked(call, **fields)).approve


def test_it_approves_for_subagents_too_and_each_approval_is_on_record():
    agent = Harness(Dangerous)
    assert approves(agent)
    assert approves(agent, subagent="a1")
    assert [entry.data["on"] for entry in agent.journal if entry.kind == "approve"] == ["Bash touch x"] * 2
    agent.off()
    assert not approves(agent)


def test_questions_and_plan_reviews_reach_the_person():
    """field fault: auto-approve-scope"""
    agent = Harness(Dangerous)
    calls = [ToolCall("AskUserQuestion"), ToolCall("ExitPlanMode"), TOUCH]
    assert [approves(agent, call) for call in calls] == [False, False, True]


def test_ask_rules_and_plan_mode_stay_in_force():
    agent = Harness(Dangerous)
    assert not approves(agent, ruled=True)
    assert not approves(agent, despite_allow=True)
    assert not approves(agent, planning=True)
    agent.agent.planning = True
    assert not approves(agent)
    assert not approves(agent, ToolCall("Write", {"file_path": "x"}))


@pytest.mark.parametrize(("options", "seconds"), [({}, 3600), ({"for": "90s"}, 90), ({"for": "1h 30 Min"}, 5400)])
def test_it_ends_on_time_whatever_is_restarted(options, seconds):
    agent = Harness(Dangerous, options)
    agent.advance(seconds - 10)
    agent.reload()
    assert approves(agent)
    assert "10s left" in agent.band()
    assert "10s left" in agent.health.reason
    agent.advance(10)
    assert not approves(agent)
    assert not agent.agent.arrows
    assert agent.toasts == ["Dangerous mode's time is up."]


def test_it_approves_nothing_after_a_sleep_that_held_its_timer_back():
    agent = Harness(Dangerous)
    agent.services.time += 3601
    assert not approves(agent)


def test_a_clock_that_is_set_back_adds_no_time_even_across_a_restart():
    agent = Harness(Dangerous)
    agent.advance(3000)
    agent.services.now = lambda: agent.services.time - 86400
    agent.reload()
    agent.advance(590)
    assert approves(agent)
    agent.advance(10)
    assert not approves(agent)


def test_drawing_it_again_gives_the_whole_time_again():
    agent = Harness(Dangerous, {"for": "90s"})
    agent.on(Dangerous, {"for": "1h"}).advance(3000)
    agent.on(Dangerous, {"for": "1h"}).advance(3590)
    assert approves(agent)


def test_always_lasts_until_the_button_is_pressed():
    agent = Harness(Dangerous, {"for": "always"})
    agent.advance(30 * 86400)
    assert approves(agent)
    assert "until switched off" in agent.band()
    assert "agent-1" in agent.card()
    agent.press("Switch off")
    assert not approves(agent)


@pytest.mark.parametrize("span", ["10", 10, "0s", "-5m", "soon", "5ms", "1h and a bit", "9" * 400 + "s"])
def test_a_span_that_cannot_be_read_is_refused(span):
    with pytest.raises(Refused, match=r"for: .* Write it as 90s"):
        Harness(Dangerous, {"for": span})


@pytest.mark.parametrize(
    ("verdict", "words"), [("allow", "no dialog"), ("deny", "stays in force"), ("ask", "approve: dangerous mode")]
)
def test_why(verdict, words):
    agent = Harness(Dangerous)
    agent.tool("Bash", command="touch x", verdict=verdict)
    assert words in " ".join(agent.why())
