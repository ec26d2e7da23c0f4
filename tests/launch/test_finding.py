"""Which program a launch runs, and whether it makes an agent."""

import os
import sys

import pytest

from tests.rig.board import agents

REAL = '#!/bin/sh\necho "real: $*"\n'
GUARD = '#!/bin/sh\necho . >>"$HOME/entries"; [ "$(wc -l <"$HOME/entries")" -lt 9 ] || exit 99\n'
SHIMS = {"direct": 'exec plugloom claude "$@"', "indirect": 'loom=plugloom; "$loom" claude "$@"'}


def path_of(*folders):
    return {"PATH": os.pathsep.join(map(str, [*folders, os.path.dirname(sys.executable), "/usr/bin", "/bin"]))}


@pytest.mark.parametrize("shim", SHIMS.values(), ids=SHIMS)
def test_a_script_that_calls_plugloom_is_not_taken_for_the_cli(sandbox, shim):
    """field fault: launch-shim. The real program further along PATH runs, once and as one agent."""
    first = sandbox.write(sandbox.root / "first/claude", GUARD + shim, executable=True)
    real = sandbox.write(sandbox.root / "real/claude", REAL, executable=True)

    def run(*args, folders=(first.parent, real.parent), **env):
        (sandbox.home / "entries").unlink(missing_ok=True)
        return sandbox.run([first, *args], env=path_of(*folders) | env)

    said = run("-p", "GO").stdout
    assert said.startswith("real: ") and said.endswith(" -p GO\n") and said.count("--mcp-config") == 1
    assert run("mcp", "list").stdout == "real: mcp list\n"
    assert list(agents(sandbox)) == ["project-main"]

    alone = run("mcp", "list", folders=[first.parent])
    assert alone.returncode == 127 and f"{first} calls plugloom" in alone.stderr
    no_host = sandbox.write(sandbox.root / "a-file", "") / "loom"
    assert run("-p", "GO", PLUGLOOM_HOME=str(no_host)).stdout == "real: -p GO\n"


def test_a_cli_is_found_where_its_installer_puts_it(sandbox):
    """field fault: launch-finding. An alias used to lead there, and `alias claude='plugloom claude'` replaced it."""
    for cli, place in [("claude", ".claude/local"), ("opencode", ".opencode/bin"), ("codex", ".local/bin")]:
        program = sandbox.write(sandbox.home / place / cli, REAL, executable=True)
        assert sandbox.run(["plugloom", cli, "--version"], env=path_of()).stdout == "real: --version\n"
    program.chmod(0o644)
    assert f"{program} is not executable" in sandbox.run(["plugloom", "codex"], env=path_of()).stderr


def test_claude_itself_says_what_is_a_subcommand(sandbox, model):
    """field fault: launch-subcommand. Its help does not even list this one."""
    sandbox.prepare("claude")
    for args in (["remote-control", "--spawn", "nonsense"], ["--autocompact", "200k", "mcp", "list"]):
        plain, ours = (sandbox.run([*start, "claude", *args], input="") for start in ([], ["plugloom"]))
        assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    assert agents(sandbox) == {}
    model.on("hello", "Hello there.")
    assert sandbox.run(["plugloom", "claude", "hello", "-p"], input="").stdout == "Hello there.\n"
    assert list(agents(sandbox)) == ["project-main"]
