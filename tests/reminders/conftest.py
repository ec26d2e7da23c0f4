import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A repository, with plugloom's own folder beside it."""
    monkeypatch.setenv("PLUGLOOM_HOME", str(tmp_path / "home"))
    for folder in ("home", "app/.git", "app/.plugloom", "app/.claude", "app/src/deep"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "app/.git/HEAD").touch()
    monkeypatch.chdir(tmp_path / "app/src/deep")
    return tmp_path / "app"
