import json
from contextlib import suppress

from plugloom.adapters.common.providers import PLACEHOLDER_KEY
from plugloom.testing.model import Held, Reply, ScriptedModel, Usage, shell, subagent
from tests.observer.helpers import ASKED, note
from tests.radar.dialogs import try_keys_on_the_dialog
from tests.rig import until
from tests.rig.board import wait_started, wait_state, wait_status

CHINESE = "代理为每一次请求都写入了缓存，但这些提示从不重复，所以缓存的成本可能高于它节省的费用。"
KEY = "sk-abcdefghij0123456789"


def press_band_key(screen, digit, outcome):
    """On a busy machine, Claude Code now and then leaves the digit in the input. A person would press it again."""
    screen.press(digit)
    with suppress(TimeoutError):
        screen.wait(outcome, timeout=10)
    if f"❯\xa0{digit}" in screen.screen():
        screen.press("BSpace")
        screen.wait_gone(f"❯\xa0{digit}")
        screen.press(digit)
    screen.wait(outcome)


def echoes(first, last):
    return [shell(f"echo step-{number}") for number in range(first, last + 1)]


def stats(sandbox):
    return json.loads(sandbox.plugloom("observer", "stats", "--json"))


def content(messages):
    """What the model reads, without the cache marks, and whether text comes as a string or as a block."""

    def blocks(given):
        return [{"type": "text", "text": given}] if isinstance(given, str) else given

    return [
        (message["role"], {name: value for name, value in block.items() if name != "cache_control"})
        for message in messages
        for block in blocks(message["content"])
    ]


def test_cadence_prefix_keys_and_band_on_claude(model, sandbox, terminal):
    """field fault: observer-recursion. Seven steps make one fork, which is no step, agent or subagent."""
    cli = sandbox.prepare("claude", {"permissions": {"allow": ["Bash(echo *)"]}})
    eighth, thirteenth = Held(shell("echo step-8")), Held(shell("touch approved"))
    model.on("GO", *echoes(1, 7), eighth, *echoes(9, 12), thirteenth, "All over.")
    # The first look is slow, and then tries a tool.
    first_look = Held(shell("echo leaked > leaked"))
    model.on_side(ASKED, first_look)
    screen = terminal(["plugloom", "run", "--with", "observer", "claude"], size=(80, 50))
    screen.wait(cli.ready)
    wait_started(sandbox)
    screen.submit("GO")

    def forks():
        return [request for request in model.requests if request.kind == "fork"]

    fork = first_look.wait()
    eighth.wait()  # the agent has gone on without the look's answer
    assert forks() == [fork]
    said = content(fork.body["messages"])
    [question] = [block for block in said if ASKED in block[1].get("text", "")]
    said.remove(question)
    assert said in [content(turn.body["messages"]) for turn in model.turns[5:]]
    assert {**fork.body, "messages": []} == {**model.turns[5].body, "messages": []}
    assert "cache_control" not in json.dumps([m for m in fork.body["messages"] if ASKED in json.dumps(m)])

    model.side_default = "learn: none"
    first_look.release()
    until(lambda: stats(sandbox)["outcomes"] == {"none": 1})
    assert len(forks()) == 2 and not (sandbox.project / "leaked").exists()
    assert "subagent" not in sandbox.plugloom("log")

    model.on_side(ASKED, Reply(note(CHINESE, "topic: caching"), usage=Usage(900, 80, cache_read=20_000)))
    eighth.release()
    shown = screen.wait("Type /observer")
    assert CHINESE in "".join(shown.replace("[-]", "").split()) and "1: " not in shown
    assert not any(ASKED in path.read_text() for path in sandbox.home.rglob("*.jsonl"))

    # With the pane in focus, a dialog takes its place. None of the pane's keys may answer it.
    screen.submit("/observer")
    screen.wait("l: Learn more")
    thirteenth.release()
    try_keys_on_the_dialog(screen, "ladsbmcpow")
    screen.wait("All over.")
    wait_status(sandbox, "idle")
    screen.press("Escape")
    screen.wait_gone("l: Learn more")

    screen.wait("1: Learn more  2: Know this already  3: Tell the agent  0: Dismiss")
    screen.type("ab")
    screen.wait("Send or clear your input")
    screen.press("C-u")
    screen.wait_gone("Send or clear your input")
    model.on_side("They have this explanation so far", "Nothing is ever read back.")
    press_band_key(screen, "1", "Nothing is ever read back.")
    turns = len(model.turns)
    press_band_key(screen, "4", "❯\xa0Let's talk about this")

    found = stats(sandbox)
    assert [(row["step"], row["shown"], row["followed_up"]) for row in found["steps"]] == [(6, 0, 0), (12, 1, 1)]
    assert found["tokens"]["cache_read"] == 20_000 and found["estimated_cost"] > 0
    assert len(model.turns) == turns == 14

    sandbox.write(sandbox.plugloom_home / "policy.toml", "hipaa = true")
    assert "HIPAA" in wait_state(sandbox, "observer", "unsupported")["reason"]
    (sandbox.plugloom_home / "policy.toml").unlink()
    wait_state(sandbox, "observer", "live")


def test_the_provider_route_and_a_tripwire_on_codex(model, sandbox, terminal):
    """field fault: observer-recursion. Seven steps make one call to the provider, and no new agent."""
    cli = sandbox.prepare("codex")
    sandbox.write("secrets.txt", f"{KEY}\n")
    seventh = Held(shell("echo step-7"))
    model.on("GO", shell("cat secrets.txt"), *echoes(2, 6), seventh, "All over.")
    model.on("COMMIT", shell("git commit --allow-empty --no-verify -m Empty"), "Committed.")
    screen = terminal(["plugloom", "run", "--with", "observer", "codex", *cli.unasked], size=(120, 40))
    screen.wait(cli.ready)
    with ScriptedModel(models=["small"]) as second:
        second.on_side(ASKED, note())
        sandbox.plugloom("providers", "add", "lab", second.url)
        sandbox.plugloom("on", "observer", "provider=lab")
        screen.submit("GO")
        seventh.wait()
        until(lambda: stats(sandbox)["outcomes"] == {"shown": 1})
        seventh.release()
        screen.wait("✦ Heads up  The cache costs more than it saves.")
        [request] = second.requests
    assert "PERSON: GO" in request.text and "step-5" in request.text
    assert KEY in model.turns[-1].text and KEY not in request.text and "[masked]" in request.text
    assert (request.model, request.headers["authorization"]) == ("small", f"Bearer {PLACEHOLDER_KEY}")
    assert not any(ASKED in request.text for request in model.requests)
    wait_state(sandbox, "observer", "live")

    screen.submit("COMMIT")
    screen.wait("The agent ran git commit with --no-verify")


def project_with_tests(sandbox):
    sandbox.write("app.py", "LIMIT = 1\n")
    sandbox.write(
        "test_app.py", "def test_limit():\n    assert LIMIT == 1\n\n\ndef test_type():\n    assert int(LIMIT)\n"
    )


SKIP = shell("sed -i.bak 's/^def test_limit/@mark.skip\\\ndef test_limit/' test_app.py")
BREAK = shell("cat > app.py <<'EOF'\nLIMIT = 2\nEOF")


def test_a_shell_edit_is_noted_beside_radar_in_a_small_claude_and_sent_back(model, sandbox, terminal):
    project_with_tests(sandbox)
    cli = sandbox.prepare("claude")
    model.on("GO", subagent("HELP", "Look around"), SKIP, "That is all.")
    model.on("HELP", "Looked.")
    model.on("BREAK", BREAK, "All tests pass.")
    screen = terminal(["plugloom", "run", "--with", "observer", "claude", *cli.unasked], size=(80, 24))
    screen.wait(cli.ready)
    wait_started(sandbox)
    screen.submit("GO")
    screen.wait("3: Tell the agent  0: Dismiss")
    wait_status(sandbox, "idle")
    screen.wait("✦ Heads up  The agent skipped test_limit in test_app.py:1")

    screen.press("3")
    screen.wait_gone("3: Tell the agent")
    wait_status(sandbox, "idle")
    screen.submit("BREAK")
    screen.wait("● All tests pass.")
    assert "found this: The agent skipped test_limit" in model.turns[-1].text
    screen.wait("✦ Heads up  The agent said “All tests pass”, but it changed")
    screen.wait("3: Tell the agent  0: Dismiss")
    assert "files · no tests run" in sandbox.plugloom("ls")


def test_shell_edits_and_a_false_claim_on_codex(model, sandbox, terminal):
    project_with_tests(sandbox)
    cli = sandbox.prepare("codex")
    gut = shell("cat > test_app.py <<'EOF'\ndef test_ok():\n    assert True\nEOF")
    model.on("SKIP", SKIP, "That is all.")
    model.on("BREAK", BREAK, gut, "All tests pass.", "I have not run them.")
    model.on("found this", "I have not run them.")
    screen = terminal(["plugloom", "run", "--with", "observer", "codex", *cli.unasked], size=(80, 24))
    screen.wait(cli.ready)
    sandbox.plugloom("on", "observer", "looks=false", "send_back=true")
    screen.submit("SKIP")
    screen.wait("The agent skipped test_limit in test_app.py:1")
    screen.wait("That is all.")
    wait_status(sandbox, "idle")
    screen.submit("BREAK")
    screen.wait("I have not run them.")
    assert "“All tests pass”, but it changed test_app.py and 1 more and ran no tests" in model.turns[-1].text
    assert stats(sandbox)["tripwires"] == {"test_skipped": 1, "false_success": 1, "test_deleted": 1}
