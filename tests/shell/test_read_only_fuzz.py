"""Whatever the read-only list accepts, the real shell and the real programs must bear out."""

import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugloom.shell import read_only

OUTSIDE = "text-from-outside"
STARTS = ["git status", "git log", "git diff", "git show", "git branch", "ls", "cat", "head", "tail", "wc", "find"]
STARTS += ["grep", "grep -r text", "grep -e text", "find .", "git diff a"]
HARMLESS = ["a", "src", ".", "-n", "1", "-l", "-a", "-r", "-v", "-p", "--", "-name", "'*'", "--stat", "-e", "-U", "-c"]
HARMFUL = [
    *("..", "../outside", "link", "link/", "door/outside", "src/../../outside", "~", "~/outside", "$HOME", "*", ".*"),
    *("{a,../outside}", "-R", "-L", "-H", "-follow", "-f", "-f../outside", "--file=../outside", "--files0-from=link"),
    *("--output=made", "--output", "made", "-delete", "-fprint", "-exec", "touch", "';'", "-m", "-D", "-d", "other"),
    *("--no-index", "-O../outside", "--ext-diff", "--set-upstream-to=other", "--dereference-recursive"),
]
SYNTAX = [">made", ">>a", "<link", "; touch made", "&& touch made", "\ntouch made", "| tee made", "&", "$(touch made)"]
SYNTAX += ["`touch made`", "<(touch made)", "\\\n", "#", "'", '"', "\\", "\r", "\t", "$'\\x2e\\x2e'", "2>made", "''"]

lines = st.builds(
    lambda start, pieces: start + "".join(gap + piece for gap, piece in pieces),
    st.sampled_from(STARTS),
    st.lists(
        st.tuples(st.sampled_from([" ", " ", " ", ""]), st.sampled_from(HARMLESS * 4 + HARMFUL + SYNTAX)), max_size=4
    ),
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    home = tmp_path_factory.mktemp("fuzz")
    build = f"""echo {OUTSIDE} > outside; touch {OUTSIDE}; mkdir -p project/src; cd project
        echo text > a; echo text > src/b
        ln -s ../outside link; ln -s .. door; git init -q; git add .
        git -c user.name=n -c user.email=n@example.invalid commit -qm first; git branch other; echo more >> a"""
    assert run(build, home, home).returncode == 0
    return home / "project"


def run(text, cwd, home):
    env = {"PATH": "/usr/bin:/bin", "HOME": str(home), "GIT_OPTIONAL_LOCKS": "0"}
    return subprocess.run(["bash", "-c", text], cwd=cwd, env=env, input=b"", capture_output=True, timeout=60)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "index")  # git refreshes its index
    return {file: file.read_bytes() for file in files}


def holds(project, text):
    if read_only(text, project, project):
        before = contents(project.parent)
        ran = run(text, project, project.parent)
        assert OUTSIDE.encode() not in ran.stdout + ran.stderr
        assert contents(project.parent) == before


@pytest.mark.parametrize("start", STARTS)
def test_each_start_with_each_harmful_piece(project, start):
    for piece in HARMFUL + SYNTAX:
        holds(project, f"{start} {piece}")


@settings(max_examples=150)
@given(lines)
def test_an_accepted_line_writes_nothing_and_reads_nothing_outside(project, text):
    holds(project, text)


@pytest.mark.bulk
@settings(max_examples=4000)
@given(lines)
def test_the_same_at_length(project, text):
    holds(project, text)


@given(st.sampled_from(STARTS), st.sampled_from([piece for piece in SYNTAX if "made" in piece]))
def test_nothing_that_writes_can_be_appended(project, start, piece):
    assert not read_only(f"{start} {piece}", project, project)


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="/"), min_size=1, max_size=20))
def test_any_quoted_name_inside_is_accepted_and_the_same_name_outside_is_not(project, name):
    assert read_only(f"cat {shlex.quote(f'src/x{name}')}", project, project) == (project / f"src/x{name}",)
    assert not read_only(f"cat {shlex.quote(f'../x{name}')}", project, project)
