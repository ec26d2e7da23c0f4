import pytest

from plugloom.testing.model import ScriptedModel
from tests.gateway.scenes import HERE
from tests.gateway.standin import Agent, Loom
from tests.rig import pinned_sandbox


@pytest.fixture(scope="session")
def vault(tmp_path_factory):
    return tmp_path_factory.mktemp("vault")


@pytest.fixture(scope="session")
def loom(vault):
    """One host for all tests, as it takes seconds to load the SDK. Each test names its own cards."""
    with ScriptedModel() as model, pinned_sandbox(model) as box:
        box.env |= {
            "PYTHON_KEYRING_BACKEND": "vault.FolderKeyring",
            "PYTHONPATH": str(HERE),
            "KEYRING_TEST_VAULT": str(vault),
        }
        yield Loom(box)


@pytest.fixture
def launch(loom):
    """Starts an agent: `launch("--with", "card", cwd=…)`."""
    agents = []
    yield lambda *options, **start: agents.append(Agent(loom, *options, **start)) or agents[-1]
    for agent in agents:
        agent.end()
