"""The fifteen real CLIs on a provider, against all that their owners have set up."""

import json
import subprocess

import pytest

from plugloom.testing.model import ScriptedModel
from tests.providers.people import MODEL, PEOPLE, PRIVATE, move_in

KEY = "sk-for-the-lab-7f3a9c"
CONTEXT = 100_000
QUICK = ("claude", "codex", "qwen", "opencode")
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
    exposed = []

    def answer(_):
        """While the CLI runs, the launch's files are still there."""
        if key:
            commands = subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, text=True).stdout
            exposed.extend([line for line in commands.splitlines() if key in line] + files_with(key, sandbox.root))
        return "FROM-THE-LAB"

    with ScriptedModel(key=key, apis=[api], models=[MODEL], context=CONTEXT if key else None) as lab:
        if person.shell:  # it counts, as a printed key would end up in the transcript
            lab.on("LAB-TURN", person.shell("echo KEYS=$(env | grep -c 'sk-for-the-la[b]')"), answer)
        else:
            lab.on_side("LAB-TURN", answer)
        sandbox.env |= {"LAB": key} if key else {}
        sandbox.plugloom("providers", "add", "lab", lab.url, *(["--key-env", "LAB"] if key else []))
        lab.hits.clear()

        shown = sandbox.plugloom("run", "--provider", "lab", cli, *person.one_turn, "LAB-TURN please")

    assert "FROM-THE-LAB" in shown
    assert [path for method, path, _ in model.hits if method == "POST"] == []
    assert {(request.api, request.model) for request in lab.requests} == {(api, MODEL)}
    assert PRIVATE not in json.dumps([lab.hits, [request.body for request in lab.requests]])
    for request in lab.requests:
        sent = {request.headers.get(name, "").removeprefix("Bearer ") for name in ("authorization", "x-api-key")}
        assert sent - {""} == {key or "plugloom-no-key"}
    if key:
        assert exposed + files_with(key, sandbox.root) == []
    if person.shell:
        assert ("KEYS=0" if person.hides_key or not key else "KEYS=") in lab.turns[-1].results[0]
    if key and cli in LIMITS_ITS_ANSWER:
        assert lab.turns[0].body["max_tokens"] == CONTEXT // 4
