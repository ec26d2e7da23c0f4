"""The one suite that each CLI with plugins must pass."""

import difflib
import json
import re

import pytest

from plugloom import Capability, adapters
from plugloom.testing.model import ScriptedModel
from tests.rig import pinned_sandbox

from . import scenes
from .claims import PROOFS
from .conversation import Conversation, fingerprints, lines_of, set_up
from .driver import drivers

every_cli = pytest.mark.parametrize(
    "driver", [pytest.param(one, id=name, marks=[pytest.mark.bulk] * one.bulk) for name, one in drivers().items()]
)

IDS_AND_TIMES = (
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"\b[a-z]+_[0-9A-Za-z]{20,}",
    r"\b[0-9a-f]{7,64}\b",
    r"\d{4}-\d\d-\d\d(T[\d:.]+Z?)?",
)


def test_each_adapter_that_claims_events_has_a_driver():
    claiming = {one.name for one in adapters.every() if one.tested and one.support(Capability.EVENTS).level != "no"}
    assert claiming == {driver.cli for driver in drivers().values()}


def test_each_capability_has_a_proof():
    assert set(PROOFS) == set(Capability)


def headless_run(driver, *launcher):
    """What the model, the caller and the disk see of one turn on a fresh machine."""
    with ScriptedModel() as model, pinned_sandbox(model) as box:
        cli = set_up(driver, box)
        model.on("SUMS", driver.shell("expr 40 + 2"), driver.shell("ls no-such-file"), "All added up.")
        if launcher:
            for card in ("radar", "checkpoints"):
                box.plugloom("off", card, "--default")
        before = fingerprints(box)

        done = box.run([*launcher, *cli.headless("do the SUMS", *driver.args)])

        after = fingerprints(box)
        requests = json.dumps([request.body for request in model.turns], indent=1).replace("\\n", "\n")
        for volatile in (box.root.name, model.url, *driver.forced, *driver.volatile, *IDS_AND_TIMES):
            requests = re.sub(volatile, "", requests)
        assert "42" in model.turns[-1].results[0], done.stderr
        ours = [file for file in after if "plugloom" in str(file)]
        assert all(file.parts[0] == ".cache" for file in ours), ours  # a CLI may keep a log of each MCP server there
        return requests.splitlines(), {
            "exit code": done.returncode,
            "output": done.stdout,
            "runs of the person's hook": len(lines_of(box.root / "own-hook.log")),
            "changed files": [file for file in before if after.get(file) != before[file]],
            "project": box.run(["git", "status", "--porcelain", "--ignored"]).stdout,
        }


@every_cli
def test_invisible_with_no_arrows(driver):
    """field fault: config-clobber. Some CLIs edit their own files, hence the comparison."""
    usual_requests, usual = headless_run(driver)
    requests, launched = headless_run(driver, "plugloom")

    differences = [line[:300] for line in difflib.unified_diff(usual_requests, requests, n=2, lineterm="")]
    assert not differences, "\n".join(differences[:60])
    assert launched == usual
    assert usual["runs of the person's hook"]


@every_cli
@pytest.mark.timeout(600)
def test_conversation(driver, sandbox, pytestconfig):
    claimed = [proof for capability, proof in PROOFS.items() if driver.support(capability).level != "no"]
    with_probe = [
        scenes.usage_adds_up,
        scenes.own_hook_still_runs,
        scenes.status_is_true_after_an_error_and_an_interrupt,
        *dict.fromkeys([*claimed, PROOFS[Capability.DIALOG], scenes.permissions_are_the_persons]),
        scenes.fails_open,
        *[scenes.outlasts_a_hung_host] * pytestconfig.getoption("--all"),
        scenes.restart_keeps_the_conversation,
        scenes.ends,
    ]
    talk = Conversation(driver, sandbox).start()
    talk.play(scenes.status_is_true_with_no_arrows, scenes.arrows_switch_on_and_off)
    talk.on("probe")
    talk.play(*with_probe)


@pytest.mark.bulk
@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_arrows_and_a_change_of_provider_leave_the_persons_settings_alone(cli, sandbox):
    """field fault: config-clobber"""
    talk = Conversation(drivers()[cli], sandbox).start()
    talk.turn()
    settings = sandbox.home / talk.cli.settings_file
    before = settings.read_bytes()  # with what the CLI itself writes as it starts
    for change in ("on", "off"):
        for card in ("caveman", "tokensaver", "dangerous"):
            sandbox.plugloom(change, card)
    with ScriptedModel(models=["second"]) as talk.model:
        sandbox.plugloom("providers", "add", "lab", talk.model.url)
        talk.restart("--provider", "lab")
        talk.play(scenes.own_hook_still_runs, scenes.ends)
    assert settings.read_bytes() == before
