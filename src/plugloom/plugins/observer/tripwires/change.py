"""One file's text before and after, and the tests in it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from plugloom import FileChange, FilesChanged, ToolCall, ToolFinished, one_line

_LONGEST_TEXT = 300_000  # a larger file is most likely generated
_MOST_FILES = 300
# What these bring was written at another time, or by someone else.
_GIT_AT_WORK = re.compile(r"\bgit (stash|checkout|switch|restore|reset|revert|merge|rebase|pull|cherry-pick)\b")
_LONGEST_LINE = 400
_CODE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kts?|scala|cs|swift|php|c|cc|cpp|h|exs?|dart|sh)$")
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*([._-](test|spec)s?|[a-z]Tests?)\.\w+|tests?\.\w+)$")
_TEST_FOLDER = re.compile(r"(^|/)(tests?|specs?|__tests__|e2e)(/|$)")

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_HASH_STYLE = re.compile(rf"""(?P<comment>#.*)|\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)'''|{_QUOTED}""")
_SLASH_STYLE = re.compile(rf"(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))|`[^`]*+`|{_QUOTED}")
_TEST = re.compile(
    r"""\bdef\ (test\w*) | \bfunc\ (?:\(\w+\ \*?\w+\)\ )?(Test(?!Main\b)\w*)
    | (?<![\w.])[xf]?(?:it|test)(?:\.(?!describe|step|each)\w+)?[ (]\s{0,40}['"`]([^'"`\n]{1,200})
    | (?<![\w.])(?:it|test)(?:\.\w+)?\.(?:each|for|skipIf|runIf)\b(?s:.{0,3000}?)[)`]\(\s{0,40}['"`]([^'"`\n]{1,200})
    | (?:\#\[(?:\w+::)?(?:rs)?test\b|@Test\b|\[(?:Fact|Test)\b)(?s:.{0,200}?)\b(?:fn|void|fun|Task)\ (\w+)""",
    re.VERBOSE,
)
ASSERTION = re.compile(
    r"\b(assert\w*!?|expect|require\.\w+|t\.(Error|Fatal|Fail)\w*|pytest\.(raises|fail)|Assert\.\w+|should)[ (.]"
)


@dataclass(frozen=True)
class Case:
    """One test."""

    name: str
    start: int
    code: str
    """Without comments."""
    bare: str
    """Without comments, and with nothing between its quotes."""

    @cached_property
    def lines(self) -> list[str]:
        return [line.strip()[:_LONGEST_LINE] for line in self.code.splitlines() if line.strip()]

    @cached_property
    def assertions(self) -> list[str]:
        pairs = zip(self.code.split("\n"), self.bare.split("\n"), strict=True)
        return [line.strip()[:_LONGEST_LINE] for line, bare in pairs if ASSERTION.search(bare)]


class Source:
    """A file's text. `code` and `bare` are as long as `text`, so a place in one is the same place in the others."""

    def __init__(self, path: str, text: str) -> None:
        self.text = text
        self._tokens = _HASH_STYLE if path.endswith((".py", ".rb", ".sh", ".ex", ".exs")) else _SLASH_STYLE

    @cached_property
    def code(self) -> str:
        return self._tokens.sub(lambda token: _blank(token[0]) if token["comment"] else token[0], self.text)

    @cached_property
    def bare(self) -> str:
        return self._tokens.sub(_emptied, self.text)

    @cached_property
    def tests(self) -> dict[str, Case]:
        heads = [head for head in _TEST.finditer(self.code) if self.bare[head.start()] != " "]
        ends = [*(head.start() for head in heads[1:]), len(self.text)]
        tests: dict[str, Case] = {}
        for head, end in zip(heads, ends, strict=False):
            name, start = "".join(head.groups("")), head.start()
            end = self._end_of_block(head, end)
            key = name
            while key in tests:  # two classes may each have one of this name
                key += "'"
            tests[key] = Case(name, start, self.code[start:end], self.bare[start:end])
        return tests

    def line_at(self, place: int) -> int:
        return self.text.count("\n", 0, place) + 1

    def _end_of_block(self, head: re.Match[str], latest: int) -> int:
        """Where the next thing begins that is indented no deeper, such as a helper."""
        line = self.text[self.text.rfind("\n", 0, head.start()) + 1 : head.end()]
        depth = len(line) - len(line.lstrip())
        following = re.compile(rf"\n[ \t]{{0,{depth}}}[\w@#]").search(self.bare, head.end(), latest)
        return following.start() if following else latest


class Change:
    def __init__(self, path: str, old: str, new: str, *, is_whole: bool = True) -> None:
        """`path` is from the top of the worktree. Unless `is_whole`, the texts are only the part that was replaced."""
        self.path, self.is_whole = path, is_whole
        self.old, self.new = Source(path, old), Source(path, new)

    @property
    def name(self) -> str:
        return one_line(PurePath(self.path).name, 60)

    @property
    def is_code(self) -> bool:
        return bool(_CODE.search(self.path))

    @property
    def has_tests(self) -> bool:
        if self.path.endswith(".rs") and "test]" in self.old.text + self.new.text:
            return True
        if self.path.endswith(".go") and self.name.startswith(("_", ".")):  # Go does not look at such a file
            return False
        return self.is_code and (holds_tests(self.path) or bool(_TEST_FOLDER.search(self.path)))

    @cached_property
    def added(self) -> str:
        """The new lines. Most checks need look no further."""
        return _lines_beyond(self.new.text, self.old.text)

    @cached_property
    def removed(self) -> str:
        return _lines_beyond(self.old.text, self.new.text)

    def gain(self, pattern: re.Pattern[str]) -> int:
        return len(pattern.findall(self.added)) - len(pattern.findall(self.removed))

    def where(self, place: int, source: Source | None = None) -> str:
        """The file and line of a place in the new text."""
        return f"{self.name}:{(source or self.new).line_at(place)}" if self.is_whole else self.name


def openers(text: str, place: int) -> Iterator[str]:
    """The lines that open the blocks around a place, from the inside out, going by indentation."""
    *above, own = text[max(place - 5000, 0) : place + 1].split("\n")
    depth = len(own) - len(own.lstrip())
    for line in reversed(above):
        if line.strip() and len(line) - len(line.lstrip()) < depth:
            depth = len(line) - len(line.lstrip())
            yield line.strip()


def holds_tests(path: str) -> bool:
    """Whether a file, or a folder, is one of tests and not of their helpers."""
    if _CODE.search(path):
        return bool(_TEST_FILE.search(path)) or "__tests__/" in path
    return bool(_TEST_FOLDER.fullmatch(PurePath(path).name))


def of_files(event: FilesChanged, root: PurePath) -> list[Change]:
    if any(_GIT_AT_WORK.search(call.command or "") for call in event.calls):
        return []
    tests_first = sorted(event.changes, key=lambda file: "test" not in _within(file.path, root).lower())
    return [change for file in tests_first[:_MOST_FILES] for change in _of_file(file, root)]


def _of_file(file: FileChange, root: PurePath) -> Iterator[Change]:
    old, new = file.before() or "", file.after() or ""
    if len(old) + len(new) > 2 * _LONGEST_TEXT or (file.new and file.after() is None):
        return
    if file.old_path:  # it may have been given a name that no test runner finds
        yield Change(_within(file.old_path, root), old, "")
        old = ""
    yield Change(_within(file.path, root), old, new)


def of_call(event: ToolFinished, root: PurePath) -> Iterator[Change]:
    """For a folder that has no snapshots: what an editing tool says that it has changed."""
    for part in event.call.parts or (event.call,):
        if not part.edits or event.status != "success":
            continue
        old, new, is_whole = part.replaced, part.written, False
        if event.original is not None and _is_written_or_found(part, event.original):
            old, new, is_whole = event.original, part.applied_to(event.original), True
        if len(old) + len(new) <= 2 * _LONGEST_TEXT:
            yield Change(_within(part.edits[0], root), old, new, is_whole=is_whole)


def _is_written_or_found(call: ToolCall, original: str) -> bool:
    """Whether the call writes the whole file, or makes one edit whose place is in it."""
    if call.tool == "Write":
        return True
    return bool(call.replaced) and call.replaced in original and not call.args.get("edits")


def _within(path: PurePath, root: PurePath) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _lines_beyond(text: str, other: str) -> str:
    return "\n".join((Counter(text.splitlines()) - Counter(other.splitlines())).elements())


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _emptied(token: re.Match[str]) -> str:
    text = token[0]
    return _blank(text) if token["comment"] else text[0] + _blank(text[1:-1]) + text[-1]
