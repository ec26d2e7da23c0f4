import os

import pytest

from plugloom import Policy
from plugloom.host import policy


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.setenv("PLUGLOOM_HOME", str(tmp_path))
    monkeypatch.setattr(policy, "SYSTEM_FOLDER", tmp_path / "system")
    (tmp_path / "system").mkdir()
    return policy.files()


@pytest.mark.parametrize("text", [None, "", "# nothing\nretention = 'standard'\nhipaa = false"])
def test_nothing_is_ruled_out(paths, text):
    if text is not None:
        paths[0].write_text(text)
    assert policy.load() == Policy()


@pytest.mark.parametrize("whose", [0, 1])
@pytest.mark.parametrize(
    ("text", "named"),
    [("hipaa = true", "HIPAA"), ("retention = 'zero'", "zero"), ('\ufeffretention = "limited"\r\n', "limited")],
)
def test_retention_rules_out_only_cards_that_send_the_conversation(paths, whose, text, named):
    paths[whose].write_text(text)
    reason = policy.load().forbids("observer", sends_conversation=True)
    assert named in reason and str(paths[whose]) in reason
    assert policy.load().forbids("radar", sends_conversation=False) is None


def test_the_files_add_up_and_neither_can_loosen_the_other(paths):
    paths[0].write_text("off = ['Caveman']\nlocal_only = false\nhipaa = false")
    paths[1].write_text("off = ['dangerous']\nlocal_only = true\nhipaa = true")
    loaded = policy.load()
    assert str(paths[0]) in loaded.off["caveman"] and str(paths[1]) in loaded.off["dangerous"]
    assert loaded.local_only and loaded.private


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("hipaa = "), "Invalid value"),
        (lambda path: path.write_text("hippa = true"), "Did you mean hipaa?"),
        (lambda path: path.write_text("retention = 'none'"), "'limited' or 'zero'"),
        (lambda path: path.write_text("off = 'radar'"), "off: Input should be a valid list"),
        (lambda path: path.write_text("off = " + "[" * 5000), "recursion"),
        (lambda path: path.write_bytes(b"\xff\xfe"), "utf-8"),
        (lambda path: path.mkdir(), "not a file"),
        (lambda path: path.symlink_to("gone"), "not a file"),
        (os.mkfifo, "not a file"),
    ],
)
def test_an_unreadable_policy_is_the_strictest(paths, spoil, cause):
    spoil(paths[1])
    loaded = policy.load()
    reason = loaded.forbids("radar", sends_conversation=False)
    assert cause in reason and str(paths[1]) in reason
    assert loaded.private and loaded.local_only


def test_a_name_that_switches_nothing_off_is_pointed_out(paths):
    paths[0].write_text("off = ['Dangerus', 'Radar', '*']")
    (line,) = policy.unknown_cards(policy.load(), ["dangerous", "radar"])
    assert line.startswith("No card is named 'dangerus'.") and str(paths[0]) in line and "dangerous?" in line
