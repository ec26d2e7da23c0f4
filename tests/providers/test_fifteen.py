"""The fifteen real CLIs on a provider, against all that their owners have set up."""

import json
import re
import subprocess
from functools import partial

import pytest

from plugloom.testing.clis import CLIS
from plugloom.testing.model import ScriptedModel
from tests.providers.people import MODEL, PEOPLE, PRIVATE, SUBAGENTS, move_in

KEY = "sk-for-the-lab-7f3a9c"
CONTEXT = 100_000
QUICK = ("claude", "codex")
LIMITS_ITS_ANSWER = ("claude", "qwen", "opencode", "kilo", "copilot", "crush", "droid", "continue")


def cases():
    """Each CLI with a key and a context size on one API, and with neither on each other (or the same, if only one)."""
    for cli, person in PEOPLE.items():
        best, *others = person.apis
        yield pytest.param(cli, best, KEY, id=f"{cli}-{best}-key", marks=() if cli in QUICK else pytest.mark.bulk)
        for api in others or [best]:
            yield pytest.param(cli, api, None, id=f"{cli}-{api}-keyless", marks=pytest.mark.bulk)


def files_with(secret, folder):
    found = subprocess.run(
        ["grep", "-rlsF", "-D", "skip", "-f", "-", folder], input=secret, capture_output=True, text=True
    )
    return found.stdout.split()


@pytest.mark.parametrize(("cli", "api", "key"), list(cases()))
def test_a_turn_goes_to_the_provider_with_its_key_and_no_other(sandbox, model, cli, api, key):
    person = move_in(sandbox, cli)
    delegating = [SUBAGENTS[cli]] if key and cli in SUBAGENTS else []
    exposed = []

    def answer(_):
        """While the CLI runs, the launch's files are still there."""
        if delegating:
            lab.wait_for(lambda request: any("SUB-TASK" in text for text in request.texts("user")))
        if key:
            commands = subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, text=True).stdout
            exposed.extend([line for line in commands.splitlines() if key in line] + files_with(key, sandbox.root))
        return "FROM-THE-LAB"

    with ScriptedModel(key=key, apis=[api], models=[MODEL], context=CONTEXT if key else None) as lab:
        lab.default = "FROM-THE-LAB"  # the end of a subagent in the background starts one more turn
        if person.shell:  # it counts, as a printed key would end up in the transcript
            lab.on("LAB-TURN", person.shell("echo KEYS=$(env | grep -c 'sk-for-the-la[b]')"), *delegating, answer)
        else:
            lab.on_side("LAB-TURN", answer)
        env = {"LAB": key}  # not in sandbox.env, which is also written to the login shell's profile
        sandbox.plugloom("providers", "add", "lab", lab.url, *(["--key-env", "LAB"] if key else []), env=env)
        lab.hits.clear()

        shown = sandbox.plugloom("run", "--provider", "lab", cli, *person.one_turn, "LAB-TURN please", env=env)

    assert "FROM-THE-LAB" in shown
    assert [path for method, path, _ in model.hits if method == "POST"] == []
    assert {(request.api, request.model) for request in lab.requests} == {(api, MODEL)}
    assert re.findall(f"{PRIVATE}[\\w-]*", json.dumps([lab.hits, [it.body for it in lab.requests]])) == []
    for request in lab.requests:
        sent = {request.headers.get(name, "").removeprefix("Bearer ") for name in ("authorization", "x-api-key")}
        assert sent - {""} == {key or "plugloom-no-key"}
    if key:
        assert exposed + files_with(key, sandbox.root) == []
    if person.shell:
        counted = lab.wait_for(lambda request: request.results).results[0]
        assert re.search("KEYS=0" if person.hides_key else r"KEYS=\d", counted)
    if key and cli in LIMITS_ITS_ANSWER:
        assert lab.turns[0].body["max_tokens"] == CONTEXT // 4


@pytest.mark.bulk
@pytest.mark.parametrize("cli", ["codex", "qwen", "opencode", "kilo", "copilot", "pi"])
def test_a_restart_takes_the_conversation_to_another_provider(sandbox, terminal, model, cli):
    """Claude Code and the CLIs without hooks have tests of their own."""
    move_in(sandbox, cli)
    sized = partial(ScriptedModel, context=200_000)  # or a warning names the model before the CLI does
    with sized(models=["first-model"]) as first, sized(models=["next-model"], key=KEY) as second:
        first.on("FIRST-TURN", "FIRST-ANSWER")
        second.on("SECOND-TURN", "SECOND-ANSWER")
        sandbox.env["LAB"] = KEY
        sandbox.plugloom("providers", "add", "first", first.url)
        sandbox.plugloom("providers", "add", "second", second.url, "--key-env", "LAB")

        screen = terminal(["plugloom", "run", "--name", "a", "--provider", "first", cli])
        screen.wait("first-model", timeout=120)
        CLIS[cli].wait_keys(screen)
        screen.submit("FIRST-TURN")
        screen.wait("FIRST-ANSWER")
        sandbox.plugloom("restart", "a", "--provider", "second")
        screen.wait(lambda shown: "next-model" in shown and "FIRST-ANSWER" in shown, timeout=120)
        CLIS[cli].wait_keys(screen)
        screen.submit("SECOND-TURN")
        screen.wait("SECOND-ANSWER")

    assert "FIRST-ANSWER" in second.turns[-1].text
    assert {request.model for request in second.requests} == {"next-model"}
    assert (PRIVATE in json.dumps(second.hits), model.requests) == (False, [])
