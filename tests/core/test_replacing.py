"""`Replace`: what the model reads in place of a result."""

from plugloom import Capability, Plugin, Replace
from plugloom.model.capabilities import Support
from plugloom.testing import FakeCli, Harness


class Upper(Plugin):
    needs = (Capability.REPLACE,)

    async def tool_finished(self, event):
        return Replace(event.text.upper(), "louder")


class Quoted(Plugin):
    wants = (Capability.REPLACE,)

    def tool_finished(self, event):
        return Replace(f"the <{event.text}>")


class Undeclared(Plugin):
    def tool_finished(self, event):
        self.seen = event.text
        return Replace(event.text + "!")


def test_replacements_chain_in_the_order_of_the_arrows():
    assert Harness(Upper).on(Quoted).tool("Read", result="text").replacement == "the <TEXT>"
    assert Harness(Quoted).on(Upper).tool("Read", result="text").replacement == "THE <TEXT>"


def test_a_plugin_outside_the_chain_sees_the_original_and_undoes_nothing():
    agent = Harness(Upper).on(Undeclared)

    assert agent.tool("Read", result="text").replacement == "TEXT"
    assert agent.plugin.seen == agent.agent.calls[-1].finished.text == "text"
    assert {entry.kind: entry.reason for entry in agent.journal[-2:]} == {
        "replace": "louder",
        "refused": "replace: the plugin neither needs nor wants Capability.REPLACE",
    }


def test_a_cli_that_cannot_replace_says_why():
    agent = Harness(Quoted, cli=FakeCli({Capability.REPLACE: Support("no", "It cannot.")}))

    assert agent.tool("Read", result="text").replacement is None
    assert agent.journal[-1].reason == "replace: It cannot."
