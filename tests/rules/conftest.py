import pytest

from tests.rules.person import Person


@pytest.fixture
def person(tmp_path, monkeypatch):
    monkeypatch.setenv("PLUGLOOM_HOME", str(tmp_path / "loom"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return Person(tmp_path)
