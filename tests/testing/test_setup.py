"""script/setup and script/test, on steps and checks of the test's own."""

import re
import shutil
import tomllib

import pytest

from tests.rig import ROOT


@pytest.fixture
def steps(sandbox):
    """Adds a step to a copy of the scripts."""
    (sandbox.project / "script/setup.d/bulk").mkdir(parents=True)
    for name in ("setup", "lib.sh"):
        shutil.copy(ROOT / "script" / name, sandbox.project / "script")
    return lambda name, text: sandbox.write(f"script/setup.d/{name}.sh", text)


def test_set_ups_at_once_install_once(sandbox, steps):
    steps("slow", "once slow v1 sh -c 'sleep 0.3; echo slow >>log'")
    steps("bulk/rare", "needs slow; once rare v1 sh -c 'echo rare >>log'")
    log = sandbox.project / "log"

    assert [run.wait() for run in [sandbox.start(["script/setup"]) for _ in range(3)]] == [0, 0, 0]
    assert log.read_text() == "slow\n"
    sandbox.run(["script/setup", "--all"], check=True)
    assert log.read_text() == "slow\nrare\n"


def test_a_failed_step_is_tried_again(sandbox, steps):
    steps("fussy", "install() { cat wanted; touch installed; }; once fussy v1 install")

    assert sandbox.run(["script/setup"]).returncode == 1
    assert not (sandbox.project / "installed").exists()
    sandbox.write("wanted", "")
    sandbox.run(["script/setup"], check=True)
    assert (sandbox.project / "installed").exists()


def test_an_unknown_step_lists_the_known(sandbox, steps):
    steps("known", "")
    done = sandbox.run(["script/setup", "knwon"])
    assert done.returncode == 1
    assert "no step named knwon. The steps: known" in done.stderr


@pytest.mark.parametrize(("check", "tests", "failed"), [(0, 0, ""), (1, 0, "first"), (0, 1, "pytest")])
def test_a_failure_of_a_check_or_a_test_fails_the_run_and_hides_nothing(sandbox, steps, check, tests, failed):
    steps("known", "")
    shutil.copy(ROOT / "script/test", sandbox.project / "script")
    sandbox.write("script/check.d/first.sh", f"exit {check}")
    sandbox.write("script/check.d/second.sh", "echo the second check ran")
    sandbox.write(".venv/bin/pytest", f"#!/bin/sh\necho the tests ran\nexit {tests}", executable=True)

    done = sandbox.run(["script/test"])
    assert (done.returncode, done.stderr) == ((1, f"script/test: failed: {failed}\n") if failed else (0, ""))
    assert "the second check ran" in done.stdout and "the tests ran" in done.stdout


def test_every_dependency_is_pinned_without_an_address():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    groups = [*project["project"]["optional-dependencies"].values(), *project["dependency-groups"].values()]
    wanted = {re.match(r"[\w-]+", name)[0].lower() for name in sum(groups, project["project"]["dependencies"])}
    pins = (ROOT / "requirements/dev.txt").read_text()

    assert wanted <= set(re.findall(r"^([\w-]+)==", pins, re.MULTILINE)), "run script/lock"
    assert "://" not in pins
