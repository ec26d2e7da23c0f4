import pytest

from plugloom import Compacted, OwnHook, Prompted, Refused, Started, estimate_tokens
from plugloom.plugins.caveman import Caveman, texts
from plugloom.testing import Harness

SKILL = """---
name: caveman
---
Say little.

| Level | Change |
|---|---|
| **lite** | LITE-ROW |
| **full** | FULL-ROW |
| **wenyan-full** | 文言-ROW |
| **note** | KEPT-ROW |

- lite: LITE-EXAMPLE
- full: FULL-EXAMPLE
- warning: KEPT-BULLET
"""
FULL = "Say little.\n\n| Level | Change |\n|---|---|\n| **full** | FULL-ROW |\n| **note** | KEPT-ROW |\n\n"
FULL += "- full: FULL-EXAMPLE\n- warning: KEPT-BULLET"


@pytest.fixture
def agent(tmp_path):
    agent = Harness(cwd=tmp_path / "project")
    agent.agent.env = {"HOME": str(tmp_path)}
    return agent


def put(file, text=SKILL):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    return file


@pytest.mark.parametrize("level", texts.LEVELS)
def test_the_rules_go_once_and_then_one_line(agent, level):
    agent.on(Caveman, {"level": level})
    rules, line = agent.prompt().text, agent.prompt().text
    assert texts.LEVELS[level] in rules
    assert len(rules.encode()) / 3 <= 400  # harsher than any tokenizer is on such prose
    assert level in line
    assert "\n" not in line
    assert f"{estimate_tokens(rules) + estimate_tokens(line)}" in agent.card()


def test_a_new_level_or_a_new_context_brings_the_rules_again_and_a_restart_does_not(agent):
    agent.on(Caveman).prompt()
    agent.reload()
    assert agent.prompt().text == texts.reminder("full")
    assert agent.on(Caveman, {"level": "wenyan"}).prompt().text == texts.rules("wenyan-full")
    agent.send(Started("clear"))
    assert agent.prompt().text == texts.rules("wenyan-full")


def test_a_task_notification_is_no_prompt(agent):
    assert not agent.on(Caveman).send(Prompted("<task-notification>", by_person=False)).tells
    assert agent.prompt().text == texts.rules("full")


def test_each_agent_keeps_its_own_level(agent):
    """field fault: state-leak"""
    agent.on(Caveman, {"level": "ultra"}).prompt()
    other = agent.another(Caveman, {"level": "lite"})
    other.prompt()
    assert [row.split()[:2] for row in agent.card().splitlines()[1:3]] == [["agent-1", "ultra"], ["agent-2", "lite"]]
    other.off()
    assert agent.prompt().text == texts.reminder("ultra")
    assert [other.prompt().tells, other.prompt().tells] == [[texts.BACK_TO_NORMAL], []]


def test_compaction_neither_switches_it_on_nor_loses_the_level(agent):
    """field fault: compaction"""
    agent.on(Caveman).prompt()
    agent.off()
    agent.prompt()
    agent.send(Compacted())
    assert not agent.prompt().tells

    agent.on(Caveman, {"level": "ultra"}).prompt()
    agent.send(Compacted())
    assert [agent.prompt().text, agent.prompt().text] == [texts.rules("ultra"), texts.reminder("ultra")]


def test_switching_back_and_forth_between_prompts_leaves_only_the_last_word(agent):
    agent.on(Caveman).prompt()
    agent.off()
    agent.on(Caveman).off()
    assert agent.prompt().tells == [texts.BACK_TO_NORMAL]
    agent.on(Caveman).off()
    assert agent.on(Caveman).prompt().tells == [texts.rules("full")]


@pytest.mark.parametrize(
    "folder", [".claude/skills", ".claude/plugins/cache/market/caveman/2.2.0/skills", "project/.agents/skills"]
)
def test_installed_rules_are_used_word_for_word(agent, tmp_path, folder):
    put(tmp_path / folder / "caveman/SKILL.md")
    assert agent.on(Caveman).prompt().text == f"Caveman mode is on, level full.\n\n{FULL}"
    assert agent.on(Caveman, {"builtin": True}).prompt().text == texts.rules("full")


@pytest.mark.parametrize("saved", [SKILL.replace("\n", "\r\n").encode("utf-8-sig"), SKILL.replace("\n", "\r").encode()])
def test_a_named_file_loads_however_it_was_saved_and_again_on_a_save(agent, tmp_path, saved):
    file = put(tmp_path / "rules.md", saved)
    assert agent.on(Caveman, {"file": str(file)}).prompt().text.endswith(FULL)
    put(file, "Grunt.")
    assert agent.prompt().text.endswith("level full.\n\nGrunt.")


def test_a_level_that_upstream_keeps_in_a_skill_of_its_own(agent, tmp_path):
    put(tmp_path / ".claude/skills/caveman/SKILL.md")
    assert agent.on(Caveman, {"level": "ultra"}).prompt().text == texts.rules("ultra")
    assert "has no level ultra" in agent.health.reason
    put(tmp_path / ".claude/skills/ultracave/SKILL.md", "---\nname: ultracave\n---\nGrunt.")
    assert agent.on(Caveman).prompt().text.endswith("Grunt.")


@pytest.mark.parametrize(
    "content", [None, "", b"\xff\x00\xfe", "x" * 70_000], ids=["missing", "empty", "binary", "huge"]
)
def test_a_bad_file_is_named_and_the_built_in_rules_stand_in(agent, tmp_path, content):
    file = tmp_path / "rules.md" if content is None else put(tmp_path / "rules.md", content)
    assert agent.on(Caveman, {"file": str(file)}).prompt().text == texts.rules("full")
    assert agent.health.state == "partly"
    assert str(file) in agent.health.reason


def test_it_does_not_double_up_on_upstreams_hooks(agent):
    agent.cli.hooks.append(OwnHook(Prompted, "node tracker.js", "caveman@caveman"))
    assert not agent.on(Caveman).prompt().tells
    assert "own hooks are active (caveman@caveman)" in agent.health.reason
    agent.off()
    assert not agent.prompt().tells


def test_a_wrong_level_gets_the_right_ones(agent):
    with pytest.raises(Refused, match="wenyan-ultra"):
        agent.on(Caveman, {"level": "utlra"})


@pytest.mark.parametrize("said", ["stop caveman", "OK, back to normal mode. Why?", "/caveman off", "Talk human!"])
def test_the_off_words_that_the_rules_promise_end_the_mode(agent, tmp_path, said):
    """field fault: caveman-off-words. The reminder must not overrule what the rules have promised."""
    put(tmp_path / ".claude/skills/caveman/SKILL.md", SKILL + 'Off only: "stop caveman" / "talk human".\n')
    agent.on(Caveman)
    assert "talk human" in agent.prompt("hello").text
    assert "still on" in agent.prompt("Don't stop caveman. How do I leave normal mode in Vim?").text
    assert agent.prompt(said).text == texts.BACK_TO_NORMAL
    assert not agent.prompt("something else").text and "caveman" not in agent.agent.arrows


def test_a_level_asked_for_in_a_prompt_holds(agent):
    agent.on(Caveman)
    agent.prompt("hello")
    assert agent.prompt("/caveman ultra").text == texts.rules("ultra")
    agent.reload()
    assert agent.prompt("go on").text == texts.reminder("ultra")
