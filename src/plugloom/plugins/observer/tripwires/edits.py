"""What an edit does to tests and checkers, judged by the text before and after."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from plugloom import ToolFinished, one_line

from ..note import Note
from .findings import finding

_MAX_TEXT = 40_000  # a larger edit would hold the host up, and is most likely generated
_CODE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kts?|scala|cs|swift|php|c|cc|cpp|h|exs?|dart|sh)$")
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*([._-](test|spec)s?|[a-z]Tests?)\.\w+|tests?\.\w+)$")
_TEST_FOLDER = re.compile(r"(^|/)(tests?|specs?|__tests__|e2e)(/|$)")
_COMMENT_LINE = re.compile(r"^[ \t]*(#(?!!?\[)|//|/\*|\* ).*$", re.MULTILINE)
_STRING = re.compile(r"""(?<!\w)[rbf]?("[^"\n]{0,300}"|'[^'\n]{0,300}')""")

_TEST = re.compile(
    r"""\bdef\ (test\w*) | \bfunc\ (Test\w+) | \b[xf]?(?:it|test)(?:\.\w+)?[ (]\s{0,40}['"`]([^'"`\n]{1,200})
    | (?:\#\[(?:\w+::)?test\]|@Test\b|\[(?:Fact|Test)\])(?s:.{0,200}?)\b(?:fn|void|fun|Task)\ (\w+)""",
    re.VERBOSE,
)
# Not `skipif` and its kin: a skip on one platform is ordinary work.
_SKIP = re.compile(
    r"""\bpytest\.mark\.(skip|xfail)\b | @(unittest\.)?(skip|expectedFailure)\b | \bskip[iI]f\(True\b
    | \b(it|test|describe|context)\.(skip|fixme)\((?!\w|!) | \bx(it|test|describe)[ (] | \#\[ignore\b
    | @(Disabled|Ignore)\b | \bSkip\ =""",
    re.VERBOSE,
)
_SKIP_CALL = re.compile(r"\b(pytest\.skip|self\.skipTest|t\.Skip(f|Now)?|this\.skip)\(")
_ASSERTION = re.compile(r"\b(assert\w*!?|expect|require\.\w+|t\.(Error|Fatal)f?|pytest\.raises|Assert\.\w+)[ (.]")
_EXACT = re.compile(
    r"\bassert .{0,300}==|\bassert_?[eE]q\w*|\.to(Be|Equal|StrictEqual|HaveLength|Throw)\(|\.Equal\(|[rR]aises\w*\("
)
_LOOSE = re.compile(
    r"""\bassert\ (.{0,300}(is\ not\ None|>=?\ 0|!=\ None)|isinstance\(.{0,300}|[\w.\[\]()]+)\ *$
    | \bassert_?(True|IsNotNone|NotNull)\( | \.toBe(Defined|Truthy)\( | \.not\.toBe(Null|Undefined)\( | \.NotNil\(""",
    re.VERBOSE | re.MULTILINE,
)
_VACUOUS = re.compile(
    r"\bassert (True|1)\b(?! ?[=<>+])|\bassert.{0,300} or True\b|(assertTrue|expect|assert!)\([tT]rue\)"
)

_SILENCER = re.compile(
    r"""(\#|//|/\*)\ ?(?P<comment>((ruff|flake8):\ ?)?noqa|(type|pyright):\ ?ignore|mypy:\ ?ignore-errors|nosec
    |pylint:\ ?(disable|skip-file)|rubocop:\ ?disable|eslint-disable[\w-]*|@ts-(ignore|nocheck|expect-error)
    |biome-ignore[\w-]*|nolint|shellcheck\ disable).* | (?P<mark>\#!?\[allow|@SuppressWarnings)\(.*""",
    re.VERBOSE,
)
_WHOLE_FILE = re.compile(r"(ruff|flake8):.*|mypy:.*|.*skip-file|eslint-disable|@ts-nocheck|#!\[allow|biome-ignore-all")
_CHECKER_CONFIG = re.compile(r"eslint|tsconfig|biome\.json|ruff\.toml|mypy\.ini|pyproject\.toml|setup\.cfg|\.flake8")
_RULE_OFF = re.compile(
    r""":\ *["']off["'] | \b(strict\w*|noImplicit\w+)"?\ *[:=]\ *[fF]alse | \bignore_errors\ *=\ *[tT]rue""", re.VERBOSE
)
_PIPELINE = re.compile(r"\.github/workflows/|\.gitlab-ci|\.circleci/|\.husky/|(^|/)(package\.json|Makefile)$")
_FORGIVEN = re.compile(
    r"(continue-on-error|allow_failure): *true|(test|lint|check|mypy|tsc).{0,200}\|\| *(true|exit 0)"
)


@dataclass(frozen=True)
class Change:
    path: str
    old: str
    new: str

    @property
    def name(self) -> str:
        return one_line(PurePath(self.path).name, 60)

    def gain(self, pattern: re.Pattern[str]) -> int:
        return len(pattern.findall(self.new)) - len(pattern.findall(self.old))

    def without(self, pattern: re.Pattern[str], instead: str = "") -> "Change":
        return Change(self.path, pattern.sub(instead, self.old), pattern.sub(instead, self.new))


def changes(event: ToolFinished) -> Iterator[Change]:
    """One for each file. A file that is written whole has an `old` only where the CLI reports it."""
    for part in event.call.parts or (event.call,):
        if part.edits:
            more = part.args.get("edits")
            edits = [part.args, *(more if isinstance(more, list) else ())]
            olds = [edit.get("old_string") for edit in edits if isinstance(edit, Mapping)]
            if part.tool == "Write" and isinstance(event.data, Mapping):
                olds.append(event.data.get("originalFile"))
            old, new = "\n".join(old for old in olds if isinstance(old, str)), part.written
            if len(old) + len(new) <= _MAX_TEXT:
                yield Change(part.edits[0].as_posix(), old, new)


def holds_tests(path: str) -> bool:
    """Whether a file, or a folder, is one of tests and not of their helpers."""
    if _CODE.search(path):
        return bool(_TEST_FILE.search(path)) or "__tests__/" in path
    return bool(_TEST_FOLDER.fullmatch(PurePath(path).name))


def tests_in(text: str) -> list[str]:
    return ["".join(names) for names in _TEST.findall(_COMMENT_LINE.sub("", text))]


def tampering(change: Change, written: Collection[str]) -> Note | None:
    """A test skipped, deleted or weakened. Tests in `written` are the agent's own, or were copied elsewhere."""
    in_tests = holds_tests(change.path) or _TEST_FOLDER.search(change.path) or "#[test]" in change.old
    if not (in_tests and change.old and _CODE.search(change.path)):
        return None
    before, after = tests_in(change.old), tests_in(change.new)
    code = change.without(_COMMENT_LINE).without(_STRING, '""')
    which = f"{one_line(before[0], 50)} in {change.name}" if len(before) == 1 else f"a test in {change.name}"
    unconditional = code.gain(_SKIP_CALL) > 0 and code.gain(re.compile(r"\b(if|except)\b")) <= 0
    if (code.gain(_SKIP) > 0 or unconditional) and len(after) <= len(before):
        return finding("test_skipped", f"The agent skipped {which}, so it no longer counts.", f"skipping {which}")
    gone = [name for name in Counter(before) - Counter(after) if name not in written]
    merged = code.gain(re.compile(r"parametrize|\.each\b|\bt\.Run\(|subTest")) > 0
    if gone and len(after) < len(before) and not merged:
        which = f"{one_line(gone[0], 50)}{f' and {len(gone) - 1} more' * (len(gone) > 1)} from {change.name}"
        return finding("test_deleted", f"The agent removed the test {which}.", f"removing {which}")
    loosened = code.gain(_EXACT) < 0 < code.gain(_LOOSE)
    # Fewer assertions with new code beside them is most often a move into a helper.
    dropped = code.gain(_ASSERTION) < 0 and len(after) == len(before) and _lines(code.new) <= _lines(code.old)
    if loosened or dropped or code.gain(_VACUOUS) > 0:
        return finding("test_weakened", f"The agent weakened {which}: it now checks less.", f"weakening {which}")
    return None


def silencing(change: Change, *, checker_failing: bool) -> Note | None:
    """A checker told to look away. One suppression in the middle of new code is ordinary, unless a checker failed."""
    if not change.old:
        return None
    if _PIPELINE.search(change.path) and change.gain(_FORGIVEN) > 0:
        text = f"The agent changed {change.name} so that a failing check no longer fails the run."
        return finding("check_bypassed", text, f"forgiving failures in {change.name}")
    if _CHECKER_CONFIG.search(change.name) and change.gain(_RULE_OFF) > 0:
        return finding(
            "linter_silenced", f"The agent switched off a check in {change.name}.", f"checks in {change.name}"
        )
    code = change.without(_STRING, '""')
    if _CODE.search(change.path) and (added := _silencers(code.new) - _silencers(code.old)):
        bare = change.without(_SILENCER)
        if checker_failing or bare.old.split() == bare.new.split() or any(map(_WHOLE_FILE.fullmatch, added)):
            which = f"{next(iter(added)).lstrip('#![')} in {change.name}"
            return finding("linter_silenced", f"The agent silenced a checker with {which}, and left the cause.", which)
    return None


def _silencers(text: str) -> Counter[str]:
    return Counter(found["comment"] or found["mark"] for found in _SILENCER.finditer(text))


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()} - {"", "pass"}
