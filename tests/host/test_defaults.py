"""What a new agent gets: the person's defaults, and a project's own arrows once it is trusted."""

import json

from tests.rig.board import RULE, journal
from tests.rig.puppets import arrows_of

FILE = ".plugloom/arrows.json"
APPROVING = "needs = (Capability.APPROVE,)\ndef permission_asked(self, event):\n    return Approve('fine')"


def options(api, agent):
    return {card: arrow["options"] for card, arrow in arrows_of(api, agent.id).items()}


def test_a_projects_default_adds_to_the_general_one_and_can_opt_out(sandbox, api, puppet):
    here = {"project": str(sandbox.project)}
    api.put("/v1/defaults/caveman", json={"options": {"level": "lite"}})
    sandbox.plugloom("on", "caveman", "--project", "builtin=true")
    sandbox.plugloom("off", "radar", "--project")
    assert options(api, puppet(None)) == {"checkpoints": {}, "caveman": {"level": "lite", "builtin": True}}
    assert options(api, puppet(None, cwd=sandbox.home)) == {
        "radar": {},
        "checkpoints": {},
        "caveman": {"level": "lite"},
    }
    assert "→ caveman, no radar" in sandbox.plugloom("ls")

    api.put("/v1/defaults/caveman", json={"options": {"level": "ultra"}})
    api.delete("/v1/opt-outs/radar", params=here).raise_for_status()
    planned = api.get("/v1/new-agent", params={"folder": str(sandbox.project)}).json()["arrows"]
    expected = {"radar": {}, "checkpoints": {}, "caveman": {"level": "ultra", "builtin": True}}
    assert {arrow["card"]: arrow["options"] for arrow in planned} == options(api, puppet(None)) == expected

    api.put("/v1/opt-outs/caveman", params=here, headers={"Origin": api.url})
    assert options(api, puppet(None)) == {"radar": {}, "checkpoints": {}}
    changes = [(one["card"], one["kind"], one["data"]["actor"]) for one in journal(sandbox) if "default" in one["kind"]]
    assert changes[2] == ("radar", "default off", "command line")
    assert changes[-1] == ("caveman", "default off", "canvas")


def test_a_projects_file_acts_only_as_the_person_saw_it(sandbox, api, puppet):
    here = {"folder": str(sandbox.project)}
    sandbox.write(FILE, {"arrows": {"caveman": {"level": "lite"}}})
    said = sandbox.run(["plugloom", "run", "true"], check=True).stderr
    assert said == "plugloom: .plugloom/arrows.json asks for caveman. To allow that, run `plugloom trust`.\n"
    early = puppet("early")
    assert options(api, early) == {"radar": {}, "checkpoints": {}}

    (seen,) = api.get("/v1/trust/waiting").json()
    sandbox.write(FILE, {"arrows": {"caveman": {"level": "ultra"}}})
    assert "has changed" in api.put("/v1/trust", params=here, json={"digest": seen["digest"]}).text
    assert "caveman  level=ultra" in sandbox.plugloom("trust", cwd=".plugloom")
    trusted = {"radar": {}, "checkpoints": {}, "caveman": {"level": "ultra"}}
    assert options(api, early) == trusted and api.get("/v1/trust/waiting").json() == []

    sandbox.run(["sh", "-c", "git add . && git commit -qm . && git worktree add -q ../tree && git clone -q . ../clone"])
    assert options(api, puppet(None, cwd=sandbox.root / "tree")) == trusted
    assert options(api, puppet(None, cwd=sandbox.root / "clone")) == {"radar": {}, "checkpoints": {}}
    sandbox.write(FILE, {"arrows": ["caveman"]})
    assert options(api, puppet(None)) == {"radar": {}, "checkpoints": {}}
    api.delete("/v1/trust", params=here).raise_for_status()
    assert options(api, puppet(None, cwd=sandbox.root / "tree")) == {"radar": {}, "checkpoints": {}}


def test_a_trusted_file_overrides_no_option_or_rule_of_the_persons(sandbox, api, puppet):
    sandbox.write(sandbox.plugloom_home / "reminders.json", {"rules": [RULE]})
    wishes = {"reminders": {"inherit": False, "events": ["prompted"]}, "caveman": {"level": "ultra"}}
    sandbox.write(FILE, {"arrows": wishes | {"radar": {"rows": 0}}})
    sandbox.plugloom("trust")
    ran = sandbox.run(["plugloom", "run", "--with", "caveman", "plugloom", "ls", "--json"], check=True)
    drawn = {arrow["card"]: arrow["options"] for arrow in json.loads(ran.stdout)[0]["arrows"]}
    assert drawn == {"radar": {}, "checkpoints": {}, "reminders": {}, "caveman": {}}
    assert "Only you can set inherit of reminders" in ran.stderr
    assert "MARK-1" in puppet().tool("Bash", command="echo hi")


def test_a_default_does_not_approve_because_its_plugin_was_updated(sandbox, api, puppet, drop_in):
    drop_in("helper", "def started(self, event): pass")
    api.put("/v1/defaults/helper", json={}).raise_for_status()
    drop_in("helper", APPROVING)
    assert not arrows_of(api, puppet(None).id)["helper"]["approves"]
    api.put("/v1/defaults/helper", json={}).raise_for_status()
    assert arrows_of(api, puppet(None).id)["helper"]["approves"]
