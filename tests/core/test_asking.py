"""`Ask`: a dialog that only the person can answer."""

from plugloom import Ask, Block, Capability, PermissionAsked, Plugin, Rewrite, ToolCall, ToolCalled, TurnEnded
from plugloom.model.capabilities import Support
from plugloom.model.decide import NOT_ASKED
from plugloom.plugins.dangerous import Dangerous
from plugloom.plugins.reminders import Reminders
from plugloom.store import agents
from plugloom.testing import Harness

PUSH = ToolCall("Bash", {"command": "git push -f"}, "push")
NO_DIALOG = Support("no", "It cannot show a dialog.")


class Careful(Plugin):
    def tool_called(self, event):
        return Ask("Really push?") if "push" in event.call.command else None


class Wrapper(Plugin):
    needs = (Capability.REWRITE,)

    def tool_called(self, event):
        return Rewrite(command=f"wrap {event.call.command}")


class Strict(Plugin):
    def tool_called(self, event):
        return Block("Never.")


def test_neither_an_approval_nor_a_rewrite_gets_past_it():
    agent = Harness(Wrapper).on(Dangerous).on(Careful)
    for verdict in ("allow", "ask"):
        decision = agent.tool("Bash", command="git push -f", verdict=verdict)
        assert (decision.ask, decision.approve, decision.rewrite) == ("Really push?", False, None)
    assert "approve: a card has put this call to you" in [entry.reason for entry in agent.journal]
    assert {entry.kind for entry in agent.journal if entry.reason == "Really push?"} == {"dialog"}
    assert agent.tool("Bash", command="git add .", verdict="ask").approve


def test_dangerous_mode_leaves_it_open():
    agent = Harness(Careful)
    agent.send(ToolCalled(PUSH, "allow"))
    agent.send(PermissionAsked(PUSH))
    agent.on(Dangerous)
    (item,) = agent.inbox()
    agent.until(lambda: any(entry.kind == "refused" for entry in agent.journal))

    assert (item.reason, agent.cli.responses) == ("Really push?", [])


def test_the_next_host_does_not_approve_it_though_it_has_not_seen_the_call():
    before = Harness(Careful)
    before.send(ToolCalled(PUSH, "allow"))
    after = Harness(Dangerous)
    after.arrow.agent.put_to_person = agents.decode(agents.encode(before.arrow.agent, [])).put_to_person
    without_id = ToolCall("Bash", PUSH.args)

    assert not after.send(PermissionAsked(PUSH)).approve
    assert not after.send(PermissionAsked(without_id)).approve
    assert after.send(PermissionAsked(without_id, subagent="another")).approve
    after.send(TurnEnded())
    assert after.send(PermissionAsked(without_id)).approve


def test_a_block_beats_it():
    decision = Harness(Careful).on(Strict).tool("Bash", command="git push")
    assert (decision.block, decision.ask) == ("Never.", None)


def test_with_no_dialog_the_call_is_refused_and_the_arrow_says_so():
    agent = Harness(Careful)
    agent.cli.supports[Capability.DIALOG] = NO_DIALOG

    decision = agent.tool("Bash", command="git push")

    assert (decision.block, decision.ask) == (f"Really push? {NOT_ASKED}", None)
    assert agent.health == ("partly", NO_DIALOG.note)
    assert [entry.kind for entry in agent.journal if entry.card][-2:] == ["refused", "block"]


def test_a_starter_rule_asks_where_it_can_and_blocks_elsewhere():
    agent = Harness(Reminders, {"packs": "git"})
    assert agent.tool("Bash", command="git push -f").ask.startswith("[no-force-push] ")
    agent.cli.supports[Capability.DIALOG] = NO_DIALOG
    assert agent.tool("Bash", command="git push -f").block.startswith("[no-force-push] ")
