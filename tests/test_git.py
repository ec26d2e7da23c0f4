"""Git is asked where a folder is, and a repository cannot make it run anything."""

import shutil
import subprocess

import pytest

from plugloom import git
from plugloom.saving import Stamp


def plain(folder, *args):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *who, *args], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    root = tmp_path.resolve() / "my repo"
    (root / "sub").mkdir(parents=True)
    plain(root, "init", "-b", "trunk")
    return root


def test_the_root_the_main_checkout_and_the_branch(repo, monkeypatch):
    assert git.checkout_of(repo.parent) is None
    assert git.checkout_of(repo / "sub")[:3] == (repo, repo, "trunk")  # before the first commit
    plain(repo, "commit", "--allow-empty", "-m", "first")
    plain(repo, "tag", "fix/é")
    plain(repo, "worktree", "add", "-b", "fix/é", "../other")
    other = repo.with_name("other")
    assert git.checkout_of(other)[:3] == (other, repo, "fix/é")
    plain(repo, "checkout", "--detach")
    commit = plain(repo, "rev-parse", "HEAD")
    monkeypatch.setenv("GIT_DIR", str(git.checkout_of(other).git_dir))  # as inside a git hook
    assert git.checkout_of(repo / "sub")[:3] == (repo, repo, commit[:7])
    assert git.checkout_of(repo / "gone") is None


def test_an_empty_dot_git_folder_is_no_repository(repo):
    (repo / "sub/.git").mkdir()
    assert git.checkout_of(repo / "sub").root == repo
    assert (git.is_top(repo), git.is_top(repo / "sub")) == (True, False)


def test_nothing_that_a_repository_names_is_run(repo):
    ran, program = repo.parent / "ran", repo.parent / "program"
    program.write_text(f"#!/bin/sh\necho $0 >> {ran}\n")
    program.chmod(0o755)
    (repo / "file").write_text("one\n")
    plain(repo, "add", "file")
    plain(repo, "commit", "-m", "first")
    (repo / ".gitattributes").write_text("file filter=a=b diff=own\n")
    (repo / ".git/hooks/post-index-change").symlink_to(program)
    for setting in ("filter.a=b.clean", "diff.own.textconv", "diff.external", "core.fsmonitor", "core.pager"):
        plain(repo, "config", setting, str(program))
    plain(repo, "config", "filter.a=b.required", "true")
    (repo / "file").write_text("two\n")

    index = (repo / ".git/index").read_bytes()
    assert b" M file" in git.run(repo, "status", "--short")
    assert b"+two" in git.run(repo, "diff")
    assert (repo / ".git/index").read_bytes() == index
    git.run(repo, "add", "file")
    assert git.run(repo, "cat-file", "blob", ":file") == b"two\n"
    assert not ran.exists()
    git.run_as_person(repo, "hash-object", "file")
    assert ran.exists()


def test_bytes_pass_whole_and_a_failure_names_its_cause(repo):
    blob = git.run(repo, "hash-object", "-w", "--stdin", input=b"\xff\r\n\0").decode().strip()
    assert git.run(repo, "cat-file", "blob", blob) == b"\xff\r\n\0"
    with pytest.raises(git.GitError, match=r"git cat-file: .*nothing"):
        git.run(repo, "cat-file", "blob", "nothing")
    plain(repo, "config", "alias.slow", "!sleep 600")
    with pytest.raises(git.GitError, match=r"did not finish in 0\.1 s"):
        git.run(repo, "slow", timeout=0.1)


SETS_A_FILTER_UP = {
    "the repository": "git config filter.late.clean $RUN",
    "the home folder": "git config --global filter.late.clean $RUN",
    "the config folder": "mkdir -p ~/.config/git && git config -f ~/.config/git/config filter.late.clean $RUN",
    "the worktree": "git config --worktree filter.late.clean $RUN",
    "an included file": "git config -f ~/included filter.late.clean $RUN",
}


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("place", SETS_A_FILTER_UP)
def test_a_filter_that_is_set_up_later_is_not_run_either(repo, monkeypatch, place, linked):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(Stamp, "changed_by", 0)
    ran, program = repo.parent / "ran", repo.parent / "program"
    program.write_text(f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    monkeypatch.setenv("RUN", str(program))
    (repo / ".gitattributes").write_text("file filter=late\n")
    (repo / "file").write_text("one\n")
    plain(repo, "add", ".")
    plain(repo, "commit", "-m", "first")
    plain(repo, "config", "extensions.worktreeConfig", "true")
    if place == "an included file":
        plain(repo, "config", "include.path", "~/included")
    if linked:
        plain(repo, "worktree", "add", "../other")
        repo = repo.with_name("other")
    git.run(repo, "status")

    subprocess.run(SETS_A_FILTER_UP[place], shell=True, cwd=repo, check=True)
    (repo / "file").write_text("two\n")
    assert b" M file" in git.run(repo, "status", "--short")
    assert not ran.exists()
    plain(repo, "hash-object", "file")
    assert ran.exists()


def test_settings_that_have_not_changed_cost_no_process(repo, monkeypatch):
    monkeypatch.setattr(Stamp, "changed_by", 0)
    git.run(repo, "status")
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda argv, **how: started.append(argv[4]) or start(argv, **how))
    git.run(repo, "status")
    assert started == ["status"]


def test_objects_are_read_through_repacking_a_new_clone_and_the_death_of_git(repo):
    def commit(content):
        (repo / "file").write_bytes(content)
        plain(repo, "add", "file")
        plain(repo, "commit", "-m", "one more")
        return plain(repo, "rev-parse", "HEAD:file")

    objects, contents = git.Objects(repo, {}), [b"", b"\xff\r\n\0\n", b"long\n" * 100_000]
    for content in contents:
        name = commit(content)
        plain(repo, "gc", "--prune=now")
        assert objects.read(name) == content
    objects._git.kill()
    objects._git.wait()
    assert objects.read(name) == content
    assert objects.read("1" * 40) is None
    assert objects.read(name) == content

    shutil.rmtree(repo)
    plain(repo.parent, "init", repo)
    assert objects.read(commit(b"anew")) == b"anew"

    reader = objects._git
    objects.close()
    assert reader.poll() is not None
