"""A CLI that is too old for plugins still starts, and says what to do."""

import json

import pytest

STAND_IN = """#!/bin/sh
[ "$1" = --version ] && exec echo {version}
echo "$@" >&2
plugloom ls --json
"""


@pytest.mark.parametrize(("cli", "version"), [("claude", "2.1.287"), ("pi", "0.73.1")])
def test_it_is_told_to_upgrade(sandbox, cli, version):
    sandbox.write(sandbox.bin / cli, STAND_IN.format(version=version), executable=True)

    done = sandbox.run(["plugloom", "run", "--with", "caveman", cli, "-p", "hello"], check=True)

    (agent,) = json.loads(done.stdout)
    advice = f"{version} is too old for plugins. Upgrade it with `npm install -g"
    assert advice in done.stderr
    assert done.stderr.endswith("-p hello\n")
    assert {(arrow["state"], advice in arrow["reason"]) for arrow in agent["arrows"]} == {("unsupported", True)}
