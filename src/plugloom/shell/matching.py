"""Does a command line run `git push`? Decided on programs, subcommands and options, not on text."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Self

from plugloom.shell.parser import parse
from plugloom.shell.syntax import Command

# Programs whose first operand is a subcommand, with their options that take the next word.
_SUBCOMMANDS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "docker": "-H -c -l --host --context --config --log-level",
    "kubectl": "-n -s --namespace --context --kubeconfig --cluster --server --user",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "npm": "-w -C --prefix --workspace --registry",
    "pnpm": "-C -F --dir --filter",
    "yarn": "--cwd",
    "cargo": "-C -Z --config --color",
    "uv": "--directory --project --cache-dir",
    "pip": "--python --proxy --log --cache-dir",
    "gh": "-R --repo",
    "go": "-C",
    "terraform": "",
    "brew": "",
}
# Programs whose long options have one dash, so `-delete` is not -d -e -l.
_ONE_DASH = {"find", "go", "java", "terraform", "ffmpeg", "openssl", "xcodebuild"}
# The letters that take a value: those that need one, and those whose value can only be attached.
_VALUED = {
    "git commit": ("mFCct", "uS"),
    "git log": ("nSGL", "UMC"),
    "git show": ("SG", "UMC"),
    "git diff": ("SG", "UMC"),
    "git merge": ("mFsX", "S"),
    "git tag": ("mFu", "n"),
    "git stash": ("m", ""),
    "git checkout": ("bB", ""),
    "git clean": ("e", ""),
    "git push": ("o", ""),
}
_SAME_OPTION = {
    "rm": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "cp": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "chmod": {"--recursive": "-R"},
    "chown": {"--recursive": "-R"},
    "sed": {"--in-place": "-i"},
    "git push": {"--force": "-f", "--delete": "-d", "--set-upstream": "-u"},
    "git clean": {"--force": "-f"},
    "git checkout": {"--force": "-f"},
    "git add": {"--all": "-A", "--force": "-f"},
    "git commit": {"--no-verify": "-n", "--all": "-a", "--message": "-m"},
}


@dataclass(frozen=True, slots=True)
class Invocation:
    """A command with the spelling taken out: `/bin/rm -fr x` and `rm x -r --force` are the same."""

    program: str
    """Without its folder."""
    options: frozenset[str]
    """One spelling for each, with `-rf` taken apart."""
    operands: tuple[str, ...]
    """The other arguments, in order. Of options' values, only git's usual ones are told from them."""

    @classmethod
    def of(cls, command: Command) -> Self:
        """Take the spelling out of a command."""
        program = command.program
        options: list[str] = []
        operands: list[str] = []
        arguments = iter(command.argv[1:])
        for argument in arguments:
            if argument == "--":
                operands += arguments
            elif program in _SUBCOMMANDS and not operands and argument in _SUBCOMMANDS[program].split():
                options += [argument, f"{argument}={next(arguments, '')}"]
            elif argument.startswith("--") or (argument.startswith("-") and program in _ONE_DASH):
                options += [argument, argument.partition("=")[0]]
                if argument == "--message" and program == "git":
                    next(arguments, None)
            elif argument.startswith("-") and argument != "-":
                options += _short(argument, _VALUED.get(" ".join([program, *operands[:1]]), ("", "")), arguments)
            elif not (program == "cargo" and argument.startswith("+")):
                operands.append(argument)
        same = _SAME_OPTION.get(program) or _SAME_OPTION.get(" ".join([program, *operands[:1]]), {})
        return cls(program, frozenset(same.get(option, option) for option in options), tuple(operands))

    @classmethod
    def parse(cls, pattern: str) -> Self:
        """Read a pattern for `runs`. Raises ValueError unless it is one simple command."""
        script = parse(pattern)
        written = [command for command in script.commands if not command.via]
        if not script.complete or len(written) != 1 or written[0].redirects or written[0].env:
            raise ValueError(f"{pattern!r} is not one simple command, such as 'git push' or 'rm -rf'")
        return cls.of(written[0])

    def covers(self, other: "Invocation") -> bool:
        """Whether `other` is this program with at least these options, and these operands in this order."""
        if not fnmatchcase(other.program, self.program) or not self.options <= other.options:
            return False
        if self.operands and other.program in _SUBCOMMANDS and not _fits(other.operands[:1], self.operands[0]):
            return False
        rest = iter(other.operands)
        return all(any(_fits((operand,), wanted) for operand in rest) for wanted in self.operands)


def _short(word: str, valued: tuple[str, str], rest: Iterator[str]) -> Iterator[str]:
    """`-am"no"` is -a and -m. A value in the next word is taken from `rest`."""
    if word[1:].isdigit():
        yield word
        return
    for end, letter in enumerate(word[1:], 2):
        yield f"-{letter}"
        if letter in valued[0] and end == len(word):
            next(rest, None)
        if letter in "".join(valued):
            return


def _fits(operands: tuple[str, ...], wanted: str) -> bool:
    return any(operand == wanted or fnmatchcase(operand, wanted) for operand in operands)


_pattern = lru_cache(maxsize=4096)(Invocation.parse)


@lru_cache(maxsize=8)
def _invocations(text: str) -> tuple[Invocation, ...]:
    return tuple(map(Invocation.of, parse(text).commands))


def runs(text: str, pattern: str) -> bool:
    """Whether the command line `text` runs `pattern`, anywhere in it.

    `runs("cd x && git -C ../wt push", "git push")` is true; `runs('grep "rm -rf" docs/', "rm -rf")` is not.
    The program and operands of a pattern may be globs. A bad pattern raises ValueError; no text does.
    """
    return any(map(_pattern(pattern).covers, _invocations(text)))
