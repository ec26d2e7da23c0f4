"""Rules see a change however it was made."""

from plugloom import TurnEnded
from plugloom.plugins.reminders import Reminders
from tests.checkpoints.checkout import Checkout

SCRIPT = "echo 'echo \"$1\" >>app.py' >fix; echo 'print(0)' >app.py"


def agent_with(shop, *rules):
    agent = shop.agent(None).on(Reminders, {"rules": list(rules), "inherit": False})
    shop.turn(agent)
    return agent


def test_a_rule_fires_on_the_lines_that_the_agent_added(tmp_path):
    shop = Checkout(tmp_path / "shop", SCRIPT)
    rule = {"when": "file_changed", "tool": "Edit|Write(*.py)", "writes": {"contains": "print("}, "message": "Log it."}
    agent = agent_with(shop, rule)
    shop.run("sh fix 'print(1)'")
    assert shop.turn(agent, "sh fix 'x = 1'") == []
    assert shop.turn(agent, "sh fix 'print(2)'") == ["Log it."]


def test_history_counts_a_change_that_no_tool_named(tmp_path):
    shop = Checkout(tmp_path / "shop", SCRIPT)
    history = {"happened": {"tool": "Edit|Write(*.py)"}, "not_since": {"runs": "wc"}}
    agent = agent_with(shop, {"when": "turn_end", "action": "block", "message": "Count.", "history": history})
    for command, is_sent_back in [("sh fix a; wc app.py", False), ("sh fix b", True)]:
        agent.prompt()
        agent.tool("Bash", command=command, work=lambda line=command: shop.run(line))
        assert (agent.send(TurnEnded()).block is not None) == is_sent_back


def test_rules_that_need_no_snapshots_cause_none(tmp_path):
    agent = agent_with(Checkout(tmp_path / "shop", SCRIPT), {"when": "prompt", "message": "Hello."})
    assert not agent.agent.follows_files
