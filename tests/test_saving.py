"""The one way in which files are saved."""

import pytest

from plugloom import save_file


def test_a_link_and_a_mode_are_kept(tmp_path):
    real, link = tmp_path / "dotfiles/rules.json", tmp_path / "link.json"
    link.symlink_to(real)
    save_file(link, "old", private=True)
    assert real.stat().st_mode & 0o777 == 0o600
    real.chmod(0o640)
    save_file(link, "neü", private=True)
    assert link.is_symlink() and real.read_text() == "neü" and real.stat().st_mode & 0o777 == 0o640
    assert list(real.parent.iterdir()) == [real]


def test_a_save_that_fails_leaves_the_old_text_and_nothing_else(tmp_path):
    (file := tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError):
        save_file(file, "new", last_check=lambda: 1 / 0)
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]
