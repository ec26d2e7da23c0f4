"""Undo on real CLIs and a real host."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from plugloom.testing.model import Held, edit, read, shell, write
from tests.checkpoints.checkout import files_in
from tests.rig import until
from tests.rig.board import host_pid, journal
from tests.rig.puppets import Puppet, control

RUFF = Path(sys.executable).with_name("ruff")
NUMBERS = "".join(f"line {number}\n" for number in range(30))


def commit(sandbox):
    sandbox.run(
        ["sh", "-c", "git add -A && git -c user.name=a -c user.email=a@example.test commit -qm work"], check=True
    )


def run(sandbox, cli, name, prompt):
    line = sandbox.prepare(cli).headless(prompt)
    allowed = ["--sandbox", "danger-full-access"] if cli == "codex" else []
    return sandbox.start(["plugloom", "run", "--name", name, "--with", "dangerous", *line, *allowed])


def patch(*lines):
    return shell("\n".join(["apply_patch <<'EOF'", "*** Begin Patch", *lines, "*** End Patch", "EOF"]))


@pytest.mark.parametrize(
    "cli", ["claude", *(pytest.param(one, marks=pytest.mark.bulk) for one in ("codex", "opencode"))]
)
def test_two_agents_and_a_person_in_one_checkout(sandbox, model, cli):
    project = sandbox.project
    for name, text in {
        "shared.txt": NUMBERS,
        "ugly.py": "x=[1,2]\n",
        "mine.txt": "committed\n",
        "tool.txt": "",
    }.items():
        sandbox.write(name, text)
    commit(sandbox)
    sandbox.write("mine.txt", "committed\nuncommitted\n")
    sandbox.write("notes.txt", "untracked\n")
    before = files_in(project)

    made = (
        patch("*** Add File: made.txt", "+by a tool") if cli == "codex" else write(project / "made.txt", "by a tool\n")
    )
    model.on(
        "FIRST",
        made,
        shell("sed -i.bak 's/^line 2$/first agent/' shared.txt && rm shared.txt.bak"),
        paused := Held(shell("cat > here.txt <<'EOF'\nby a heredoc\nEOF")),
        shell(f"{RUFF} format --no-cache ."),
        shell("git restore mine.txt && rm notes.txt"),
        "First is done.",
    )
    model.on("SECOND", shell("echo second agent >> shared.txt"), "Second is done.")
    first = run(sandbox, cli, "one", "FIRST tidy up")
    paused.wait()
    until(lambda: "shared.txt" in sandbox.plugloom("diff", "one"))
    sandbox.write("shared.txt", (project / "shared.txt").read_text().replace("line 15\n", "the person\n"))
    assert run(sandbox, cli, "two", "SECOND add a line").wait(120) == 0
    assert "Another agent (one) has uncommitted work in shared.txt" in model.turns[-1].new_text
    assert "middle of a turn" in sandbox.run(["plugloom", "undo", "one", "--yes"]).stderr
    paused.release()
    assert first.wait(120) == 0
    after = files_in(project)
    sandbox.plugloom("stop")

    (turn,) = json.loads(sandbox.plugloom("diff", "one", "--json"))["turns"]
    assert "FIRST tidy up" in turn["prompt"]
    assert {file["path"]: file["kind"] for file in turn["files"]} == {
        "made.txt": "added",
        "here.txt": "added",
        "notes.txt": "deleted",
        "shared.txt": "changed",
        "ugly.py": "changed",
        "mine.txt": "changed",
    }
    assert "Add --yes" in sandbox.run(["plugloom", "undo", "one"]).stderr
    assert "-first agent" in sandbox.plugloom("undo", "one", "--dry-run") and files_in(project) == after
    sandbox.plugloom("undo", "one", "--yes")
    others = NUMBERS.replace("line 15\n", "the person\n") + "second agent\n"
    assert files_in(project) == before | {"shared.txt": (before["shared.txt"][0], others.encode())}
    sandbox.plugloom("redo", "one")
    assert files_in(project) == after
    assert [(one["kind"], one["data"]["actor"]) for one in journal(sandbox, "one")[-2:]] == [
        ("undo", "command line"),
        ("redo", "command line"),
    ]


@pytest.mark.bulk
def test_a_person_undoes_a_turn_in_a_terminal_and_the_model_hears_of_it(sandbox, model, terminal):
    file = sandbox.write("a.txt", NUMBERS)
    cli = sandbox.prepare("claude")
    model.on("EDIT", read(file), edit(file, "line 3\n", "edited\n"), "Edited.")
    claude = terminal(["plugloom", "claude", *cli.unasked])
    claude.wait(cli.ready)
    claude.submit("EDIT the third line, and tell me a long story about why the third line matters so much")
    claude.wait("Edited.")
    until(lambda: "idle" in sandbox.plugloom("ls"))

    person = terminal(["sh", "-c", "plugloom diff --stat; plugloom diff; plugloom undo a.txt; cat"], size=(80, 24))
    person.wait("Go ahead?")
    person.submit("y")
    person.wait("Undone.")
    assert file.read_text() == NUMBERS
    claude.submit("and now?")
    assert "undid your changes to a.txt" in model.wait_for("and now?").new_text


def kill_host(sandbox):
    os.kill(host_pid(sandbox), signal.SIGKILL)
    sandbox.plugloom("ls")


@pytest.mark.parametrize("files", [200, pytest.param(3000, marks=pytest.mark.bulk)])
def test_a_host_that_is_killed_in_a_snapshot_or_an_undo_loses_nothing(sandbox, files):
    for number in range(files):
        sandbox.write(f"notes/{number}.txt", f"note {number}\n")
    notes, before = sandbox.project / "notes", files_in(sandbox.project)
    call = {"tool": "Bash", "input": {"command": "./spoil"}, "id": "1"}
    with control(sandbox) as api:
        agent = Puppet(sandbox, api, "one")
        agent.send("tool_called", **call)
        for note in notes.iterdir():
            note.write_text(f"spoilt {note.name}\n")
        (copies,) = sandbox.plugloom_home.glob("snapshots/*/copies")
        kept = len(os.listdir(copies))
        agent.send("tool_finished", text="", **call)
        while len(os.listdir(copies)) <= kept:  # no pause, or the snapshot would be over
            pass
        kill_host(sandbox)
        agent.reconnect()
        agent.send("turn_ended")
        agent.end()
    after = files_in(sandbox.project)
    until(lambda: len(json.loads(sandbox.plugloom("diff", "one", "--json"))["files"]) == files)

    undo = ["plugloom", "undo", "one", "--yes", "--also", "notes"]
    undoing = sandbox.start(undo, stdout=subprocess.DEVNULL)  # its list of files would fill a pipe
    while undoing.poll() is None and (notes / "0.txt").read_text().startswith("spoilt"):
        pass
    kill_host(sandbox)
    undoing.communicate()
    torn = files_in(sandbox.project)
    assert all(torn[name] in (before[name], after[name]) for name in before)
    if torn != before:
        sandbox.run(undo, check=True)
    assert files_in(sandbox.project) == before
    sandbox.plugloom("redo", "one")
    assert files_in(sandbox.project) == after
