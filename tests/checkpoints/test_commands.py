"""`plugloom diff` and `undo` as they are typed, on a real host with a stand-in for the CLI."""

import subprocess

import pytest

from tests.checkpoints.checkout import Checkout
from tests.rig.puppets import Puppet, control

START = "seq 9 >a.txt; seq 50 >old.txt; echo x >Makefile; git add -A; git commit -qm start"
WORK = r"echo 10 >>a.txt; mv old.txt new.txt; rm Makefile; printf '\0' >binary; echo y >$'new\nline'; echo z >$'t\tab'"


@pytest.fixture
def shop(sandbox):
    """An agent has had one turn in it, and has ended."""
    shop = Checkout(sandbox.project, START)
    with control(sandbox) as api:
        agent = Puppet(sandbox, api, "one")
        call = {"tool": "Bash", "input": {"command": "./work"}, "id": "1"}
        agent.prompt("Go on.")
        agent.send("tool_called", **call)
        shop.run(WORK)
        agent.send("tool_finished", text="", **call)
        agent.send("turn_ended")
        agent.end()
    return shop


def refusal(sandbox, line):
    done = subprocess.run(["sh", "-c", line], cwd=sandbox.project, env=sandbox.env, capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr


def test_the_diff_of_odd_files_can_be_read_and_applied(sandbox, shop):
    patch = sandbox.plugloom("diff")
    assert "# binary: added, binary\n" in patch and "# old.txt → new.txt: renamed\n" in patch
    shop.run("git reset -q --hard; git clean -qf")
    subprocess.run(["git", "apply"], input=patch + "\n", cwd=shop.root, env=sandbox.env, text=True, check=True)
    assert set(shop.files()) >= {"new\nline", "t\tab"} and "Makefile" not in shop.files()

    assert [file for file in ("a.txt", "Makefile") if file in sandbox.plugloom("diff", "a.txt")] == ["a.txt"]
    assert "put ./ before its name" in refusal(sandbox, "plugloom undo Makfile")
    assert "No agent has run in this folder, so name one: one." in refusal(sandbox, "cd /; plugloom diff")
    assert "has been deleted" in refusal(sandbox, "mkdir gone; cd gone; rmdir ../gone; plugloom diff")
