"""Claude Code on a provider, for someone who is logged in."""

import json

import pytest

from plugloom.testing.model import ScriptedModel, read, shell, subagent
from tests.providers.people import LOGIN, MODEL, PRIVATE, claude, move_in
from tests.providers.servers import fault, listing, speaking

NO_KEYS = dict.fromkeys(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "")


def test_a_keyless_provider_in_the_terminal_then_a_restart_onto_another(sandbox, terminal, model):
    """field fault: provider-cache"""
    move_in(sandbox, "claude")
    sandbox.write(".claude/agents/pinned.md", "---\nname: pinned\ndescription: d\nmodel: claude-opus-4-1\n---\nWork.")
    own = json.dumps({"env": {"OWN": "kept", "ANTHROPIC_BASE_URL": model.url}, "permissions": {"allow": ["Bash"]}})
    with ScriptedModel(models=[MODEL]) as lab, ScriptedModel(models=["other"], key="sk-second") as second:
        helpers = [subagent("SUB-TASK", model="haiku"), subagent("SUB-TASK", subagent_type="pinned")]
        lab.on("FIRST-TURN", shell("echo own=$OWN"), "FIRST-ANSWER")
        lab.on("SECOND-TURN", helpers, "SECOND-ANSWER")
        second.on("THIRD-TURN", "THIRD-ANSWER")
        sandbox.env["SECOND"] = "sk-second"
        sandbox.plugloom("providers", "add", "lab", lab.url)
        sandbox.plugloom("providers", "add", "second", second.url, "--key-env", "SECOND")

        screen = terminal(["plugloom", "run", "--name", "c", "--provider", "lab", "claude", "--settings", own])
        screen.wait("? for shortcuts")
        for turn in ("FIRST", "SECOND"):
            screen.submit(f"{turn}-TURN of this conversation")
            screen.wait(f"{turn}-ANSWER")
        lab.wait_for(lambda _: sum(request.kind == "subagent" for request in lab.requests) == 2)

        refused = sandbox.run(["plugloom", "restart", "c", "--provider", "second", "--model", "missing"])
        assert "has no model 'missing'" in refused.stderr
        sandbox.plugloom("restart", "c", "--provider", "second")
        screen.wait(lambda shown: "other ·" in shown and "? for shortcuts" in shown)
        screen.submit("THIRD-TURN")
        screen.wait("THIRD-ANSWER")

    main = [request for request in lab.requests if request.kind == "main"]
    assert main[1].results == ["own=kept"]
    assert "x-anthropic-billing-header" not in main[0].system
    assert all(later.parts[: len(main[0].parts)] == main[0].parts for later in main)
    assert all(later.tools == main[0].tools for later in main)
    assert {request.kind for request in lab.requests} == {"main", "side", "subagent"}
    assert {(it.model, it.headers["authorization"]) for it in lab.requests} == {(MODEL, "Bearer plugloom-no-key")}
    assert {request.model for request in second.requests} == {"other"}
    assert "FIRST-ANSWER" in second.turns[-1].text
    assert PRIVATE not in json.dumps([lab.hits, second.hits])
    assert model.hits == []


@pytest.mark.bulk
def test_the_fake_login_is_one_that_claude_would_send(sandbox):
    """Without this, the other tests could pass with a login that Claude ignores."""
    claude(sandbox)
    with ScriptedModel() as bare:
        settings = json.dumps({"env": {"ANTHROPIC_BASE_URL": bare.url, **NO_KEYS}, "apiKeyHelper": ""})
        sandbox.run(["claude", "--settings", settings, "-p", "hello"], check=True)
    assert bare.requests[0].headers["authorization"] == f"Bearer {LOGIN}"


def test_settings_that_no_launch_can_change_are_a_refusal(sandbox, model):
    sandbox.prepare("claude")
    sandbox.write(sandbox.home / ".claude/remote-settings.json", {"env": {"ANTHROPIC_AUTH_TOKEN": "the-firms"}})
    with ScriptedModel() as lab:
        sandbox.plugloom("providers", "add", "lab", lab.url)
        refused = sandbox.run(["plugloom", "run", "--provider", "lab", "claude", "-p", "hello"])
    assert "remote-settings.json sets ANTHROPIC_AUTH_TOKEN" in refused.stderr
    assert lab.requests == []


def test_a_rule_in_the_persons_settings_file_covers_the_same_files_on_a_provider(sandbox, model):
    cli = sandbox.prepare("claude")
    sandbox.write("conf/team.json", {"permissions": {"deny": ["Read(/secrets/**)"]}})
    model.on("GO", *(read(sandbox.write(f"{folder}/key", "SEEN")) for folder in ("conf/secrets", "secrets")))
    sandbox.plugloom("providers", "add", "lab", model.url, "--key-env", "ANTHROPIC_API_KEY")
    for launcher in ([], ["plugloom", "run", "--provider", "lab"]):
        sandbox.run([*launcher, *cli.headless("GO", "--settings", "conf/team.json")], check=True)
        assert ["SEEN" in result for result in model.turns[-1].results] == [False, True]


def test_a_routers_context_size_is_passed_on_and_warned_of(sandbox, serve):
    """field fault: provider-context"""
    unloaded = {"id": "coder", "status": {"value": "unloaded", "args": ["llama-server", "--ctx-size", "16384"]}}
    router = serve(speaking(listing(unloaded), None, None, fault(400, "model is required")))
    router.behaviour.routes["/v1/messages?beta=true"] = fault(400, "That will do.")
    sandbox.prepare("claude")
    sandbox.plugloom("providers", "add", "lab", router.url)

    done = sandbox.run(["plugloom", "run", "--provider", "lab", "claude", "-p", "Hello"])
    assert "a context of 16,384 tokens" in done.stderr
    assert {body["max_tokens"] for _, _, body, _ in router.seen if body} == {16384 // 4}
