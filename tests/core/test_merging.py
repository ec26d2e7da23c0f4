"""What several plugins' answers come to, and what the gate lets through."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugloom import (
    Approve,
    Block,
    Capability,
    PermissionAsked,
    Plugin,
    Prompted,
    Rewrite,
    Started,
    Tell,
    ToolCall,
    ToolCalled,
    ToolFinished,
    TurnEnded,
)
from plugloom.model.capabilities import Support
from plugloom.runtime import awaiting, tells
from plugloom.runtime.pipeline import handle
from plugloom.testing import Harness
from plugloom.testing.fakes import FakeCli

CALL = ToolCall(
    "Bash", {"command": "git status", "timeout": 600000, "run_in_background": True, "description": "d"}, "1"
)


def plugin(name, needs=(Capability.EVENTS,), **handlers):
    def method(answer):
        return lambda self, event: answer(event)

    return type(name, (Plugin,), {"needs": needs, **{event: method(answer) for event, answer in handlers.items()}})


def prefixing(word):
    return plugin(
        word, (Capability.REWRITE,), tool_called=lambda e: Rewrite(command=f"{word} {e.call.args['command']}")
    )


Yes = plugin("Yes", (Capability.APPROVE,), permission_asked=lambda e: Approve("why not"))
Quiet = plugin("Quiet", tool_called=lambda e: None)


def board(*plugins, cli=None):
    agent = Harness(cli=cli)
    for one in plugins:
        agent.on(one)
    return agent


@pytest.mark.parametrize("order", [1, -1])
def test_a_rewrite_keeps_other_fields_and_survives_a_plugin_with_no_opinion(order):
    """field fault: rewrite-drops-fields, plugin-composition"""
    outcome = board(*[prefixing("rtk"), Quiet][::order]).send(ToolCalled(CALL, "allow"))
    assert outcome.rewrite == {**CALL.args, "command": "rtk git status"}


def test_rewrites_chain_while_others_see_the_call_as_the_model_wrote_it():
    """field fault: plugin-composition"""
    seen = []
    watching = plugin(
        "Watching", tool_called=lambda e: seen.append(e.call), tool_finished=lambda e: seen.append(e.call)
    )
    agent = board(prefixing("rtk"), watching, prefixing("nice"))

    rewrite = agent.send(ToolCalled(CALL, "allow")).rewrite
    agent.send(ToolFinished(ToolCall("Bash", rewrite, CALL.id)))

    assert rewrite["command"] == "nice rtk git status"
    assert seen == [CALL, CALL]


def test_tells_add_up_in_arrow_order_and_what_does_not_fit_goes_next():
    cli = FakeCli()
    cli.tell_limit = 100
    agent = board(*(plugin(letter, prompted=lambda e, t=letter * 45: Tell(t)) for letter in "ABC"), cli=cli)
    assert agent.prompt().tells == ["A" * 45, "B" * 45]
    assert agent.tool("Read").tells == ["C" * 45]
    (cut,) = board(plugin("Long", prompted=lambda e: Tell("x" * 500)), cli=cli).prompt().tells
    assert len(cut) == 100 and cut.endswith("[cut to fit]")


def test_text_waits_for_an_event_that_can_carry_it_to_its_own_reader():
    agent = board(plugin("Early", tool_called=lambda e: Tell(f"for {e.subagent}")))
    assert agent.send(ToolCalled(CALL, subagent="sub")).tells == []
    assert not [entry for entry in agent.journal if entry.kind == "tell"]
    assert agent.prompt().tells == []
    assert agent.send(ToolFinished(CALL, subagent="sub")).tells == ["for sub"]


def test_removing_an_arrow_drops_its_waiting_text_unless_it_is_meant_to_last():
    class Leaving(Plugin):
        def started(self, event):
            return Tell("never sent")

        def disconnected(self, why):
            self.agent.tell_next(why)

    agent = Harness(Leaving)
    agent.send(Started())
    agent.off()
    assert agent.prompt().tells == ["removed"]
    assert agent.prompt().tells == []


def test_system_prompt_text_lasts_for_the_context_and_falls_back_where_it_cannot():
    front = plugin("Front", prompted=lambda e: Tell("first", where="system_start"))
    agent = board(front)
    assert agent.prompt().tells == [] and tells.system_prompt(agent.agent) == ("first", "")
    agent.send(Started("clear"))
    assert tells.system_prompt(agent.agent) == ("", "")
    assert board(front, cli=FakeCli({Capability.SYSTEM_PROMPT: Support("no", "No.")})).prompt().tells == ["first"]


def test_an_agent_is_sent_back_a_bounded_number_of_times():
    agent = board(plugin("Again", turn_ended=lambda e: Block("go on")))
    agent.prompt()
    assert [agent.send(TurnEnded()).block for _ in range(6)] == ["go on"] * 5 + [None]
    assert agent.agent.status == "idle"
    agent.prompt()
    assert agent.send(TurnEnded("interrupted")).block is None


def test_an_approval_needs_the_persons_grant():
    sneaky = board(plugin("Sneaky", permission_asked=lambda e: Approve()))
    assert not sneaky.send(PermissionAsked(CALL)).approve
    assert sneaky.journal[-1].reason == "approve: you have not granted this arrow approvals"
    assert sneaky.agent.status == "waiting"


def test_nothing_is_put_on_record_as_done_when_the_cli_did_not_wait():
    no_late_answer = FakeCli({Capability.ANSWER: Support("no", "It takes no answer to an open dialog.")})
    agent = board(Yes, prefixing("rtk"), cli=no_late_answer)
    for event in (ToolCalled(CALL, "allow"), PermissionAsked(CALL)):
        outcome = agent.run(handle(agent.board, agent.agent, event))
        assert not outcome.approve and outcome.rewrite is None and agent.journal[-1].kind == "refused"


def test_the_cli_waits_only_on_events_that_some_arrow_can_answer():
    class Looking(Plugin):
        def tool_called(self, event: ToolCalled) -> None: ...

    agent = Harness(Looking)
    assert agent.board.awaited(agent.agent) == set()
    agent.on(Yes)
    assert agent.board.awaited(agent.agent) == {PermissionAsked}
    agent.on(plugin("Start", started=lambda e: Tell("x")))
    assert agent.board.awaited(agent.agent) == {PermissionAsked, Started, Prompted, ToolFinished}


KINDS = {
    "rewrites": lambda n: prefixing(f"w{n}"),
    "blocks": lambda n: plugin(f"B{n}", tool_called=lambda e: Block("no")),
    "refuses": lambda n: plugin(f"R{n}", permission_asked=lambda e: Block("no")),
    "approves ungranted": lambda n: plugin(f"U{n}", permission_asked=lambda e: Approve()),
    "approves too early": lambda n: plugin(f"E{n}", tool_called=lambda e: Approve()),
    "tells": lambda n: plugin(f"T{n}", tool_called=lambda e: Tell(f"t{n}")),
    "dangerous": lambda n: type(f"D{n}", (Yes,), {}),
}


@given(
    kinds=st.lists(st.sampled_from(list(KINDS)), max_size=6),
    verdict=st.sampled_from(["allow", "ask", "deny", "unknown"]),
    ruled=st.booleans(),
    planning=st.booleans(),
    tool=st.sampled_from(["Bash", "Write", "AskUserQuestion", "ExitPlanMode"]),
)
def test_never_more_permitted_than_without_plugloom_outside_dangerous_mode(kinds, verdict, ruled, planning, tool):
    agent = Harness(strict=False)
    for number, kind in enumerate(kinds):
        agent.on(KINDS[kind](number))
    agent.agent.planning, call = planning, ToolCall(tool, CALL.args, "1")

    before = agent.send(ToolCalled(call, verdict, ruled))
    asked = agent.send(PermissionAsked(call, ruled)) if verdict in ("ask", "unknown") and not before.block else None

    may_approve = "dangerous" in kinds and not ruled and not planning and tool in ("Bash", "Write")
    may_approve &= "refuses" not in kinds
    applies = (
        "rewrites" in kinds and "blocks" not in kinds and (verdict == "allow" or (verdict != "deny" and may_approve))
    )
    assert (before.block is not None) == ("blocks" in kinds)
    assert (before.rewrite is not None) == before.approve == applies
    assert asked is None or asked.approve == may_approve
    if applies:
        words = [f"w{number}" for number, kind in enumerate(kinds) if kind == "rewrites"]
        assert before.rewrite == {**CALL.args, "command": " ".join([*words[::-1], "git status"])}
    assert agent.send(ToolFinished(call)).tells == [f"t{n}" for n, kind in enumerate(kinds) if kind == "tells"]
    agent.close()


def test_a_plugin_that_judges_no_reads_neither_gets_them_nor_holds_them_up():
    guard = plugin("Guard", tool_called=lambda e: Block("no"))
    guard.judges_reads = False
    agent = Harness(guard)
    waits = awaiting.of(agent.agent)
    assert (waits.events, waits.around_writes) == (set(), {ToolCalled})
    for command, block in [("cat notes | head", None), ("cat notes > copy", "no")]:
        assert agent.send(ToolCalled(ToolCall("Bash", {"command": command}))).block == block
