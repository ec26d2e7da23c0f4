"""Bash is the oracle: generated lines run stub programs that log their arguments, and we must have seen each."""

import os
import random
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from plugloom.shell import parse

STUB = """#!/bin/sh
printf '%s\\037' "$@" > "$LOG/$1"
[ "$2" != fail ]
"""
REAL = ("bash", "sh", "env", "cat", "xargs", "nice")
ARGUMENTS = [
    *("a", "-f", "--force", "fail", "'x y'", '"x y"', "a#b", "'#'", "\\#", "é", "说明", "a\\ b", '"it\'s"', "''", "{}"),
    *(
        "'$(no)'",
        '"\\$(no)"',
        "\\;",
        "'a\nb'",
        '"a\\"b"',
        "a\\\nb",
        "a=b",
        "done",
        "}",
        "]]",
        "!",
        "in",
        "\r",
        "HEAD@{1}",
    ),
    *(
        "$'a\\'b'",
        "$x",
        "${x:-a b}",
        "${x#'}'}",
        '"${x:-"}"}"',
        "$((1<<2))",
        "$[1<<2]",
        "$#",
        "$$",
        "${#x}",
        "$",
        "a\\\n#",
    ),
]
REDIRECTS = ["2>&1", ">out", "2>out", "&>out", ">>out", "<empty", ">|out", "3>&-", "<<<'a b'"]
JOINS = ["; ", " && ", " || ", " | ", "\n", " &&\n", " |\n", " |& ", " & ", " # it's (\n", ";", "|", " \\\n&& ", "\n\n"]
BODY_LINES = [
    "text",
    "it's",
    'a "',
    "EOFX",
    " EOF",
    "EOF ",
    "(",
    "# c",
    "说明",
    "p 0 no",
    "a \\\\",
    "\\$(no)",
    "",
    "a)",
]
# A and B stand for lists of commands, C for a simple command, and Q for a quoted list.
FORMS = [
    *("{ A\n}", "( A\n)", "(A\n) 2>&1", "((C) )", "time { A\n}", "time -p ( A\n)", "{ ! C; }", "{ time ! C; }"),
    *("if A\nthen B\nfi", "if C; then C; elif C; then C; else A\nfi", "for i in 1 2; do A\ndone", "for i in 1\n{ A\n}"),
    *("for ((i=0; i<1; i++)); do A\ndone", "while C; do A\nbreak; done", "until C; do A\nbreak; done >out"),
    *("case a in b|c) C;; (a) A\n;& *) B\nesac", "case $(C) in\n*) A\n;;\nesac", "{ f() { A\n}; f; }"),
    *("{ function g { A\n}; g; }", "{ h () ( A\n); h; }", "[[ -n $(C) && a < b || a =~ ^(a|#b)$ ]]", "(( $(C) + 1 ))"),
    *(
        "C $( A\n)",
        'C "$( A\n)"',
        "C `C`",
        'C "a`C`"',
        "cat <( A\n)",
        "C ${x:-$(C)}",
        "C \"${x:-'$(C)'}\"",
        "v=$( A\n)",
    ),
    *("v=(a $(C) # )\n b)", "v[1<<1]=$(C)", "export v=$(C)", "C $(( 1 + $(C) 0 ))", "C $((C) )", "C >out$(C)"),
    *("bash -c Q", "sh -ec 'C'", "eval Q", "echo Q | bash", "printf '%s\\n' Q | cat | bash -s", "bash <<< Q"),
    *("( trap Q exit )", "env v=1 C", "nice -n 1 C", "command C", "time C", "v=1 C", "2>&1 C", "( exec C )"),
    *("xargs C <empty", "( echo Q > sN; bash sN )", "( coproc C; wait )", "( coproc n { C; }; wait )"),
]


class Lines:
    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0

    def simple(self, bare=False):
        self.count += 1
        if bare:
            return f"p {self.count}"
        program = self.random.choice(["p", "p", "p", "'p'", "\\p", 'p""', "$'\\x70'", "p\\\n"])
        rest = self.random.choices(ARGUMENTS + REDIRECTS, k=self.random.randrange(4))
        return " ".join([program, str(self.count), *rest])

    def here_document(self, depth):
        opener = self.random.choice(["<<EOF", "<<'EOF'", '<< "EOF"', "<<\\EOF", "<<-EOF", "<<E'O'F"])
        lines = self.random.choices([*BODY_LINES, f"$({self.simple(True)})", f"`{self.simple(True)}`"], k=3)
        end = "\tEOF" if "-" in opener else "EOF"
        if self.random.random() < 0.2:
            return f"{{ cat <<'END{depth}' | bash\n{self.commands(depth - 1)}\nEND{depth}\n}}"
        rest = self.random.choice(["", f"; {self.simple(True)}", f" | {self.simple(True)}", f" && {self.simple(True)}"])
        return "\n".join([f"{{ {self.simple(True)} {opener}{rest}", *lines, end, "}"])

    def command(self, depth):
        chance = self.random.random()
        if depth <= 0 or chance < 0.4:
            return self.simple()
        if chance < 0.5:
            return self.here_document(depth)
        form = self.random.choice(FORMS)
        fill = {
            "A": lambda: self.commands(depth - 1),
            "B": lambda: self.commands(depth - 1),
            "C": lambda: self.simple(bare=True),
            "N": lambda number=self.count: str(number),
            "Q": lambda: shlex.quote(self.commands(depth - 1)),
        }
        return "".join(fill[letter]() if letter in fill else letter for letter in form)

    def commands(self, depth):
        text = self.command(depth)
        for _ in range(self.random.randrange(3)):
            text += self.random.choice(JOINS) + self.command(depth)
        return text

    def damaged(self, text):
        """With a character put in or taken out, which makes lines that no grammar of ours foresaw."""
        at = self.random.randrange(len(text))
        return (
            text[:at]
            + self.random.choice(["", "", *"'\"\\\n#(){}`;| ", "\\\n"])
            + text[at + self.random.randrange(2) :]
        )


@pytest.fixture
def bash(tmp_path):
    """Runs a line in a folder of its own, with only stubs and shells on the PATH. Gives what the stubs were given."""
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "p").write_text(STUB)
    (programs / "p").chmod(0o755)
    for program in REAL:
        (programs / program).symlink_to(shutil.which(program))

    def run(text):
        # A log for each line, as a stub in the background may outlast its bash.
        folder, logs = (Path(tempfile.mkdtemp(dir=tmp_path)) for _ in range(2))
        (folder / "empty").touch()
        env = {"PATH": str(programs), "LOG": str(logs), "LC_ALL": "C.UTF-8"}
        argv = [programs / "bash", "-c", text]
        done = subprocess.run(argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
        logged = (log.read_bytes().decode(errors="replace").split("\x1f")[:-1] for log in logs.iterdir())
        return [("p", *arguments) for arguments in logged if arguments], done

    return run


def unseen(script, ran):
    """A literal command must be seen with its very arguments, and any other by its number."""
    seen = {command.argv if command.literal else command.argv[:2] for command in script.commands}
    return [argv for argv in ran if argv not in seen and argv[:2] not in seen]


SEEDS = [range(150), pytest.param(range(150, int(os.environ.get("SHELL_LINES", 1500))), marks=pytest.mark.bulk)]


@pytest.mark.parametrize("seeds", SEEDS, ids=["some", "many"])
def test_every_program_that_bash_runs_was_seen(bash, seeds):
    programs = 0
    for seed in seeds:
        text = Lines(seed).commands(2)
        script, (ran, done) = parse(text), bash(text)
        assert script.complete or b"syntax error" in done.stderr, (text, script.doubts)
        assert not script.complete or not unseen(script, ran), text
        programs += len(ran)
    print(f"{len(seeds)} lines ran {programs} programs")
    assert programs > 2 * len(seeds)


@pytest.mark.parametrize("seeds", SEEDS, ids=["some", "many"])
def test_a_damaged_line_hides_no_program_unless_it_is_in_doubt(bash, seeds):
    sure = 0
    for seed in seeds:
        lines = Lines(seed)
        text = lines.damaged(lines.commands(1))
        script = parse(text)
        numbers = [command.words[1] for command in script.commands if len(command.words) > 1]
        may_not_end = any(loop in text for loop in ("while", "until", "for (("))
        if script.doubts or may_not_end or not all(number.literal for number in numbers):
            continue
        sure += 1
        ran = {argv[1] for argv in bash(text)[0] if argv[1].isdigit()}
        assert ran <= {number.text for number in numbers}, text
    print(f"{sure} of {len(seeds)} damaged lines were read with no doubt")
    assert sure > len(seeds) / 3
