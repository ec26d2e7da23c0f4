"""Bash's grammar, as far as it takes to find each simple command and what is around it."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from plugloom.shell.scanner import ASSIGNMENT, Budget, Scanner, Unreadable
from plugloom.shell.syntax import Redirect, Word

UNKNOWN_FOLDER = "$OLDPWD"

_WORD_END = r"(?=(?:\\\n)*+(?:[ \t\n;&|<>()]|\Z))"
_RESERVED = r"if|then|elif|else|fi|while|until|for|select|in|do|done|case|esac|function|coproc|[{}!]|\[\[|\]\]"
_KEYWORD = re.compile(rf"(?:{_RESERVED}){_WORD_END}")
_CLOSER = re.compile(rf"(?:then|elif|else|fi|do|done|esac|\}}){_WORD_END}|\)|;;|;&|\Z")
_COMPOUND = rf"(?:(?:if|while|until|for|select|case|\{{|\[\[){_WORD_END}|\()"
_GAP = r"(?:[ \t]|\\\n)"
# Before a simple command, `time` is taken for a program that starts it.
_PREFIX = re.compile(
    rf"!{_WORD_END}|time(?:{_GAP}++-[p-]|(?!))*+{_WORD_END}{_GAP}*+(?={_COMPOUND}|(?:!|time|coproc){_WORD_END})"
)
_COPROCESS_NAME = re.compile(rf"(?!{_COMPOUND})\w++{_GAP}*+(?={_COMPOUND})")
_PARENTHESES = re.compile(rf"\({_GAP}*+\)")
_COMMENT = re.compile(r"#[^\n]*+")
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)&?")
_SEMICOLON = re.compile(r";(?![;&])")
_CASE_END = re.compile(r";;&|;;|;&")
_TEST_OPERATOR = re.compile(r"[&|()]|[<>](?!\()")
_REDIRECT = re.compile(r"(?:([0-9]++|\{\w++\})(?:\\\n)*+)?(<<<|<<-?|<[>&]|>[>&|]|[<>](?!\())|(&>>?)")
_LINE = re.compile(r"([^\n]*+)\n?")
_CONTINUED_LINE = re.compile(r"((?:[^\n\\]++|\\.?)*+)\n?", re.DOTALL)
_DECLARATIONS = {"export", "declare", "typeset", "local", "readonly", "unset"}


@dataclass(eq=False)
class Draft:
    """A simple command while its line is being read: its pipe, here-document and group's redirects come after it."""

    folder: str
    span: tuple[int, int]
    words: list[Word] = field(default_factory=list)
    assignments: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    around: list[list[Redirect]] = field(default_factory=list)
    """The redirects of each group that it is in, from the inside out."""
    feeders: list["Draft"] | None = None
    """The commands that are piped into it."""
    consumed: bool = False


@dataclass(frozen=True)
class _HereDocument:
    """One that was opened on this line. Its text will be the target of `redirects[index]`."""

    delimiter: Word
    redirects: list[Redirect]
    index: int


class Grammar(Scanner):
    def __init__(self, text: str, budget: Budget) -> None:
        super().__init__(text, budget)
        self.drafts: list[Draft] = []
        self._level: list[Draft] = []
        """The drafts of the innermost substitution, or of the line itself."""
        self._documents: list[_HereDocument] = []
        self._closer = ""
        self._folder = ""

    def script(self) -> None:
        """Read the whole text. After an `Unreadable`, `drafts` holds what came before the fault."""
        self._list()
        if self.at < len(self.text):
            raise self.unexpected()

    def substitution(self, closer: str) -> None:
        around = self._level, self._documents, self._closer, self._folder
        self._level, self._documents, self._closer = [], [], closer
        with self.budget.deeper():
            self._list()
        if not self.take(closer) or (not closer and self.at < len(self.text)):
            raise self.unexpected()
        if closer and self._documents:  # versions of bash differ on where its text is
            raise Unreadable("a here-document is left open in a substitution")
        for draft in self._level:
            draft.consumed = True
        self._level, self._documents, self._closer, self._folder = around

    def arithmetic(self) -> bool:
        start, known = self.at, len(self.drafts)
        if not self.take("(("):
            return False
        self.plain = False
        self.enclosed(")")
        if self.take(")"):
            return True
        self.at = start
        del self.drafts[known:]
        return False

    def _skip_comment(self) -> None:
        self.skip_blanks()
        self.match(_COMMENT)

    def _skip_lines(self) -> None:
        self._skip_comment()
        while self.take("\n"):
            self.budget.spend(0.2)
            documents, self._documents = self._documents, []
            for document in documents:
                self._here_document(document)
            self._skip_comment()

    def _keyword(self, word: str) -> bool:
        self._skip_lines()
        found = _KEYWORD.match(self.text, self.at)
        return bool(found and found[0] == word and self.take(word))

    def _expect(self, word: str) -> None:
        if not self._keyword(word):
            raise self.unexpected()

    def _needed_word(self) -> Word:
        self._skip_comment()
        if word := self.word():
            return word
        raise self.unexpected()

    def _list(self) -> None:
        self._skip_lines()
        while not self.sees(_CLOSER):
            self._pipeline()
            while self.match(_AND_OR):
                self._skip_lines()
                self._pipeline()
            if self.take("&"):
                self.plain, self.background = False, True
            elif not (self.match(_SEMICOLON) or self.sees("\n")):
                return
            self._skip_lines()

    def _pipeline(self) -> None:
        while self.match(_PREFIX):
            self.budget.spend()
            self.skip_blanks()
            self.plain = False
        folder = self._folder
        stage = self._stage()
        while self.match(_PIPE):
            feeders = [draft for draft in stage if not draft.consumed]
            for draft in feeders:
                draft.consumed = True
            self._skip_lines()
            self._folder = folder  # each stage has a shell of its own
            stage = self._stage()
            self._folder = folder
            for draft in stage:
                if draft.feeders is None:
                    draft.feeders = feeders

    def _stage(self) -> list[Draft]:
        """Read one command, and return the simple commands that it is made of."""
        first = len(self._level)
        if self.sees("(") or self.sees(_KEYWORD):
            self.plain = False
            with self.budget.deeper():
                self._compound()
            self._redirect_group(self._level[first:])
        else:
            self._simple()
        self._skip_comment()
        return self._level[first:]

    def _new_draft(self) -> Draft:
        draft = Draft(self._folder, (self.offset + self.at, self.offset + self.at))
        self.drafts.append(draft)
        self._level.append(draft)
        return draft

    def _simple(self) -> None:
        start, draft = self.at, self._new_draft()
        while self._part_of(draft):
            self._skip_comment()
        if self.at == start:
            raise self.unexpected()
        if len(draft.words) == 1 and self.match(_PARENTHESES):
            draft.words.clear()
            self._function_body()
        if not draft.words or draft.words[0].text in _DECLARATIONS:
            self.plain = False
        self._change_folder([word.text for word in draft.words])

    def _part_of(self, draft: Draft) -> bool:
        if self._redirect(draft.redirects):
            return True
        start = self.offset + self.at
        word = self.word(may_assign=not draft.words)
        if word is None:
            return False
        if not draft.words and ASSIGNMENT.match(word.source.replace("\\\n", "")):
            draft.assignments.append(word)
            return True
        draft.span = (draft.span[0] if draft.words else start, self.offset + self.at)
        draft.words.append(word)
        self.plain &= len(draft.words) == 1 or not draft.redirects  # else its span would take in a redirect
        return True

    def _change_folder(self, argv: list[str]) -> None:
        if argv[:1] in (["builtin"], ["command"]):
            argv = argv[1:]
        if not argv or argv[0] not in ("cd", "pushd", "popd"):
            return
        target = next((word for word in argv[1:] if word not in ("--", "-L", "-P")), "~")
        if argv[0] == "popd" or target == "-":
            target = UNKNOWN_FOLDER
        self._folder = joined(self._folder, target)

    def _redirect(self, redirects: list[Redirect]) -> bool:
        found = self.match(_REDIRECT)
        if not found:
            return False
        operator, target = found[2] or found[3], self._needed_word()
        if operator in ("<<", "<<-"):
            self._documents.append(_HereDocument(target, redirects, len(redirects)))
        self.plain &= not operator.startswith("<<")
        redirects.append(Redirect(found[1] or "", operator, target.text))
        return True

    def _redirect_group(self, group: list[Draft]) -> None:
        redirects: list[Redirect] = []
        self.skip_blanks()
        while self._redirect(redirects):
            self.skip_blanks()
        if redirects:
            for draft in group or [self._new_draft()]:
                draft.around.append(redirects)

    def _here_document(self, document: _HereDocument) -> None:
        redirect, delimiter = document.redirects[document.index], document.delimiter
        expands = not re.search(r"""['"\\]""", delimiter.source.replace("\\\n", ""))
        start, lines = self.at, []
        while self.at < len(self.text) and (found := self.match(_CONTINUED_LINE if expands else _LINE)):
            self.budget.spend(0.1)
            line = found[1].replace("\\\n", "") if expands else found[1]
            if redirect.operator == "<<-":
                line = line.lstrip("\t")
            if line == delimiter.text:
                break
            if self._closer == ")" and line.startswith(delimiter.text) and ")" in line[len(delimiter.text) :]:
                self.at = found.end(1) - len(line) + len(delimiter.text)  # bash forgives `EOF)`
                break
            lines.append(line + "\n")
        text = "".join(lines)
        unescaped = re.sub(r"\\([$`\\])", r"\1", text) if expands else text
        document.redirects[document.index] = replace(redirect, target=unescaped)
        if expands:
            self.document(text, start)

    def _compound(self) -> None:
        if self.arithmetic():
            return
        if self.take("("):
            self._subshell()
            return
        readers: dict[str, Callable[[], None]] = {
            "{": self._group,
            "if": self._if,
            "while": self._while,
            "until": self._while,
            "for": self._for,
            "select": self._for,
            "case": self._case,
            "[[": self._test,
            "function": self._function,
            "coproc": self._coprocess,
        }
        keyword = _KEYWORD.match(self.text, self.at)
        if not keyword or keyword[0] not in readers:
            raise self.unexpected()
        self.at = keyword.end()
        self.skip_blanks()
        readers[keyword[0]]()

    def _subshell(self) -> None:
        folder = self._folder
        self._list()
        self._folder = folder
        if not self.take(")"):
            raise self.unexpected()

    def _group(self, closer: str = "}") -> None:
        self._list()
        self._expect(closer)

    def _if(self) -> None:
        self._group("then")
        self._list()
        while self._keyword("elif"):
            self._group("then")
            self._list()
        if self._keyword("else"):
            self._list()
        self._expect("fi")

    def _while(self) -> None:
        self._group("do")
        self._group("done")

    def _for(self) -> None:
        if not self.arithmetic():
            name, draft = self._needed_word(), self._new_draft()
            has_values = self._keyword("in")
            self._skip_comment()
            while has_values and (value := self.word()):
                draft.assignments.append(Word(f"{name.text}={value.text}", value.literal))
                self._skip_comment()
        self.skip_blanks()
        self.take(";")
        if self._keyword("{"):
            self._group()
        else:
            self._expect("do")
            self._group("done")

    def _case(self) -> None:
        self._needed_word()
        self._expect("in")
        while not self._keyword("esac"):
            self.take("(")
            self._case_patterns()
            self._list()
            if not self.match(_CASE_END):
                self._expect("esac")
                return

    def _case_patterns(self) -> None:
        while True:
            self._needed_word()
            self.skip_blanks()
            if self.take(")"):
                return
            if not self.take("|"):
                raise self.unexpected()

    def _test(self) -> None:
        while not self._keyword("]]"):
            self.budget.spend()
            if not (self.match(_TEST_OPERATOR) or self.word()):
                raise self.unexpected()
            while self.sees("#"):  # in a regex, as in (#|a), this starts no comment
                self.word()

    def _function(self) -> None:
        self._needed_word()
        self.skip_blanks()
        self.match(_PARENTHESES)
        self._function_body()

    def _function_body(self) -> None:
        folder = self._folder
        self._skip_lines()
        with self.budget.deeper():
            self._stage()
        self._folder = folder

    def _coprocess(self) -> None:
        self.match(_COPROCESS_NAME)
        self._stage()


def joined(folder: str, step: str) -> str:
    """Where `cd STEP` leads from `folder`."""
    if not step:
        return folder
    path = step if step.startswith(("~", "$")) else posixpath.join(folder, step)
    return path if len(path) < 4096 else UNKNOWN_FOLDER
