import pytest
from rich.cells import cell_len

from plugloom import (
    Message,
    PermissionAsked,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    ToolCall,
    TurnEnded,
    Unavailable,
    Usage,
)
from plugloom.plugins.radar import Radar
from plugloom.plugins.radar.labels import label
from plugloom.runtime.pipeline import lose_subagents
from plugloom.testing import Harness


@pytest.fixture
def agent():
    return Harness(Radar)


def start(agent, name="scan src"):
    agent.send(SubagentStarted(name, "Explore", subagent=name))
    return name


def colors(agent):
    return [line["parts"][0]["color"] for line in agent.arrow.drawing("band").lines]


def test_a_row_counts_only_the_subagents_own_calls(agent):
    assert agent.band() == ""
    sub = start(agent)
    agent.tool("Bash", command="ls")
    agent.tool("Read", file_path="/a/b.py", subagent=sub)
    agent.tool("Glob", pattern="src/**/*", subagent=sub)
    agent.advance(4.5)
    assert agent.band() == "● scan src 4s · 2 tools · searching src/**/*"
    assert colors(agent) == ["yellow"]


def test_it_never_makes_the_cli_wait_and_says_nothing_to_a_model(agent):
    assert agent.board.awaited(agent.agent) == set()
    assert agent.tool("Bash", command="ls", subagent=start(agent)).tells == []
    assert agent.cli.asked == []


@pytest.mark.parametrize(
    ("tool", "args", "said"),
    [
        ("Read", {"file_path": "/repo/src/auth/login.py"}, "reading auth/login.py"),
        ("Edit", {"file_path": "C:\\repo\\src\\a.py"}, "editing src/a.py"),
        ("Write", {"file_path": "a.py"}, "editing a.py"),
        ("NotebookEdit", {"notebook_path": "/x/y/z.ipynb"}, "editing y/z.ipynb"),
        ("Grep", {"pattern": "x" * 40}, "searching " + "x" * 30),
        ("Grep", {"pattern": "搜" * 40}, "searching " + "搜" * 30),
        ("Grep", {"pattern": None}, "searching"),
        ("Bash", {"command": "make", "description": "Build it"}, "running Build it"),
        ("Bash", {"command": "y" * 60}, "running " + "y" * 50),
        ("Bash", {"command": "cd a\nmake \x1b[31mall"}, "running cd a make all"),
        ("Bash", {"command": "API_KEY=abc123 make"}, "running API_KEY=[masked] make"),
        ("mcp__playwright__browser_click", {}, "browser: click"),
        ("mcp__plugin_playwright_playwright__browser_navigate", {}, "browser: navigate"),
        ("mcp__github__get_issue", {}, "github: get_issue"),
        ("TodoWrite", {}, "TodoWrite"),
    ],
)
def test_labels(tool, args, said):
    assert label(ToolCall(tool, args)) == said


def test_a_long_name_is_cut_by_display_width(agent):
    start(agent, "扫描" * 40)
    assert cell_len(agent.band()) <= len("● ") + 28 + len(" 0s · 0 tools")


def test_done_stays_thirty_seconds_and_toasts(agent):
    """field fault: subagent-lifecycle. An end with no stop reason is done, not stalled."""
    sub = start(agent)
    for number in range(4):
        agent.tool("Read", file_path=f"{number}.py", subagent=sub)
    agent.advance(9.5)
    agent.send(SubagentEnded(subagent=sub))
    assert (agent.band(), colors(agent)) == ("✓ scan src 9s · 4 tools", ["green"])
    assert agent.toasts == ["✓ scan src done (9s · 4 tools)"]
    agent.advance(29)
    assert agent.band()
    agent.advance(1)
    assert agent.band() == ""
    assert "scan src" in agent.pane()


def test_failures_show_their_reason_and_toasts_merge(agent):
    agent.send(SubagentEnded("failed", "API Error: 500", subagent=start(agent, "one")))
    agent.send(SubagentEnded("stopped", subagent=start(agent, "two")))
    assert agent.band() == "✗ one 0s · failed: API Error: 500 · 0 tools\n✗ two 0s · stopped · 0 tools"
    assert colors(agent) == ["red", "red"]
    assert agent.toasts == ["✗ one failed (0s · 0 tools): API Error: 500\n✗ two stopped (0s · 0 tools)"]


def test_a_subagent_outlives_the_parents_turn(agent):
    """field fault: subagent-lifecycle. The parent's stop must not reset a background subagent."""
    sub = start(agent)
    agent.send(TurnEnded())
    agent.tool("Bash", command="ls", subagent=sub)
    assert agent.band() == "● scan src 0s · 1 tool · running ls"
    agent.send(SubagentEnded(subagent=sub))
    assert agent.band() == "✓ scan src 0s · 1 tool"


def test_a_silent_subagent_is_stalled_and_then_lost(agent):
    """field fault: subagent-lifecycle. A child that died without a word must not run for ever."""
    sub = start(agent)
    agent.advance(60)
    agent.tool("Bash", command="ls", subagent=sub)
    agent.advance(119)
    assert "stalled" not in agent.band()
    agent.advance(11.5)
    assert agent.band() == "▲ scan src 3m 10s · stalled for 2m 10s · 1 tool · running ls"
    agent.run(lose_subagents(agent.board, agent.agent))
    assert agent.band() == "✗ scan src 3m 10s · lost: The CLI exited. · 1 tool"


def test_trouble_sorts_first_and_the_rest_is_counted(agent):
    for name in "abcdef":
        start(agent, name)
    for _ in range(4):
        agent.tool("Bash", command="make", subagent="e")
    agent.send(PermissionAsked(ToolCall("Bash", {"command": "rm x"}), subagent="f"))
    agent.send(SubagentEnded(subagent="a"))
    assert agent.band().splitlines() == [
        "▲ f 0s · waiting for permission · 0 tools",
        "▲ e 0s · looping ×4 · 4 tools · running make",
        "● b 0s · 0 tools",
        "● c 0s · 0 tools",
        "+2 more",
    ]


def test_tokens_and_cost_show_where_reported(agent):
    sub = start(agent)
    agent.agent.subagents[sub].cost = 0.126
    agent.send(Stepped(Usage(12_000, 340), subagent=sub))
    assert agent.band() == "● scan src 0s · 0 tools · 12.3k tokens · ≈$0.13"


def test_options():
    agent = Harness(Radar, {"rows": 1, "running_icon": ">", "running_color": "cyan", "toasts": False, "linger": 0})
    start(agent, "a"), start(agent, "b")
    assert (agent.band(), colors(agent)) == ("> a 0s · 0 tools\n+1 more", ["cyan"])
    agent.send(SubagentEnded(subagent="a"))
    assert (agent.band(), agent.toasts) == ("> b 0s · 0 tools", [])


def test_the_pane_lists_nine_keeps_thirty_and_clears():
    agent = Harness()
    start(agent, "early")
    agent.on(Radar)
    for number in range(40):
        agent.advance(1)
        agent.send(SubagentEnded(subagent=start(agent, f"job {number}")))
    agent.command("radar")
    lines = agent.pane().splitlines()
    assert agent.cli.panes == ["radar"]
    assert lines[:3] == ["Agent Radar  1 running · 29 finished", "● a: early 40s · 0 tools", "✓ b: job 39 0s · 0 tools"]
    assert lines[10:] == ["m: More", "x: Clear finished"]
    assert agent.card() == "1 running · 29 finished"
    agent.press("More")
    assert "a: job 31" in agent.pane()
    agent.press("Clear finished")
    agent.reload()
    assert agent.pane() == "Agent Radar  1 running · 0 finished\n● a: early 40s · 0 tools"


def test_opening_one_shows_its_last_six_messages_as_they_come(agent):
    sub = start(agent)
    said = agent.cli.conversations[sub] = [Message("user", f"message {number}") for number in range(7)]
    said.append(Message("tool", "x" * 1000))
    agent.press("scan src")
    assert agent.pane().splitlines()[1:] == [
        *(f"user: message {number}" for number in range(2, 7)),
        f"tool: {'x' * 399}…",
        "r: Return to the list",
    ]
    said.append(Message("assistant", "Next.", (ToolCall("Bash", {"command": "ls"}),)))
    agent.tool("Bash", command="ls", subagent=sub)
    assert "assistant: Next. [running ls]" in agent.pane()
    agent.press("Return")
    assert agent.pane().startswith("Agent Radar")


def test_the_pane_says_when_messages_cannot_be_read(agent):
    async def refuse(*_):
        raise Unavailable("This CLI's conversation cannot be read.")

    agent.cli.messages = refuse
    agent.press(start(agent))
    assert "cannot be read" in agent.pane()


def test_polling_is_not_looping_until_the_answers_stop_changing(agent):
    """field fault: radar-polling. Only the same call with the same result is a loop."""
    sub = start(agent)
    for count in range(5):
        agent.tool("Bash", command="cat progress", result=f"{count} done", subagent=sub)
        assert agent.band().startswith("● ")
    for _ in range(3):
        agent.tool("Bash", command="cat progress", result="4 done", subagent=sub)
    assert "looping ×4" in agent.band()
