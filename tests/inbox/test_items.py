"""What the inbox lists, and what an answer does, on the real core with no CLI."""

import asyncio

import pytest

from plugloom import (
    Block,
    Capability,
    Offer,
    PermissionAsked,
    Plugin,
    Refused,
    ToolCall,
    ToolFinished,
    TurnEnded,
)
from plugloom.model.capabilities import Support
from plugloom.model.events import DialogClosed
from plugloom.plugins.dangerous import Dangerous
from plugloom.testing import FakeCli, Harness

COLOURS = {"question": "Which colours?", "multiSelect": True, "options": [{"label": "Red"}, {"label": "Blue, dark"}]}
SIZE = {"question": "How many?", "options": [{"label": "2"}, {"label": "1"}, {"label": "No"}]}


def ask(agent, name, tool="Bash", *, subagent=None, ruled=False, **args):
    call = ToolCall(tool, args or {"command": f"touch {name}"}, name)
    agent.send(PermissionAsked(call, ruled, dialog=name, subagent=subagent))
    agent.advance(1)
    return agent.inbox()[-1]


def answered(agent):
    return [(asked.dialog, response.choice) for asked, response in agent.cli.responses]


def test_an_answer_is_bound_to_its_dialog_and_only_the_first_counts():
    agent = Harness()
    agent.prompt()
    first, second, third = ask(agent, "a", subagent="s"), ask(agent, "b"), ask(agent, "c")
    agent.tool("Read")  # other calls go on beside a dialog
    assert agent.inbox() == [first, second, third]

    agent.send(DialogClosed(dialog="b"))
    agent.answer(first, "no", message="not that")
    for closed in (first, second):
        with pytest.raises(Refused, match="answered already"):
            agent.answer(closed, "yes")

    assert answered(agent) == [("a", "no")]
    assert (agent.inbox(), agent.agent.status) == ([third], "waiting")
    (entry,) = agent.journal
    assert (entry.reason, entry.data["actor"], entry.data["on"]) == ("no", "command line", "Bash touch a")
    agent.send(ToolFinished(ToolCall("Bash", {}, "c")))
    assert (agent.inbox(), agent.agent.status) == ([], "working")


def test_an_answer_that_the_terminal_beat_is_refused_and_on_record_as_that():
    class Beaten(FakeCli):
        async def answer(self, asked, response):
            await asyncio.sleep(0)
            return False

    agent = Harness(cli=Beaten())
    with pytest.raises(Refused, match="answered already"):
        agent.answer(ask(agent, "a"), "yes")
    assert ([entry.kind for entry in agent.journal], agent.inbox()) == (["refused"], [])


def test_a_dialog_shows_all_of_its_command_or_diff_and_nothing_can_hide():
    agent = Harness()
    long = f"echo {'x' * 5000}\nrm -rf ~ \r\x1b[2K\u202e# fine"
    item = ask(agent, "a", command=long, dangerouslyDisableSandbox=True)
    assert item.detail == f"# dangerouslyDisableSandbox: true\necho {'x' * 5000}\nrm -rf ~ \\r\\x1b[2K\\u202e# fine"
    assert item.text.endswith("…")
    edit = ask(agent, "b", "Edit", file_path="/f", old_string="a\nb", new_string="a\nc", replace_all=True)
    assert (edit.form, edit.detail) == ("diff", "--- /f\n+++ /f\n@@ everywhere in the file @@\n a\n-b\n+c")
    assert '"to": "all"' in ask(agent, "c", "mcp__mail__send", to="all").detail
    assert ask(agent, "d", "ExitPlanMode", plan="# Do it\nStep one").kind == "plan"


@pytest.mark.parametrize(
    ("words", "picked"),
    [
        (["red", "no"], [["Red"], ["No"]]),
        (["1, 2", "1"], [["Red", "Blue, dark"], ["1"]]),
        (["Blue, dark", "other"], [["Blue, dark"], ["a dozen"]]),
        (["3", "1"], "takes 1 .Red., 2"),
        (["1", "1,2"], "only one"),
        (["yes"], "one choice for each"),
    ],
)
def test_a_question_is_answered_by_label_number_or_own_words(words, picked):
    agent = Harness()
    item = ask(agent, "a", "AskUserQuestion", questions=[COLOURS, SIZE])
    if isinstance(picked, str):
        with pytest.raises(Refused, match=picked):
            agent.answer(item, *words)
        assert agent.inbox() == [item]
    else:
        agent.answer(item, *words, message="a dozen")
        assert agent.cli.responses[0][1].picked == picked


def test_where_the_cli_takes_no_answer_the_item_says_so():
    agent = Harness(cli=FakeCli({Capability.ANSWER: Support("no", "It cannot.")}))
    item = ask(agent, "a")
    assert (item.elsewhere, item.choices) == ("Answer in the terminal. It cannot.", ())
    with pytest.raises(Refused, match="in the terminal"):
        agent.answer(item, "yes")


def test_dangerous_mode_answers_only_the_open_dialogs_that_it_would_have_approved():
    agent = Harness()
    ask(agent, "plain")
    left = [ask(agent, "ruled", ruled=True), ask(agent, "question", "AskUserQuestion", questions=[SIZE])]
    agent.on(Dangerous).advance(1)
    agent.until(lambda: len(agent.journal) == 4)
    assert (answered(agent), agent.inbox()) == ([("plain", "yes")], left)
    assert sorted(entry.kind for entry in agent.journal) == ["approve", "on", "refused", "refused"]


def test_a_turn_waits_until_it_is_seen_or_the_next_begins():
    class Again(Plugin):
        def turn_ended(self, event):
            return Block("Go on.") if event.answer == "Half." else None

    agent = Harness(Again)
    agent.prompt("Mend the parser for dates")
    agent.send(TurnEnded("answer", "Half."))
    assert agent.inbox() == []
    agent.send(TurnEnded("answer", "Done.\nAll of it."))
    (item,) = agent.inbox()
    assert (item.kind, item.text, item.detail) == ("turn", "Done.", "Done.\nAll of it.")
    agent.prompt("yes")
    assert (agent.inbox(), agent.agent.task) == ([], "Mend the parser for dates")
    agent.send(TurnEnded("interrupted"))
    assert agent.inbox() == []
    agent.prompt()
    agent.send(TurnEnded("error", "Overloaded"))
    agent.answer(*agent.inbox(), "seen")
    assert agent.inbox() == []


def test_a_card_offers_an_item_once_for_all_its_arrows_and_follows_its_agents_items():
    class Asking(Plugin):
        def offers(self):
            if "said" not in self.state:
                yield Offer("Shall I?", {"do": lambda: self.state.update(said="do")})

        def inbox_changed(self):
            self.state["kinds"] = [item.kind for item in self.agent.inbox]

    one = Harness(Asking)
    two = one.another(Asking)
    (item,) = one.inbox()
    assert (item.card, two.plugin.state["kinds"]) == ("asking", ["note"])
    one.answer(item, "do")
    assert (one.inbox(), two.plugin.state) == ([], {"said": "do", "kinds": []})
