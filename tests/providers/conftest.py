import socket

import keyring
import pytest
from keyring.backends import fail

from tests.providers.keyrings import MemoryKeyring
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
    """A port of the test's own that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
    return port
