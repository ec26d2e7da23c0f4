import pytest

from tests.canvas.tab import Tab, chromium
from tests.rig import ROOT
from tests.rig.puppets import Puppet, control

# Stands in for a CLI where only the terminal matters. It runs each line that is typed.
STAND_IN = """#!/bin/sh
echo "ready in $PWD with [$*]"
while read -r line; do eval "$line"; done
"""


@pytest.fixture
def keyring(sandbox):
    """The folder of a keyring for the host. Ask for it before `api`."""
    (folder := sandbox.root / "keyring").mkdir()
    backend = {"PYTHON_KEYRING_BACKEND": "vault.FolderKeyring", "PYTHONPATH": str(ROOT / "tests/gateway")}
    sandbox.env |= backend | {"KEYRING_TEST_VAULT": str(folder)}
    return folder


@pytest.fixture
def api(sandbox):
    sandbox.prepare("claude")
    sandbox.write(sandbox.bin / "aider", STAND_IN, executable=True)
    client = control(sandbox)
    yield client
    client.close()


@pytest.fixture
def puppet(sandbox, api):
    return lambda name, **more: Puppet(sandbox, api, name, **more)


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, its event loop keeps async tests from starting theirs."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser, api):
    """Every tab must end without an exception, a policy violation or a request to another origin."""
    tabs = []

    def open_tab(*address, **options):
        tabs.append(Tab(browser, api, *address, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
