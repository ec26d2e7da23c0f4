import socket

import keyring
import pytest
from keyring.backends import fail

from plugloom.testing.model import ScriptedModel
from tests.providers.keyrings import MemoryKeyring
from tests.providers.people import MODEL, OWN_KEY
from tests.providers.servers import Server


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """In-process tests never see the person's providers or keyring."""
    monkeypatch.setenv("PLUGLOOM_HOME", str(tmp_path))
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    return tmp_path


@pytest.fixture
def secrets(home):
    """Installs a keyring, and gives what it holds."""
    keyring.set_keyring(backend := MemoryKeyring())
    return backend.secrets


@pytest.fixture
def serve():
    servers = []

    def start(behaviour, **options):
        servers.append(Server(behaviour, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def unused_port():
    """A port on the test's own loopback where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        return held.getsockname()[1]


@pytest.fixture
def model():
    """The person's own usual server, which the sandbox's CLIs are set up on. It has a model of the lab's name."""
    with ScriptedModel(key=OWN_KEY, models=[MODEL]) as model:
        yield model
