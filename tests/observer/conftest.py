import pytest

from plugloom.plugins.observer import Observer
from plugloom.testing import Harness


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PLUGLOOM_HOME", str(tmp_path))


@pytest.fixture
def agent():
    return Harness(Observer)
