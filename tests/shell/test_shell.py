import shlex
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugloom.shell import Change, changes, may_run, parse, read_only, runs

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@pytest.mark.parametrize(
    "text",
    [
        "git push",
        "cd x && git -C ../wt push",
        "bash -c 'git push'",
        "bash -euo pipefail -c \"sh -lc 'git push origin main'\"",
        "bash <<EOF\ngit push\nEOF",
        "A=1 sudo -u me timeout -s KILL 5 env B=2 /usr/bin/git -c a=b --no-pager push",
        "echo x | xargs -n 1 git push",
        "echo $(git push)",
        'echo "`git push`"',
        "(true; git push) > log",
        "for r in a b; do git push $r; done",
        "if true; then 'git' \"pu\"sh; fi",
        "ls\n\\git push",
        "gi\\\nt \\\n push",
        "git 2>/dev/null push",
        "find . -name .git -execdir git push \\;",
        "eval git push",
        "cat <<\\EOF > f\n说明\nEOF\ngit push",
        "git push; echo 'unclosed",
        "rtk git push",
        "ls a\\\n#; git push",
        "git log | grep x | head -5\ngit push --force origin main 2>&1",
        "time { git push; }",
        "git commit -F - <<'EOF'; git push --force\nwip\nEOF",
        "cat <<EOF\nEOF is the end\nEOF\ngit push",
        "git commit -m \"$(cat <<'EOF'\nit's (done\nEOF\n)\" && git push",
        pytest.param("cat > f <<'EOF'\n" + "a line of text\n" * 20_000 + "EOF\ngit push", id="long"),
        "cat <<'EOF' | bash\ngit push\nEOF",
        "cat > s.sh <<'EOF'\n#!/bin/sh\ngit push\nEOF\nchmod +x s.sh && ./s.sh",
        "g=git; $g push",
        'c=(git push); "${c[@]}"',
        "for verb in fetch push; do git $verb; done",
        "{git,push}",
        "echo push | xargs git",
        "sudo -Eu me env -S 'git push'",
        "ssh -p 22 box 'cd app && git push'",
        "ssh box <<EOF\ngit push\nEOF",
        "docker compose -f x.yml exec -T -u me app sh -c 'git push'",
        "kubectl -n a exec -it pod -c app -- git push",
        "git -C x submodule foreach --recursive git push",
    ],
)
def test_finds_a_push(text):
    assert runs(text, "git push")


@pytest.mark.parametrize(
    "text",
    [
        "echo git push",
        "git stash push",
        "git commit -m push",
        "git commit -m 'git push'",
        "git -C push status",
        "ls # git push",
        "cat <<'EOF'\ngit push\n$(git push)\nEOF",
        "echo '$(git push)'",
        "command -v git push",
        "cat > s.sh <<'EOF'\ngit push\nEOF\nbash -n s.sh",
        "ssh git push",
        "bash script.sh -c 'git push'",
        "",
    ],
)
def test_spares_what_only_mentions_a_push(text):
    assert not runs(text, "git push")


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ('grep "rm -rf" docs/', "rm -rf", False),
        ("rm -fr x", "rm -rf", True),
        ("rm x -R --force", "rm -rf", True),
        ("rm -r x", "rm -rf", False),
        ("rm -- -rf", "rm -rf", False),
        ("rm -rf a /", "rm -rf /", True),
        ("rm -rf /tmp/x", "rm -rf /", False),
        ("git push -f origin main", "git push --force main", True),
        ("git push --force-with-lease", "git push --force", False),
        ("uv run --with x python -m pytest -q", "pytest", True),
        ("git commit -anm wip", "git commit --no-verify", True),
        ("git commit -m wip -n", "git commit --no-verify", True),
        ("git commit -m'minor fix' -uno", "git commit --no-verify", False),
        ("git commit -m one -m '- and two' --message '- and three'", "git commit --no-verify", False),
        ("sudo ls", "sudo", True),
        ("cat a/.env", "cat *.env", True),
        ("find . -depth -ls", "find -delete", False),
    ],
)
def test_patterns(text, pattern, expected):
    assert runs(text, pattern) is expected


@pytest.mark.parametrize("pattern", ["", "a | b", "a && b", "echo 'x", "ls > f"])
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(ValueError, match="not one simple command"):
        runs("ls", pattern)


@pytest.mark.parametrize(
    ("text", "consumed"),
    [
        ("a | b", "a"),
        ("a && b | c > f", "b c"),
        ("a 2>&1; b 2>/dev/null; c &>f", "c"),
        ("a $(b) <(c)", "b c"),
        ("{ a; b; } > f; c", "a b"),
        ("(a; b) | c", "a b"),
        ("a <<E | b\nx\nE", "a"),
        ("sh -c 'a; b' | c", "sh a b"),
    ],
)
def test_knows_whose_output_is_read(text, consumed):
    assert [command.program for command in parse(text).commands if command.consumed] == consumed.split()


@pytest.mark.parametrize("text", ["a &", "(a)", "a $(b)", "a <<E\nE", "A=1; a", "> f", "a 'b", "f() { a; }", "! a"])
def test_not_plain(text):
    assert not parse(text).plain


def test_a_hash_after_a_continued_line_is_a_comment_only_after_a_space():
    assert [command.argv for command in parse("ls \\\n# a comment").commands] == [("ls",)]
    assert [command.argv for command in parse("ls a\\\n#b").commands] == [("ls", "a#b")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("echo 'x; git push -uf", "a quote is not closed"),
        ("for x (a b) git push --force", "is not expected"),
        ("true; " * 20_000 + "git push -f", "more than 10,000 words"),
        ("echo " + "x" * 1_000_000 + "; git push -f", "longer than 1,000,000 characters"),
        ("( " * 50 + "git push -f" + " )" * 50, "nested more than 40 deep"),
        ('"$(which git)" push -f', "settled only as it runs"),
        ("read c <<< 'git push -f'; $c", "settled only as it runs"),
        ('run() { "$@"; }; run git push -f', "passes arguments on"),
        ("echo 'git push -f' | tr a a | sh", "what another command prints"),
        ("bash <(echo git push -f)", "what another command prints"),
    ],
    ids=lambda value: value[:30],
)
def test_a_part_in_doubt_may_run_a_pattern_whose_words_it_holds(text, cause):
    assert cause in may_run(text, "git push --force")
    assert not may_run(text, "git reset --hard")


def test_words_outside_the_part_in_doubt_do_not_count():
    assert not may_run("$PYTHON -m build -f && git commit -m push", "git push -f")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cat > a <<'EOF'\none\nEOF", [("a", "write", "one\n")]),
        ("cd src && echo x >> a 2>/dev/null; (cd ..); > b", [("src/a", "edit", "x\n"), ("src/b", "write", None)]),
        ("printf '%s\\n' x | sudo tee a", [("a", "write", "x\n")]),
        ("sed -i '' 's/a/b/' f; sed -n p g; perl -pi -e 's/a/c/' h", [("f", "edit", "b"), ("h", "edit", "c")]),
        ("mv a src; cp b c", [("src/a", "write", None), ("a", "delete", None), ("c", "write", None)]),
        ("rm -r s*; chmod +x a", [("src", "delete", None), ("a", "touch", None)]),
        ("f=a; dd of=$f", [("$f", "write", None), ("a", "write", None)]),
        ("cat a >&2; ssh box 'rm a'; echo '> a'", []),
    ],
)
def test_the_files_that_a_line_changes(project, text, expected):
    assert changes(text, project) == tuple(Change(project / name, how, put) for name, how, put in expected)


@pytest.mark.parametrize("text", ["a && b || c; d | e\nf", "A=1 B='x y' nice env a 2>&1", "a $HOME *.py # why"])
def test_plain(text):
    assert parse(text).plain


@seeded
@given(st.lists(st.text(min_size=1), max_size=5))
def test_quoted_arguments_come_back_unchanged(arguments):
    script = parse(shlex.join(["prog", *arguments]))
    if script.plain:
        assert [command.argv for command in script.commands] == [("prog", *arguments)]


PIECES = [*"'\"\\;|&<>(){}$`#=~*!\n\r\t ", " ", " ", "p", "p ", "a", "-x", "é", "\\\n", "&&", "2>&1", "''", '""']


@settings(seeded, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_a_plain_literal_command_is_what_bash_runs(tmp_path_factory, rest):
    script = parse(f"p {rest}")
    if not script.plain or any(c.argv[0] != "p" or not c.literal or c.redirects or c.consumed for c in script.commands):
        return
    if "||" in rest:
        return
    program = "p() { printf '%s\\0' p \"$@\"; }\np " + rest
    ran = subprocess.run(["bash", "-c", program], capture_output=True, cwd=tmp_path_factory.getbasetemp())
    if ran.returncode != 2:  # what bash refuses, it does not run
        assert ran.stdout.decode().split("\0")[:-1] == [word for c in script.commands for word in c.argv]


@seeded
@given(st.lists(st.sampled_from([*PIECES, "<<", "<<E", "E", "bash -c ", "eval ", "\ud800", "\0"]) | st.text()))
def test_no_text_raises(pieces):
    text = "".join(pieces)
    assert all(command.words for command in parse(text).commands)
    runs(text, "git push")
    read_only(text, "/", "/")


def test_hostile_text_neither_crashes_nor_stalls():
    """In a process of its own, under a CPU limit."""
    program = """
import resource
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from plugloom.shell import parse
for unit in ["(", "$(", "a|", "'\\"", "${", "<<a ", "[[ ", "eval ", "a ", "{a,", "\\\\", "a=(", "`", "<<"]:
    assert not parse(unit * 400_000).complete
    parse(unit * 3_000)
for unit in ["a=$a$a;", "{a,b}", "$((", "[", "echo a | ", "a[", "printf %s%s a a a | ", "cat <<E\\n$(", "cd a;"]:
    parse("a=b;" + unit * 2_000)
parse("echo {\\U0010ffff..1}")
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/src").mkdir(parents=True)
    (tmp_path / "project/out").symlink_to(tmp_path)
    return tmp_path / "project"


@pytest.mark.parametrize(
    "text",
    [
        *("git status -sb", "git log -n 5 --oneline", "git log -3 -- src", "git diff --cached HEAD~1", "git show HEAD"),
        *("git branch -avv", "git branch --list 'f*'", "ls -la src", "cat 'a b.txt'", "head -n 5 a", "tail -5 a"),
        *("wc -l a b", "grep -rn /api/ src", "grep -A3 -e x a", "rg -g '*.py' x", "find . -name '*.py' -type f"),
    ],
)
def test_on_the_read_only_list(project, text):
    assert read_only(text, project, project)


@pytest.mark.parametrize(
    "text",
    [
        *("git push", "git branch new", "git branch -D old", "git diff --output=x", "git -c core.pager=x log"),
        *("git -C .. status", "git diff --ext-diff", "git diff a ../b", "git diff -U --output=x", "'git status'"),
        *("cat ../x", "cat /etc/hosts", "cat out/x", "cat ~/x", "cat $F", "cat *", "cat {a,../b}", "./ls", "ls; ls"),
        *("ls > f", "ls &", "ls | wc", "A=1 ls", "ls $(x)", "ls\n\\rm x", "grep -f ../x a", "grep -e x ../a"),
        *("grep -R x .", "rg --pre sh x", "rg -z x", "rg --files ..", "find . -delete", "find . -exec x {} +"),
        *("find .. -name x", "find -L .", "find . -fprint x", "wc --files0-from=x", "tail -f a", "cat a\0b"),
    ],
)
def test_off_the_read_only_list(project, text):
    assert not read_only(text, project, project)


def test_read_only_names_its_paths_and_minds_the_folder(project):
    assert read_only("grep x a ../b", project / "src", project) == (project / "src/a", project / "b")
    assert not read_only("ls", project.parent, project)
