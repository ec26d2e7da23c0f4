"""From `plugloom new` to a card, and packages that are installed beside plugloom."""

import json
import shlex
import shutil
import sys
import sysconfig
import venv

import pytest

from tests.rig import ROOT, TOOLS, until
from tests.rig.board import host_pid


def cards(sandbox):
    return {card["name"]: card for card in json.loads(sandbox.plugloom("cards", "--json"))}


def steps(output):
    return {line.split()[0]: shlex.split(line)[1:] for line in output.splitlines()[1:]}


@pytest.fixture
def own_python(sandbox):
    """A throwaway environment that borrows this one's packages, and has the sandbox's `plugloom` run in it."""
    folder = sandbox.root / "env"
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    sandbox.write(sandbox.bin / "plugloom", f'#!/bin/sh\nexec {folder}/bin/python -m plugloom "$@"\n', executable=True)
    (sandbox.bin / "uv").symlink_to(shutil.which("uv", path=TOOLS / "bin") or shutil.which("uv"))
    sandbox.env["UV_OFFLINE"] = "1"
    return folder / "bin/python"


def install(sandbox, python, *what):
    sandbox.run(["uv", "pip", "install", "--python", python, "--no-deps", "--no-build-isolation", *what], check=True)


def test_one_file_is_a_card_at_once_and_its_test_passes(sandbox):
    said = steps(sandbox.plugloom("new", "step-back"))

    card = cards(sandbox)["step-back"]
    assert (card["error"], card["source"]) == ("", *said["edit"])
    assert card["schema"]["properties"]["patience"]["default"] == 3
    assert sandbox.run(said["test"], check=True).stdout == "passed\n"

    with open(*said["edit"], "a") as file:
        file.write("print('saved and loaded')\n")
    until(lambda: "saved and loaded" in (sandbox.plugloom_home / "host.log").read_text())

    mine = sandbox.write("plugloom-kept/pyproject.toml", "mine")
    for words, reason in [("step-back", "already"), ("../up", "cannot name"), ("kept --package", "exists already")]:
        refused = sandbox.run(["plugloom", "new", *words.split()])
        assert (refused.returncode, reason in refused.stderr) == (1, True), refused.stderr
    assert [file.read_text() for file in mine.parent.iterdir()] == ["mine"]


def test_packages_come_change_and_go_while_the_host_runs(sandbox, own_python):
    assert "worklog" not in cards(sandbox)
    host = host_pid(sandbox)

    install(sandbox, own_python, shutil.copytree(ROOT / "examples/worklog", sandbox.root / "worklog"))
    card = until(lambda: cards(sandbox).get("worklog"))
    assert (card["error"], list(card["schema"]["properties"])) == ("", ["client", "events"])
    assert "worklog" in sandbox.plugloom("--help")
    assert sandbox.plugloom("worklog", "show") == "Nothing is booked yet.\n"

    said = steps(sandbox.plugloom("new", "step-back", "--package"))
    assert "1 passed" in sandbox.run([sys.executable, "-m", "pytest", "-q"], cwd="plugloom-step-back").stdout
    install(sandbox, own_python, *said["install"][-2:])
    assert until(lambda: cards(sandbox).get("step-back"))["error"] == ""
    code = sandbox.project / said["edit"][0]
    code.write_text(code.read_text().replace("Have the agent step back", "Edited"))
    until(lambda: cards(sandbox)["step-back"]["summary"].startswith("Edited"))

    sandbox.run(["uv", "pip", "uninstall", "--python", own_python, "plugloom-worklog"], check=True)
    until(lambda: "worklog" not in cards(sandbox))
    assert host_pid(sandbox) == host
