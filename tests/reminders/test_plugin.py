import threading

import pytest

from plugloom import (
    Capability,
    Compacted,
    Message,
    OwnHook,
    Plugin,
    Prompted,
    Refused,
    Rewrite,
    Started,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    ToolCall,
    ToolCalled,
    ToolFinished,
    TurnEnded,
)
from plugloom.plugins.reminders import Reminders, plugin, rulebook
from plugloom.runtime import options, tells
from plugloom.testing import Harness
from plugloom.testing.fakes import FakeCli
from tests.reminders.helpers import hookify, rule, text_of

pytestmark = pytest.mark.usefixtures("project")

UNTESTED = {
    "when": "turn_end",
    "action": "block",
    "history": {"happened": {"tool": "Edit(*.py)"}, "not_since": {"runs": "pytest"}},
    "message": "Test it.",
    "name": "untested",
}


def agent_with(*rules, **more):
    return Harness(Reminders, {"rules": list(rules), **more})


def state(agent, wanted):
    assert agent.health.state == wanted
    return agent.health.reason


def test_messages_go_by_target_then_default_project_and_arrow(project):
    (project.parent / "home/reminders.json").write_text(text_of(rule(content="default", target="session")))
    (project / ".plugloom/reminders.json").write_text(text_of(rule(content="project", target="session")))
    (project / "own.json").write_text(text_of(rule(content="file", target="session")))
    targets = ["suffix_system", "conversation", "session", "system"]
    agent = agent_with(*(rule(content=target, target=target) for target in targets), file="../../own.json")
    expected = ["system", "default", "project", "file", "session", "conversation", "suffix_system"]
    assert agent.tool("Read").tells == expected
    assert tells.system_prompt(agent.agent) == ("", "")


def test_system_prompt_takes_the_outer_targets():
    agent = agent_with(*(rule(content=t, target=t) for t in ["suffix_system", "session", "system"]), system_prompt=True)
    assert agent.tool("Read").tells == ["session"]
    assert tells.system_prompt(agent.agent) == ("system", "suffix_system")


def test_what_stands_in_the_system_prompt_outlives_a_reload_but_not_the_context():
    agent = agent_with(rule(content="stays", target="system", cooldown=99), system_prompt=True)
    agent.tool("Read")
    agent.reload()
    assert agent.prompt().tells == [] and tells.system_prompt(agent.agent) == ("stays", "")
    agent.reload()
    agent.send(Compacted())
    agent.prompt()
    assert tells.system_prompt(agent.agent) == ("", "")


def test_new_options_take_a_dropped_rules_message_out_of_the_system_prompt():
    stays, goes = (rule(content=text, target="system", cooldown=99, name=text) for text in ("stays", "goes"))
    agent = agent_with(stays, goes, system_prompt=True)
    agent.tool("Read")
    agent.on(Reminders, {"rules": [stays], "system_prompt": True}).prompt()
    assert tells.system_prompt(agent.agent) == ("stays", "")


def test_cooldown_counts_model_calls_apart_for_each_speaker_and_resets_with_the_context():
    agent = agent_with(rule(cooldown=3))
    assert [bool(agent.tool("Read").tells) for _ in range(5)] == [True, False, False, True, False]
    assert [bool(agent.tool("Read", subagent="s").tells) for _ in range(4)] == [True, False, False, True]
    assert agent.another(Reminders, {"rules": [rule(cooldown=3)]}).tool("Read").tells
    agent.reload()
    assert not agent.tool("Read").tells
    assert agent.tool("Read").tells
    for forgetting in (Compacted(), Started("clear")):
        agent.send(forgetting)
        assert agent.tool("Read").tells


def test_one_model_call_gets_a_message_once_and_a_changed_message_skips_the_cooldown():
    agent = agent_with(rule())
    agent.send(Stepped())
    assert [agent.send(ToolFinished(ToolCall("Read", id=n))).tells for n in "12"] == [["say"], []]
    assert agent.tool("Read").tells == ["say"]
    for content in ("one", "two"):
        assert agent.on(Reminders, {"rules": [rule(content=content, cooldown=9)]}).tool("Read").tells == [content]


def test_a_bad_save_keeps_the_last_good_rules_and_says_so(project):
    file = project / ".plugloom/reminders.json"
    agent = Harness(Reminders)
    assert "no rules yet" in state(agent, "partly")
    file.write_text(text_of(rule(content="first")))
    assert agent.tool("Read").tells == ["first"]
    file.write_text(text_of(rule(content="second"), rule("Bash(")))
    assert agent.tool("Read").tells == ["first"]
    assert "Keeping the last good rules" in state(agent, "partly")
    assert "InvalidPattern" in agent.health.reason
    agent.reload()
    assert agent.tool("Read").tells == ["first"]
    file.write_text(text_of(rule(content="third")))
    assert (agent.tool("Read").tells, agent.health.state) == (["third"], "live")
    file.unlink()
    assert agent.tool("Read").tells == []


def test_no_call_goes_by_before_the_rules_have_loaded(monkeypatch):
    monkeypatch.setattr(rulebook, "LOADING_SECONDS", 0.01)
    monkeypatch.setattr(plugin, "_CONNECTING_SECONDS", 0.01)
    loading = threading.Event()
    rulebook._loader.submit(loading.wait, 30)
    agent = agent_with(packs="git")
    assert "still loading" in agent.tool("Bash", command="git push -f").block
    loading.set()
    agent.until(lambda: agent.health.state == "live")
    assert "no-force-push" in agent.tool("Bash", command="git push -f").ask


def test_a_file_that_never_loaded_fails_the_arrow():
    assert "No such file" in state(Harness(Reminders, {"file": "absent.json"}), "failing")


def test_bad_options_are_refused_with_the_fix():
    with pytest.raises(Refused, match=r"InvalidTarget: rule 'rule-0-\*'.*Did you mean 'system'"):
        agent_with(rule(target="sytem"))
    with pytest.raises(Refused, match="Did you mean 'git'"):
        agent_with(packs="gti")


@pytest.mark.parametrize("typed", [text_of(rule()), text_of(rule())[10:-1], text_of(rule())[11:-2]])
def test_rules_can_be_typed_as_a_file_a_list_or_one_rule(typed):
    assert Harness(Reminders, {"rules": typed}).tool("Read").tells == ["say"]


def test_the_options_schema_describes_a_rule():
    schema = options.schema(agent_with().arrow.card)
    assert {"tool", "runs", "output", "message"} <= schema["$defs"]["RuleShape"]["properties"].keys()
    assert "git" in schema["properties"]["packs"]["items"]["enum"]


def test_a_block_stops_the_call_every_time_and_silences_warnings():
    guard = {"name": "no-force-push", "when": "before_tool", "action": "block", "runs": "git push -f", "message": "No."}
    agent = agent_with({"when": "before_tool", "runs": "git", "message": "Careful."}, guard)
    for _ in range(2):
        outcome = agent.tool("Bash", command="cd x && git -C ../wt push -f")
        assert (outcome.block.startswith("[no-force-push] "), outcome.tells) == (True, [])
    outcome = agent.tool("Bash", command="git push")
    assert (outcome.block, outcome.approve, outcome.tells) == (None, False, ["Careful."])


def test_start_rules_speak_once_in_a_context_and_prompt_rules_hear_only_the_person():
    agent = agent_with(
        {"when": "start", "message": "Hello."}, {"when": "prompt", "prompt": {"contains": "deploy"}, "message": "Ask."}
    )
    assert agent.prompt("hi").tells == ["Hello."]
    agent.send(Stepped())
    assert agent.send(Prompted("deploy finished", by_person=False)).tells == []
    assert agent.prompt("Deploy it").tells == ["Ask."]
    assert agent.send(Compacted()).tells + agent.prompt().tells == ["Hello."]


def test_the_agent_is_sent_back_a_bounded_number_of_times():
    agent = agent_with(UNTESTED, {"when": "turn_end", "answer": "*later*", "message": "Do it now."})
    agent.tool("Edit", file_path="a.py", subagent="helper")
    agent.reload()
    for _ in range(2):
        agent.prompt()
        assert [agent.send(TurnEnded()).block for _ in range(3)] == ["[untested] Test it."] * 2 + [None]
    agent.tool("Bash", command="uv run pytest")
    assert agent.send(TurnEnded(answer="More later.")).block is None
    assert agent.prompt().tells == ["Do it now."]
    agent.tool("Edit", file_path="a.py")
    assert agent.send(TurnEnded("interrupted")).block is None
    agent.send(Started("clear"))
    assert agent.send(TurnEnded()).block is None


def test_the_agent_is_not_sent_back_while_a_subagent_is_at_work():
    """field fault: stop-awaiting-subagent"""
    agent = agent_with(packs="tests")
    agent.send(SubagentStarted(subagent="helper"))
    agent.tool("Write", file_path="app.py", content="", subagent="helper")
    assert agent.send(TurnEnded(answer="Waiting for it.")).block is None
    agent.send(SubagentEnded(subagent="helper"))
    assert "no test has run" in agent.send(TurnEnded(answer="Done.")).block


def test_a_command_in_doubt_is_stopped_by_a_rule_whose_words_it_holds():
    agent = agent_with({"when": "before_tool", "runs": "git status", "message": "Only a reminder."}, packs="git")
    assert "cannot be read in full" in agent.tool("Bash", command="for r (a b) git push $r --force").ask
    assert "is not expected where it stands" in agent.journal[-1].reason
    outcome = agent.tool("Bash", command="for r (a b) git status")
    assert (outcome.block, outcome.tells) == (None, [])


def test_hookify_paths_count_from_the_project_and_guard_reads_too(project):
    """field fault: hookify-relative-path"""
    front = "event: file\naction: block\nconditions:\n  - field: file_path\n    operator: {}\n    pattern: ^src/"
    inside, outside = str(project / "src/x.py"), str(project / "lib/src/x.py")
    for operator, blocked, spared in [("regex_match", inside, outside), ("not_regex_match", outside, inside)]:
        (project / ".claude/hookify.src.local.md").write_text(hookify(front.format(operator)))
        agent = Harness(Reminders, cwd=project)
        assert agent.tool("Write", file_path=blocked, content="").block
        assert agent.tool("Read", file_path=blocked).block
        assert not agent.tool("Write", file_path=spared, content="").block


def test_a_subfolders_rules_join_in_when_the_agent_goes_there(project):
    (project / "src/.plugloom").mkdir()
    for folder in (project, project / "src"):
        (folder / ".plugloom/reminders.json").write_text(text_of(rule(content=folder.name)))
    agent = Harness(Reminders, cwd=project)
    assert agent.tool("Read").tells == ["app"]
    agent.agent.cwd = project / "src/deep"
    assert agent.tool("Read").tells == ["app", "src"]


def test_a_worktree_has_the_rules_that_only_the_main_checkout_holds(project):
    """field fault: hookify-places"""
    worktree = project.parent / "sibling"
    (worktree / ".claude").mkdir(parents=True)
    (worktree / ".git").touch()
    (project / ".claude/hookify.ignored.local.md").write_text(hookify("event: bash\npattern: touch\naction: block"))
    (project / ".plugloom/reminders.json").write_text(text_of(rule("Read", "from main")))
    for folder in (project, worktree):
        (folder / ".claude/hookify.tracked.local.md").write_text(hookify("event: bash\npattern: ls", folder.name))
    agent = Harness(cwd=worktree)
    agent.agent.project = project
    agent.on(Reminders)
    assert agent.tool("Bash", command="touch x").block
    assert (agent.tool("Bash", command="ls").tells, agent.tool("Read").tells) == (["sibling"], ["from main"])


def test_a_late_arrow_learns_what_has_happened():
    class Remembering(FakeCli):
        async def messages(self, subagent, last):
            return [Message("assistant", "", (ToolCall("Edit", {"file_path": "a.py"}),))]

    agent = Harness(cli=Remembering())
    agent.send(Stepped())
    agent.on(Reminders, {"rules": [UNTESTED]})
    agent.until(lambda: agent.plugin.state.get("history"))
    assert agent.send(TurnEnded()).block


def test_a_new_history_rule_does_not_disturb_an_old_one(project):
    class Remembering(FakeCli):
        async def messages(self, subagent, last):
            calls = (ToolCall("Edit", {"file_path": "a.py"}), ToolCall("Bash", {"command": "pytest"}))
            return [Message("assistant", "", calls)]

    unlinted = UNTESTED | {"name": "unlinted", "history": UNTESTED["history"] | {"not_since": {"runs": "ruff"}}}
    agent = Harness(Reminders, {"rules": [UNTESTED]}, cli=Remembering())
    agent.send(Stepped())
    agent.tool("Edit", file_path="a.py")
    agent.tool("Bash", command="pytest")
    before = dict(agent.plugin.state["history"])
    agent.on(Reminders, {"rules": [UNTESTED, unlinted]})
    agent.until(lambda: agent.plugin.state["history"] != before)
    assert agent.send(TurnEnded()).block == "[unlinted] Test it."


def test_unnamed_rules_in_two_files_each_send_the_agent_back(project):
    first, second = ({"when": "turn_end", "action": "block", "max_times": 1, "message": word} for word in "AB")
    (project / "more.json").write_text(text_of(first))
    block = agent_with(second, file=str(project / "more.json")).send(TurnEnded()).block
    assert [line[-1] for line in block.splitlines()] == ["A", "B"]


def test_every_file_of_a_patch_is_matched():
    parts = tuple(ToolCall("Edit", {"file_path": name}) for name in ("a.rs", "Cargo.toml", "b.toml"))
    call = ToolCall("Edit", parts[0].args, parts=parts)
    assert agent_with(rule("Edit(*.toml)")).send(ToolFinished(call)).tells == ["say"]


def test_a_long_result_is_matched_to_its_end():
    agent = agent_with(rule(output={"content": "*FAILED*"}))
    assert agent.tool("Bash", command="make", result="ok\n" * 1_700_000 + "FAILED").tells == ["say"]


def test_matching_that_runs_out_of_time_is_on_record_and_fails_nothing(monkeypatch):
    agent = agent_with(rule(output={"content": "*x*"}))
    monkeypatch.setattr(rulebook, "MATCHING_SECONDS", 0)
    assert agent.tool("Read", result="x" * 100_000).tells == []
    assert (agent.journal[-1].kind, agent.health.state) == ("cut off", "live")
    assert agent.tool("Read", result="x").tells == ["say"]


def test_a_rewritten_command_is_matched_as_the_model_wrote_it():
    """field fault: plugin-composition"""

    class Saver(Plugin):
        needs = (Capability.REWRITE,)

        def tool_called(self, event):
            return Rewrite(command=f"rtk {event.call.command}")

    agent = Harness(Saver).on(Reminders, {"rules": [rule("Bash(git status*)")]})
    rewritten = agent.send(ToolCalled(ToolCall("Bash", {"command": "git status"}, "1"), "allow")).rewrite
    assert rewritten == {"command": "rtk git status"}
    assert agent.send(ToolFinished(ToolCall("Bash", rewritten, "1"))).tells == ["say"]


def test_the_cli_waits_only_where_a_rule_can_answer():
    agent = agent_with(rule())
    assert agent.board.awaited(agent.agent) == {ToolFinished}


def test_hookify_rules_are_live_unless_hookify_is(project):
    class WithHookify(FakeCli):
        def own_hooks(self):
            return [OwnHook(ToolCalled, "python3 hooks/pretooluse.py", "hookify@official")]

    agent, beside = Harness(Reminders), Harness(Reminders, cli=WithHookify())
    file = project / ".claude/hookify.guard.local.md"
    file.write_text(hookify("event: bash\npattern: sudo"))
    assert agent.tool("Bash", command="SUDO ls").tells == ["Careful."]
    assert beside.tool("Bash", command="SUDO ls").tells == []
    assert "hookify runs its own rules" in beside.health.reason
    file.write_text(hookify("event: bash\naction: block\npattern: ^(a|aa)+\\1$"))
    assert agent.tool("Bash", command="aa").block == "[guard] Careful."
    assert agent.tool("Bash", command="a" * 200 + "!").block is None
    assert "backtracks" in state(agent, "partly")


def test_why_gives_each_rules_first_failing_condition_or_its_cooldown():
    agent = agent_with(
        rule("Edit", name="other-tool"),
        rule("Bash(make *)", name="other-command", output={"status": "error"}),
        rule("Bash(ls*)", name="failure", output={"status": "error"}),
        rule("Bash", name="cooling", cooldown=5),
        rule("Bash", name="always", content="again"),
        {"name": "guard", "when": "before_tool", "runs": "git push", "message": "m"},
    )
    agent.tool("Bash", command="ls")
    agent.tool("Bash", command="ls")
    agent.send(Stepped())
    assert [line for line in agent.why() if not line.startswith("tell")] == [
        "guard: the command must run 'git push'",
        "cooling: matched, but it is cooling down: 1 of 5 model calls have passed",
        "always: fired",
        "other-command: the main argument must match 'make *'",
        "failure: the status must equal 'error'",
        "other-tool: the tool must be Edit",
    ]
