"""Does a command line run `git push`? Decided on programs, subcommands and options, not on text."""

import fnmatch
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from plugloom.shell.parser import parse
from plugloom.shell.syntax import Command
from plugloom.shell.wrappers import SUBCOMMANDS

# Programs whose long options have one dash, so `-delete` is not -d -e -l.
_ONE_DASH = {"find", "go", "java", "terraform", "tofu", "terragrunt", "ffmpeg", "openssl", "xcodebuild"}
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
    "git restore": ("s", ""),
    "git switch": ("cC", ""),
    "git subtree": ("Pmb", ""),
    "git update-ref": ("m", ""),
    "kubectl delete": ("nl", ""),
}
_SAME_OPTION = {
    "rm": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "cp": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "chmod": {"--recursive": "-R"},
    "chown": {"--recursive": "-R"},
    "sed": {"--in-place": "-i"},
    "git push": {"--force": "-f", "--delete": "-d", "--set-upstream": "-u", "--dry-run": "-n"},
    "git clean": {"--force": "-f", "--dry-run": "-n"},
    "git checkout": {"--force": "-f"},
    "git switch": {"--force": "-f", "--discard-changes": "-f"},
    "git restore": {"--staged": "-S", "--worktree": "-W"},
    "git reset": {"--hard": "--hard", "--merge": "--merge", "--keep": "--keep"},
    "git checkout-index": {"--force": "-f"},
    "git prune": {"--dry-run": "-n"},
    "git reflog": {"--dry-run": "-n"},
    "git submodule": {"--force": "-f"},
    "git branch": {"--force": "-f", "--delete": "-d"},
    "git worktree": {"--force": "-f"},
    "git rm": {"--force": "-f", "--dry-run": "-n"},
    "git add": {"--all": "-A", "--force": "-f", "--update": "-u", "--dry-run": "-n"},
    "git commit": {"--no-verify": "-n", "--all": "-a", "--message": "-m"},
}
_FORCED = {"-D": ["-d", "-f"], "-M": ["-m", "-f"]}
"""The options of `git branch` that stand for two."""
_ONLY_SAYS = ("--dryrun", "--help", "-help")
_NOT_DRY = ("--no-dry-run", "--dry-run=none", "--dry-run=false")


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
            elif program in SUBCOMMANDS and not operands and argument in SUBCOMMANDS[program].split():
                options += [argument, f"{argument}={next(arguments, '')}"]
            elif argument.startswith("--") or (argument.startswith("-") and program in _ONE_DASH):
                options += [argument, argument.partition("=")[0]]
                if argument in ("--message", "--source", "--exclude", "--file") and program == "git":
                    next(arguments, None)
            elif argument.startswith("-") and argument != "-":
                options += _short(argument, _VALUED.get(" ".join([program, *operands[:1]]), ("", "")), arguments)
            elif not (program == "cargo" and argument.startswith("+")):
                operands.append(argument)
        if program == "git" and operands[:1] == ["branch"]:
            options = [each for option in options for each in _FORCED.get(option, [option])]
        same = _spellings(program, operands)
        return cls(program, frozenset(_usual(option, same) for option in options), tuple(operands))

    @classmethod
    def parse(cls, pattern: str) -> Self:
        """Read a pattern for `runs`. Raises ValueError unless it is one simple command."""
        script = parse(pattern)
        written = [command for command in script.commands if not command.via]
        if not script.complete or len(written) != 1 or written[0].redirects or written[0].env:
            raise ValueError(f"{pattern!r} is not one simple command, such as 'git push' or 'rm -rf'")
        return cls.of(written[0])

    @property
    def dry_run(self) -> bool:
        """Whether it only says what it would do: it has `--dry-run`, `--help`, or git's `-n` where that is dry."""
        spelling = _spellings(self.program, self.operands).get("--dry-run", "--dry-run")
        return not self.options.isdisjoint([spelling, *_ONLY_SAYS]) and self.options.isdisjoint(_NOT_DRY)

    def covers(self, other: "Invocation") -> bool:
        """Whether `other` is this program with at least these options, and these operands in this order."""
        if not fnmatch.fnmatchcase(other.program, self.program) or not self.options <= other.options:
            return False
        if self.operands and other.program in SUBCOMMANDS and not _fits(other.operands[:1], self.operands[0]):
            return False
        rest = iter(other.operands)
        return all(any(_fits((operand,), wanted) for operand in rest) for wanted in self.operands)


def _spellings(program: str, operands: Sequence[str]) -> Mapping[str, str]:
    return _SAME_OPTION.get(program) or _SAME_OPTION.get(" ".join([program, *operands[:1]]), {})


def _usual(option: str, spellings: Mapping[str, str]) -> str:
    """One spelling of an option. A long one may be cut short, as in `git reset --har`."""
    if option in spellings or len(option) < len("--xx"):
        return spellings.get(option, option)
    return next((usual for long, usual in spellings.items() if long.startswith(option)), option)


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
    return any(operand == wanted or fnmatch.fnmatchcase(operand, wanted) for operand in operands)


_pattern = lru_cache(maxsize=4096)(Invocation.parse)


@lru_cache(maxsize=8)
def _invocations(text: str) -> tuple[Invocation, ...]:
    return tuple(map(Invocation.of, parse(text).commands))


def runs(text: str, pattern: str, *, dry_runs: bool = True) -> bool:
    """Whether the command line `text` runs `pattern`, anywhere in it.

    `runs("cd x && git -C ../wt push", "git push")` is true; `runs('grep "rm -rf" docs/', "rm -rf")` is not.
    The program and operands of a pattern may be globs. A bad pattern raises ValueError; no text does.
    Without `dry_runs`, a command that only says what it would do is passed over.
    """
    wanted = _pattern(pattern)
    return any(wanted.covers(call) and (dry_runs or not call.dry_run) for call in _invocations(text))


def may_run(text: str, pattern: str) -> str:
    """Why `text` may run `pattern` unseen: the words of the pattern occur in a part that is in doubt. Else ""."""
    wanted = _pattern(pattern)
    for doubt in parse(text).doubts:
        words = _words(doubt.text)
        same = _spellings(wanted.program, wanted.operands)
        named = all(word in words or fnmatch.filter(words, word) for word in (wanted.program, *wanted.operands))
        if named and wanted.options <= {_usual(option, same) for option in words if option.startswith("-")}:
            return doubt.cause
    return ""


def unquoted(text: str) -> str:
    """Shell text without its quotes and backslashes, to search where it cannot be parsed."""
    return re.sub(r"""\\\n|['"\\]""", "", text)


@lru_cache(maxsize=8)
def _words(text: str) -> frozenset[str]:
    """Whatever could be a program, an operand or an option in the text."""
    words = set(re.findall(r"[^\s;&|<>()`]+", unquoted(text)))
    words |= {part for word in words for part in re.split(r"[/=,{}]|:-", word)}
    words |= {f"-{letter}" for word in words if re.fullmatch(r"-\w+", word) for letter in word[1:]}
    return frozenset(words | ({"-d", "-f"} if "-D" in words else set()))
