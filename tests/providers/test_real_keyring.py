"""A key in a real Secret Service: GNOME Keyring, on a session bus of the sandbox's own."""

import subprocess
import sys

import pytest

from plugloom.testing.model import ScriptedModel
from tests.providers.test_fifteen import files_with
from tests.rig import until
from tests.rig.puppets import control

pytestmark = [pytest.mark.bulk, pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a Secret Service")]

KEY = "sk-kept-by-gnome-7f3a9c"
# It starts no service by itself, so nothing outside the sandbox can answer on it.
BUS = """<busconfig><listen>{address}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""
SHOW = "import keyring; found = keyring.get_credential('plugloom', None); print(found and found.password)"


@pytest.fixture
def daemon(sandbox):
    bus = sandbox.root / "bus"
    sandbox.env["DBUS_SESSION_BUS_ADDRESS"] = address = f"unix:path={bus}"
    del sandbox.env["PYTHON_KEYRING_BACKEND"]
    config = sandbox.write(sandbox.root / "bus.conf", BUS.format(address=address))
    sandbox.start(["dbus-daemon", "--nofork", f"--config-file={config}"])
    until(bus.exists)
    daemon = sandbox.start(
        ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"], stdin=subprocess.PIPE
    )
    daemon.stdin.write("the login password")
    daemon.stdin.close()
    until(lambda: held(sandbox) == "None")
    return daemon


def held(sandbox):
    return sandbox.run([sys.executable, "-c", SHOW]).stdout.strip()


def test_a_key_from_the_canvas_is_kept_edited_used_and_forgotten(sandbox, daemon):
    sandbox.write(sandbox.bin / "vibe", '#!/bin/sh\necho "key: $PLUGLOOM_PROVIDER_KEY"', executable=True)
    api = control(sandbox)
    with ScriptedModel(key=KEY) as lab, ScriptedModel(key=KEY) as moved:
        added = api.post("/v1/providers", json={"name": "lab", "url": lab.url, "key": f"{KEY}\n"})
        assert (added.json()["key"], held(sandbox)) == ("keyring", KEY)
        api.patch("/v1/providers/lab", json={"url": moved.url}).raise_for_status()
        assert f"key: {KEY}" in sandbox.plugloom("run", "--provider", "lab", "vibe")
        assert files_with(KEY, sandbox.root) == []

        sandbox.plugloom("providers", "rm", "lab")
        assert held(sandbox) == "None"

        daemon.terminate()
        daemon.wait()
        refusal = api.post("/v1/providers", json={"name": "lab", "url": lab.url, "key": KEY}).json()
        assert (refusal["cause"], refusal["field"]) == ("no-keyring", "key")
