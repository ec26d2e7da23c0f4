"""The journal says what the CLI was told, and no answer is lost on the way."""

import asyncio
import subprocess
import sys
import threading

import pytest

from plugloom import (
    Approve,
    Aside,
    Block,
    Capability,
    PermissionAsked,
    Plugin,
    Prompted,
    Refused,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    Tell,
    TokensUsed,
    ToolCall,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    Usage,
)
from plugloom.model.call import calls_in
from plugloom.model.rules import Ruling
from plugloom.runtime import awaiting, guard, surface
from plugloom.runtime.card import check
from plugloom.runtime.health import health
from plugloom.runtime.pipeline import carry_all, handle
from plugloom.testing import Harness
from tests.core.test_merging import CALL, Yes, board, plugin, prefixing


def effects(agent):
    return [(entry.card, entry.kind, entry.reason) for entry in agent.journal if entry.kind != "on"]


def test_a_rewrite_does_not_get_past_a_card_that_would_refuse_the_dialog():
    agent = board(plugin("No", permission_asked=lambda e: Block("not today")), Yes, prefixing("rtk"))
    decision = agent.tool("Bash", command="git commit", verdict="ask")
    assert (decision.rewrite, decision.approve, decision.block) == (None, False, "not today")
    assert ("rtk", "refused", "rewrite: no would refuse the original's dialog") in effects(agent)


@pytest.mark.parametrize("for_person", [False, True])
def test_a_dialog_that_follows_a_rewrite_stays_with_the_person(for_person):
    agent = board(prefixing("rtk"))
    rewrite = agent.send(ToolCalled(CALL, "allow")).rewrite
    assert not agent.send(PermissionAsked(ToolCall("Bash", rewrite, CALL.id), for_person=for_person)).approve
    assert agent.agent.status == "waiting"


def test_the_rules_have_a_say_on_a_dialog_as_written_and_as_rewritten():
    async def ruling(call, cwd):
        return Ruling("ask", "a rule on rtk") if call.command.startswith("rtk") else Ruling("nothing")

    agent = board(Yes, prefixing("rtk"))
    agent.cli.ruling = ruling
    rewrite = agent.send(ToolCalled(CALL, "allow")).rewrite
    assert not agent.send(PermissionAsked(ToolCall("Bash", rewrite, CALL.id))).approve
    assert effects(agent)[-1] == ("yes", "refused", "approve: a rule on rtk")


def test_slow_handlers_work_side_by_side_so_the_last_one_still_blocks():
    all_begun = asyncio.Barrier(3)

    def slow(name, answer):
        async def tool_called(self, event):
            await all_begun.wait()
            return answer

        return type(name, (Plugin,), {"tool_called": tool_called})

    agent = board(slow("A", None), slow("B", None), slow("C", Block("no")))
    assert agent.tool("Bash", command="ls").block == "no"


def test_only_what_the_reply_carries_is_on_record_as_done():
    agent = board(plugin("No", turn_ended=lambda e: Block("go on"), prompted=lambda e: Tell("hello")))
    hung_up = lambda decision: ()  # noqa: E731
    for event in (Prompted("x"), TurnEnded()):
        decision = agent.run(handle(agent.board, agent.agent, event, hung_up))
        assert (decision.tells, decision.block) == ([], None)
    assert effects(agent) == [("no", "refused", "block: the reply to the CLI could not carry it")]
    assert agent.agent.status == "idle"
    assert agent.tool("Read").tells == ["hello"]


def test_an_effect_is_impossible_unless_the_link_declares_it():
    agent = board(plugin("No", tool_called=lambda e: Block("no")))
    agent.cli.effects = {}
    assert agent.send(ToolCalled(CALL)).block is None
    assert effects(agent) == [("no", "refused", "block: this CLI takes no Block on tool_called")]


class Slow(Plugin):
    deadline = 90

    def connected(self):
        self.may_end = threading.Event()

    def turn_ended(self, event) -> Block:
        self.agent.toast("Running the tests.")
        self.may_end.wait(60)
        done = subprocess.run([sys.executable, "-c", "print('1 failed')"], capture_output=True, text=True)
        return Block(done.stdout.strip())


def test_the_cli_waits_for_a_declared_deadline_and_no_other_agent_does(monkeypatch):
    monkeypatch.setattr("plugloom.runtime.asking.SHOWN_AFTER", 0)
    agent = Harness(Slow)
    other = agent.another(plugin("Quick", prompted=lambda e: Tell("at once")))
    assert awaiting.deadline(agent.agent, TurnEnded) == 90
    assert awaiting.deadline(other.agent, TurnEnded) == guard.AWAIT_DEADLINE

    async def begin():
        return asyncio.ensure_future(handle(agent.board, agent.agent, TurnEnded(), lambda decision: [Block]))

    ending = agent.run(begin())
    assert other.prompt().tells == ["at once"]
    agent.until(lambda: agent.band() == "Waiting for slow · 0s")
    agent.plugin.may_end.set()
    assert agent.run(ending).block == "1 failed"
    assert (agent.band(), agent.toasts) == ("", ["Running the tests."])


def test_a_cli_that_waits_less_than_a_deadline_gets_the_other_answers_and_the_arrow_says_so():
    agent = board(Slow, plugin("Quick", turn_ended=lambda e: Block("at once")))
    slow = agent.agent.arrows["slow"]
    assert health(slow).state == "live"
    agent.cli.longest_wait = 55
    assert health(slow) == ("partly", "It may take 90 s, but this CLI waits only 55 s for an answer.")

    assert agent.run(handle(agent.board, agent.agent, TurnEnded(), carry_all, latest=0)).block == "at once"
    slow.plugin.may_end.set()
    agent.until(lambda: ("slow", "refused", "block: the CLI did not wait for an answer") in effects(agent))


@pytest.mark.parametrize(
    ("asker", "stop", "opens"),
    [
        (None, TurnEnded("interrupted"), False),
        ("sub", SubagentEnded("stopped", subagent="sub"), False),
        ("sub", TurnEnded("interrupted"), True),
        (None, SubagentEnded("stopped", subagent="sub"), True),
    ],
)
def test_no_dialog_opens_for_a_call_that_was_stopped_while_a_plugin_was_at_it(asker, stop, opens):
    class Thinker(Plugin):
        def connected(self):
            self.began, self.may_end = asyncio.Event(), asyncio.Event()

        async def permission_asked(self, event) -> Block | None:
            self.began.set()
            await self.may_end.wait()

    agent = Harness(Thinker)
    call = ToolCall("Bash", {"command": "git commit"}, "call-1")

    async def play():
        await handle(agent.board, agent.agent, ToolCalled(call, "ask", subagent=asker), carry_all)
        asking = asyncio.create_task(handle(agent.board, agent.agent, PermissionAsked(call, subagent=asker), carry_all))
        await agent.plugin.began.wait()
        await handle(agent.board, agent.agent, stop)
        agent.plugin.may_end.set()
        await asking

    agent.run(play())
    assert (len(agent.agent.dialogs), agent.agent.status) == ((1, "waiting") if opens else (0, "idle"))


def test_an_answer_that_comes_after_the_cli_has_gone_on_is_on_record_as_refused(monkeypatch):
    agent = Harness(Slow)
    monkeypatch.setattr(guard, "AWAIT_DEADLINE", 0)
    monkeypatch.setattr(guard, "DEADLINE", 0)
    assert agent.run(handle(agent.board, agent.agent, TurnEnded())).block is None
    agent.plugin.may_end.set()
    agent.until(lambda: effects(agent))
    assert effects(agent) == [("slow", "refused", "block: the CLI did not wait for an answer")]


@pytest.mark.parametrize("deadline", [0, -1, 601, "60", float("nan")])
def test_a_deadline_past_the_limit_is_refused_at_load(deadline):
    with pytest.raises(Refused, match="up to 600"):
        check(type("P", (Plugin,), {"deadline": deadline}))


@pytest.mark.parametrize("name", ["programs", "result_words"])
def test_one_word_in_place_of_a_collection_is_refused_at_load(name):
    with pytest.raises(Refused, match=f"P.{name} must be a collection of words"):
        check(type("P", (Plugin,), {name: "git"}))


def test_a_plugin_cannot_change_its_agent():
    agent = Harness(plugin("Quiet"))
    agent.send(SubagentStarted("scan", subagent="a"))
    seen = agent.plugin.agent
    for name in ("name", "my_own"):
        with pytest.raises(AttributeError, match="read-only"):
            setattr(seen, name, 1)
    with pytest.raises(TypeError):
        seen.subagents["b"] = None
    seen.subagents["a"].description = 7
    assert (seen.name, seen.subagents["a"].description) == ("agent-1", "scan")


def test_tokens_add_up_however_late_they_are_reported():
    used, stepped = [], []
    agent = board(plugin("Sum", tokens_used=lambda e: used.append(e.usage), stepped=lambda e: stepped.append(e.usage)))
    for _ in range(3):
        agent.send(Stepped())
        agent.send(TokensUsed(Usage(100, 20)))
    agent.send(Stepped(Usage(100, 20)))
    assert sum(usage.total for usage in used) == sum(usage.total for usage in stepped if usage) == 480


def test_an_action_is_not_sent_under_a_dialog_and_its_result_is_on_record():
    agent = Harness(plugin("Quiet"))
    assert agent.run(agent.plugin.agent.fill("go on"))
    agent.send(PermissionAsked(CALL))
    assert not agent.run(agent.plugin.agent.fill("y"))
    assert agent.cli.input == "go on"
    assert [entry[1:] for entry in effects(agent)] == [
        ("fill", "5 characters"),
        ("refused", "fill: A dialog is showing, and would take the keys."),
    ]


def test_a_call_read_back_from_the_journal_tells_the_same_story():
    agent = board(Yes, prefixing("rtk"), plugin("After", tool_finished=lambda e: Tell("done", "a rule")))
    agent.tool("Bash", command="git commit", verdict="ask", status="error", subagent="a")
    (live,), (stored,) = agent.agent.calls, calls_in(agent.services.journal)
    for call in (live, stored):
        assert (call.summary, call.verdict, call.status, call.subagent) == ("Bash git commit", "ask", "error", "a")
        assert call.lines() == {
            "yes": ["approve: why not"],
            "rtk": ["rewrite to rtk git commit"],
            "after": ["tell: a rule"],
        }


def test_why_leaves_out_what_had_no_bearing_unless_asked():
    agent = Harness(type("P", (Plugin,), {"explain": lambda self, event: [Aside("far"), "near"]}))
    agent.send(ToolCalled(CALL))
    assert surface.explain(agent.agent, agent.agent.calls[-1]) == {"p": ["near"]}
    assert agent.why() == ["far", "near"]


def test_an_approval_keeps_its_whole_command_and_any_other_cut_is_marked():
    command = f"echo {'x ' * 400}> ~/.profile"
    agent = board(plugin("Always", (Capability.APPROVE,), permission_asked=lambda e: Approve()))
    agent.tool("Bash", command=command, verdict="ask")
    asked, approved, finished = list(agent.services.journal)[-3:]
    assert approved.data["on"] == f"Bash {command}"
    assert asked.reason.endswith("…")
    assert finished.reason.endswith("…")


@pytest.mark.parametrize("before", range(255, 300, 5))
def test_a_secret_is_masked_before_the_cut(before):
    agent = Harness()
    command = f"{'#' * before} psql postgres://app:Sup3rS3cretPassw0rd@db/shop"
    agent.send(ToolFinished(ToolCall("Bash", {"command": command})))
    assert "Sup" not in agent.services.journal[-1].reason
