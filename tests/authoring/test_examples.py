import ast
import os
from typing import get_args

from plugloom import (
    Compacted,
    Effect,
    Ended,
    Prompted,
    Started,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    TurnEnded,
    Usage,
    View,
)
from plugloom.model.events import EVENTS
from plugloom.testing import Harness, load
from tests.rig import ROOT

FILES = {file.stem.removeprefix("plugloom_"): file for file in (ROOT / "examples").rglob("*.py")}
EXAMPLES = {name: load(file) for name, file in FILES.items()}


def test_each_is_short_tested_and_listed():
    assert len(FILES) >= 8
    listing = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    for name, file in FILES.items():
        assert len(file.read_text(encoding="utf-8").splitlines()) < 40, name
        assert f"test_{name}" in globals(), name
        assert file.name in listing, name


def test_together_they_use_every_event_effect_and_view():
    methods = {name for kind in EXAMPLES.values() for name in vars(kind) if name not in vars(object)}
    assert methods >= {event.handler for event in EVENTS} | {"band", "pane", "card"}
    nodes = [node for file in FILES.values() for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))]
    made = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    assert made >= {kind.__name__ for kind in (*get_args(Effect), *get_args(View))} - {"str"}


def test_cargo_check():
    agent = Harness(EXAMPLES["cargo_check"])
    assert agent.tool("Edit", file_path="crates/a/Cargo.toml").tells == ["Run cargo check before going on."]
    assert agent.tool("Read", file_path="Cargo.toml").tells == []
    assert agent.tool("Edit", file_path="Cargo.toml", status="error").tells == []


def test_pasted_keys():
    agent, pasted = Harness(EXAMPLES["pasted_keys"]), "Deploy with API_KEY=not-a-real-one-123"
    assert agent.prompt("Rename the key column.").block is None
    assert "secret" in agent.prompt(pasted).block
    assert agent.prompt(pasted).block is None
    assert agent.prompt(pasted).block, "one repeat lets one through"
    assert "not-a-real" not in repr(agent.journal)


def test_quiet_tests():
    agent = Harness(EXAMPLES["quiet_tests"])
    rewrite = agent.tool("Bash", command="cd é && pytest -k 'a b' | tail", timeout=5).rewrite
    assert rewrite == {"command": "cd é && pytest -k 'a b' -q --tb=short | tail", "timeout": 5}
    for left_alone in ("pytest -vv", "grep pytest README.md", "bash -c pytest", "pytest -- a.py"):
        assert agent.tool("Bash", command=left_alone).rewrite is None
    assert agent.tool("Bash", command="pytest", verdict="deny").rewrite is None


def test_trusted_docs():
    agent = Harness(EXAMPLES["trusted_docs"], {"hosts": "docs.example"})
    assert agent.tool("WebFetch", url="https://docs.example/3/re.html#flags", verdict="ask").approve
    for url in ("docs.example.test/", "docs.example@other.example/", "docs.example/?q=private", "other.example/"):
        assert not agent.tool("WebFetch", url=f"https://{url}", verdict="ask").approve
    assert not agent.tool("Bash", command="ls", url="https://docs.example/", verdict="ask").approve


def test_prove_it():
    agent = Harness(EXAMPLES["prove_it"], {"command": "npm test"})
    agent.tool("Edit", file_path="a.js")
    agent.tool("Bash", command="npm test", status="error")
    assert "npm test" in agent.send(TurnEnded()).block
    assert agent.send(TurnEnded()).block is None
    agent.tool("Edit", file_path="a.js")
    agent.tool("Bash", command="cd web && npm test")
    assert agent.send(TurnEnded()).block is None


def test_pins():
    agent = Harness(EXAMPLES["pins"])
    assert agent.band() == ""
    assert agent.command("pin", "Use tabs.") == "Pinned."
    assert agent.band() == "[Unpin] Use tabs."
    assert "Use tabs." in agent.prompt().text
    assert agent.prompt().tells == []
    agent.reload()
    for forgetting in (Compacted(), Started("clear")):
        agent.send(forgetting)
        assert agent.prompt().tells == ["Keep to this: Use tabs."]
    agent.press("Unpin")
    assert agent.band() == ""
    assert "no longer holds" in agent.prompt().text


def test_meter():
    first = Harness(EXAMPLES["meter"])
    second = first.another(EXAMPLES["meter"])
    first.send(Stepped(Usage(input=500, output=70, cache_read=1500)))
    second.send(Stepped())
    assert [line.split() for line in first.card().splitlines()][1:] == [["agent-1", "2,000", "70", "75%"]]
    assert "no token counts" in second.health.reason


def test_collisions():
    first = Harness(EXAMPLES["collisions"])
    second = first.another(EXAMPLES["collisions"])
    assert first.tool("Edit", file_path="a.py").tells == first.tool("Edit", file_path="a.py").tells == []
    assert "Another agent changed" in second.tool("Write", file_path=os.path.abspath("a.py")).text
    assert second.toasts == ["agent-1 is working on a.py too."]
    first.advance(16 * 60)
    assert first.tool("Edit", file_path="a.py").tells == []
    first.send(Ended())
    assert second.plugin.shared == {}


def test_fan_out():
    agent = Harness(EXAMPLES["fan_out"], {"most": 1})
    agent.send(SubagentStarted("Read the docs", subagent="a"))
    agent.advance(65)
    assert agent.cli.toasts == []
    agent.send(SubagentStarted("Run the tests", subagent="b"))
    assert agent.toasts == ["More than 1 subagents are running."]
    agent.send(SubagentEnded("failed", subagent="b"))
    assert "'Run the tests' failed" in agent.prompt().text
    agent.command("fan-out")
    assert (agent.cli.panes, agent.pane()) == (["fanout"], "1m 05s  Read the docs")


def test_handoff():
    agent = Harness(EXAMPLES["handoff"])
    agent.command("handoff")
    assert "nothing to hand over" in agent.toasts[-1]
    agent.cli.answers.append("The parser is done.")
    agent.command("handoff")
    [note] = agent.plugin.data_dir.iterdir()
    assert note.read_text() == "The parser is done."
    assert str(note) in agent.toasts[-1]


def test_worklog():
    agent = Harness(EXAMPLES["worklog"], {"client": "Acme"})
    agent.prompt()
    agent.tool("Read", file_path="a")
    agent.advance(60)
    agent.send(Prompted("And this too."))
    agent.advance(30)
    agent.send(TurnEnded())
    agent.send(TurnEnded())
    [(row, seconds)] = agent.plugin.shared.items()
    assert (row.split()[1], round(seconds)) == ("Acme", 90)


def test_ask_first():
    agent = Harness(EXAMPLES["ask_first"])
    assert "cannot be taken back" in agent.tool("Bash", command="cd web && npm publish").ask
    assert agent.tool("Bash", command="echo npm publish").ask is None


def test_fewer_warnings():
    agent = Harness(EXAMPLES["fewer_warnings"])
    shown = agent.tool("Bash", command="npm ci", result="npm warn deprecated a@1\nadded 3 packages").replacement
    assert shown == "added 3 packages\n[notices of deprecated packages were left out]"
    assert agent.tool("Bash", command="npm ci", result="added 3 packages").replacement is None
