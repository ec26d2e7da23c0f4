import asyncio
import logging

import pytest

from plugloom import Answer, Capability, Policy, Prompted, Started, Stepped, TurnEnded, Unavailable, Usage
from plugloom.model.capabilities import Support
from plugloom.plugins.observer import Observer
from plugloom.plugins.observer.backoff import Backoff
from plugloom.plugins.observer.options import ObserverOptions
from plugloom.testing import Harness
from tests.observer.helpers import note, recorded, steps, turn

NO = Support("no", "No.")


def held(agent, text):
    """An answer that comes when the returned function is called."""
    gate = asyncio.Event()

    async def answer(_):
        await gate.wait()
        return Answer(text)

    async def release():
        gate.set()

    agent.cli.answers.append(answer)
    return lambda: agent.run(release())


def test_it_looks_at_every_sixth_step_of_the_main_agents_turn(agent):
    for _ in range(6):
        agent.send(Stepped(subagent="a1"))
    turn(agent, count=5)
    turn(agent, *["learn: none"] * 9, count=19)
    assert recorded(agent, field="step") == [6, 12, 18]
    assert recorded(agent) == ["none"] * 3
    assert agent.band() == ""
    assert agent.board.awaited(agent.agent) == set()


def test_with_nothing_to_fork_it_does_nothing(agent):
    turn(agent, count=12)
    assert (len(agent.cli.asked), recorded(agent), agent.health.state) == (2, [], "live")


def test_each_reason_not_to_look_is_traced(agent, caplog):
    caplog.set_level(logging.DEBUG, "plugloom")
    release = held(agent, note())
    agent.prompt()
    steps(agent, 12)
    release()
    steps(agent)
    agent.send(TurnEnded())
    turn(agent)
    assert len(agent.cli.asked) == 1
    for said in ("6: looking", "a look is under way", "this turn already had a note", "a note is showing"):
        assert said in caplog.text


def test_it_does_not_look_with_nowhere_to_show_a_note(agent):
    agent.cli.supports = {Capability.DRAW: NO, Capability.TOAST: NO}
    turn(agent, note())
    assert agent.cli.asked == []
    assert agent.health.state == "partly" and "offscreen=true" in agent.health.reason
    agent.on(Observer, {"offscreen": True})
    turn(agent)
    assert recorded(agent) == ["shown"]


def test_with_no_route_the_arrow_says_partly(agent):
    agent.cli.supports = {Capability.ASK: NO}
    turn(agent, note())
    assert agent.cli.asked == []
    assert agent.health.state == "partly" and "`provider` option" in agent.health.reason


@pytest.mark.parametrize(("ignored", "skips"), [(1, 0), (2, 0), (3, 1), (4, 2), (5, 4), (6, 8), (7, 16), (99, 16)])
def test_back_off(ignored, skips):
    backoff = Backoff()
    for _ in range(ignored):
        backoff.typed_past(ObserverOptions())
    assert sum(backoff.skip() for _ in range(40)) == skips


def test_typing_past_notes_skips_looks_until_a_real_answer(agent):
    for number in range(3):
        turn(agent, note(f"Note {number}."))
        turn(agent, count=0)
        agent.send(Prompted("A task has ended.", by_person=False))
        assert f"Note {number}." in agent.band()
        turn(agent, count=0)
        assert agent.band() == ""
    agent.reload()
    turn(agent, note("Note 3."), count=12)
    assert recorded(agent, field="step") == [6, 6, 6, 12]
    agent.press("Dismiss")
    turn(agent, note("Note 4."))
    turn(agent, count=0), turn(agent, count=0), turn(agent, "learn: none")
    assert recorded(agent, field="step")[4:] == [6, 6]
    assert recorded(agent, "answered", "answer") == ["ignored"] * 3 + ["dismissed", "ignored"]


@pytest.mark.parametrize("event", [Prompted("Next."), Started("clear")])
def test_an_answer_that_comes_too_late_is_stale(agent, event):
    release = held(agent, note())
    turn(agent)
    agent.send(event)
    release()
    assert (recorded(agent), agent.band(), agent.plugin.shared["shown"]) == (["stale"], "", [])


def test_a_failure_shows_on_the_arrow_until_a_look_works():
    async def refuse(_):
        raise Unavailable("API error 529.")

    agent = Harness(Observer, {"timeout": 0.05})
    held(agent, note())
    turn(agent)
    agent.until(lambda: recorded(agent))
    turn(agent, refuse)
    assert agent.health.state == "partly" and "529" in agent.health.reason
    turn(agent, "I will go on with the task.")
    assert recorded(agent) == ["timed_out", "failed", "parse_failed"]
    assert agent.health.state == "live"


def test_repeats_are_dropped_across_agents_and_restarts_but_contradictions_are_not(agent):
    turn(agent, note("CI installs with pnpm, not npm.", "topic: package manager"))
    other = agent.another(Observer)
    other.reload()
    turn(other, note("ci installs with PNPM, not npm", "repeats: no"))
    turn(other, note("The build uses pnpm.", "topic: tools", "repeats: yes"))
    turn(other, note("The build uses pnpm.", "topic: Package manager"))
    turn(other, note("CI installs with npm, not pnpm.", "topic: package manager", "repeats: no"))
    assert recorded(other) == ["deduped"] * 3 + ["shown"]
    assert "- CI installs with pnpm, not npm. [package manager]" in other.cli.asked[0]


def test_a_known_topic_is_listed_and_dropped(agent):
    turn(agent, note("Caching costs.", "topic: prompt caching"))
    agent.press("Know this already")
    turn(agent, note("Cache writes are dear.", "topic: Prompt caching", "repeats: no"))
    assert "person knows:\n- prompt caching" in agent.cli.asked[1]
    assert (recorded(agent), agent.band()) == (["shown", "deduped"], "")


def test_the_last_fifty_notes_are_remembered_and_all_stay_in_the_pane(agent):
    for number in range(53):
        turn(agent, note(f"Note {number}."))
        agent.press("Dismiss")
    assert [shown["text"] for shown in agent.plugin.shared["shown"]] == [f"Note {n}." for n in range(3, 53)]
    assert "Note 53 of 53" in agent.pane()


def look(agent, model, usage):
    looks = len(recorded(agent))
    turn(agent, Answer("learn: none", usage, model))
    agent.until(lambda: len(recorded(agent)) > looks)


def test_the_budget_holds_across_agents_until_midnight():
    agent = Harness(Observer, {"budget": "$0.03"})
    look(agent, "claude-sonnet-4-5", Usage(input=1000, output=100, cache_read=100_000))
    assert recorded(agent, field="estimated_cost") == [pytest.approx(0.003 + 0.0015 + 0.03)]
    assert agent.card().splitlines()[1].split() == ["agent-1", "claude-sonnet-4-5", "1", "1,100", "100,000", "$0.0345"]
    other = agent.another(Observer, {"budget": 0.03})
    turn(other, note())
    assert other.cli.asked == []
    assert other.health.state == "partly" and "budget of $0.0300 is spent" in other.health.reason
    other.advance(86_400 + 3600)
    assert other.health.state == "live"


def test_a_question_that_times_out_counts_towards_the_budget():
    agent = Harness(Observer, {"timeout": 0.05, "token_budget": 1000})
    held(agent, note())
    turn(agent)
    agent.until(lambda: recorded(agent))
    assert recorded(agent) == ["timed_out"]
    assert "budget of 1,000 tokens is spent" in agent.health.reason


def test_a_long_prompt_pays_its_tiers_price(agent):
    look(agent, "claude-sonnet-4-5", Usage(input=1000, cache_read=200_000))
    assert recorded(agent, field="estimated_cost") == [pytest.approx(0.006 + 0.12)]


def test_a_release_newer_than_the_price_list_is_priced_as_the_one_before(agent):
    look(agent, "claude-haiku-4-9", Usage(input=1000))
    assert recorded(agent, field="estimated_cost") == [pytest.approx(0.001)]


def test_a_budget_that_cannot_be_kept_stops_it_and_tokens_can_be_limited():
    agent = Harness(Observer, {"budget": 5})
    look(agent, "unheard-of", Usage(input=900))
    assert "`token_budget` option" in agent.health.reason and "unknown" in agent.card()
    agent.on(Observer, {"budget": "", "token_budget": 1000})
    look(agent, "unheard-of", Usage(input=900))
    assert "1,000 tokens is spent" in agent.health.reason


def set_policy(agent, **ruled):
    async def apply():
        agent.board.set_policy(Policy(**ruled))

    agent.run(apply())


def test_a_policy_applies_live(agent):
    release = held(agent, note())
    turn(agent)
    set_policy(agent, private="HIPAA.")
    release()
    turn(agent, note())
    assert tuple(agent.health) == ("unsupported", "HIPAA.")
    set_policy(agent, local_only="Local only.")
    turn(agent)
    assert agent.health.state == "partly" and "Local only." in agent.health.reason
    assert (len(agent.cli.asked), agent.band()) == (1, "")


def edit(agent, new):
    agent.tool("Edit", file_path="app.py", old_string="limit = 1", new_string=new)


def test_it_looks_at_a_turn_s_end_if_there_are_changes_that_it_has_not_seen(agent):
    agent.cli.answers += ["learn: none"] * 3
    agent.prompt()
    edit(agent, 'limit = 9000\nkey = "AKIAIOSFODNN7EXAMPLE"')
    agent.send(TurnEnded())
    agent.until(lambda: recorded(agent))
    (question,) = agent.cli.asked
    assert "-limit = 1\n+limit = 9000" in question
    assert "AKIAIOSFODNN7EXAMPLE" not in question

    agent.prompt()
    edit(agent, "limit = 2")
    steps(agent, 5)
    agent.until(lambda: len(recorded(agent)) == 2)
    agent.send(TurnEnded())
    assert len(agent.cli.asked) == 2
    assert "+limit = 2" in agent.cli.asked[1]
    assert "9000" not in agent.cli.asked[1]


@pytest.mark.parametrize("options", [{"at_end": False}, {"token_budget": 0}])
def test_the_look_at_the_end_can_be_switched_off_and_keeps_the_budget(options):
    agent = Harness(Observer, options)
    agent.prompt()
    edit(agent, "limit = 2")
    agent.send(TurnEnded())
    assert (agent.plugin._looking, agent.cli.asked) == (False, [])
