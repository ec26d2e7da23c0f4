"""Read what models really write: fences, bold labels, other letter case, full-width colons."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from plugloom import clean, mask_secrets, one_line

from ..memory import Memory, same
from ..note import Note
from .prompts import EXAMPLES

_MAX_ANSWER = 12_000
_MAX_NOTE = 400
_THOUGHT = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[\w-]*[ \t]*$", re.MULTILINE)
_LABEL = re.compile(
    r"(?:^[-*_#>`•\ufeff\d. \t]{0,12}(learn|tag|topic|repeats|explain|explanation)"
    r"|[ \t](tag)(?=\W{1,6}(?:heads|you should)))"
    r"[*_` \t]{0,6}[:：](?:[*_`]+(?=\s|$))?",
    re.IGNORECASE | re.MULTILINE,
)
# "None of the tests ran." is a note.
_NONE = re.compile(
    r"\W*(none|nothing( (to|worth|new)( \w+){0,2})?|n/a|no(?=\W*$)|null|无|没有)(\W*$|[.,;。，(（]| [-–—(])", re.I
)
_DENIAL = re.compile(r"\W*(no(?!te|\. ?\d)|false|n/a|null|new\b|0\b|否|不|无|没)|\W*$", re.IGNORECASE)
_EMAIL = re.compile(r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,4}[a-z]{2,12}\b", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["shown", "none", "parse_failed", "deduped"]
    note: Note | None = None
    why: str = ""


def judge(answer: str, memory: Memory) -> Verdict:
    """What comes of a model's answer to a look."""
    text = _FENCE.sub("", _THOUGHT.sub("", answer[-_MAX_ANSWER * 4 :])).replace("\r\n", "\n").strip()[:_MAX_ANSWER]
    fields = _fields(text)
    said = _bare(_first_paragraph(fields.get("learn", "")))
    if _NONE.match(said if "learn" in fields else text):
        return Verdict("none")
    if not said:
        return Verdict("parse_failed", why="it has no learn: line")
    if re.match(r"<\w+ .*>", said) or any(same(said, example) for example in EXAMPLES):
        return Verdict("parse_failed", why="it copies the prompt")
    if len(said) > _MAX_NOTE:
        return Verdict("parse_failed", why="the note is too long")
    title, detail = _title_and_detail(fields.get("explain", fields.get("explanation", "")))
    note = Note(
        safe(_with_full_stop(said)),
        "Heads up" if re.match(r"\W*heads?\W?up", fields.get("tag", ""), re.IGNORECASE) else "You should know",
        one_line(safe(title), 160),
        safe(detail, 1900),
        one_line(safe(_bare(fields.get("topic", "").strip().partition("\n")[0])), 80),
    )
    repeats = not _DENIAL.match(fields["repeats"].strip()) if "repeats" in fields else None
    why = memory.objection(note, repeats)
    return Verdict("deduped", note, why) if why else Verdict("shown", note)


def has_whole_note(cut_short: str) -> bool:
    """Whether an answer that broke off had at least got past its note, or its "none"."""
    text = _THOUGHT.sub("", cut_short[-_MAX_ANSWER * 4 :]).strip()
    fields = _fields(text)
    if not _LABEL.match(_FENCE.sub("", text).strip()):  # the labels may be a draft in the model's thinking
        return False
    return "learn" in fields and ("tag" in fields or bool(_NONE.match(fields["learn"].strip().partition("\n")[0])))


def safe(text: str, length: int = _MAX_ANSWER) -> str:
    """Model text fit to show and to keep. The prompt forbids secrets and personal data; this is the second lock."""
    plain = re.sub(r"\*\*(\S.{0,300}?)(?<=\S)\*\*", r"\1", clean(_THOUGHT.sub("", text)[: _MAX_ANSWER * 2]))
    masked = _EMAIL.sub("[masked]", mask_secrets(plain)).strip()
    return masked if len(masked) <= length else masked[: length - 1] + "…"


def _fields(text: str) -> dict[str, str]:
    """The text after each label, up to the next. The first of each counts."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return {name.lower(): str(value) for name, value in found.items()}
    labels = list(_LABEL.finditer(text))
    fields: dict[str, str] = {}
    for label, end in zip(labels, [*(label.start() for label in labels[1:]), len(text)], strict=False):
        fields.setdefault((label[1] or label[2]).lower(), text[label.end() : end])
    return fields


def _title_and_detail(explanation: str) -> tuple[str, str]:
    first, _, rest = explanation.strip().partition("\n")
    if titled := re.match(r"(?:\*\*(.+?)\*\*|#+ (.+))(.*)", first):
        return titled[1] or titled[2], f"{titled[3]}\n{rest}"
    return "", f"{first}\n{rest}"


def _first_paragraph(text: str) -> str:
    """A note may be wrapped over lines. What follows its last word, or a "none", is chatter."""
    lines: list[str] = []
    for line in text.strip().splitlines():
        if not line.strip() or (lines and (re.search(r"[.!?。！？]\W*$", lines[-1]) or _NONE.match(lines[0]))):
            break
        lines.append(line.strip())
    return " ".join(lines)


def _with_full_stop(sentence: str) -> str:
    if sentence.rstrip("”\"')）")[-1:] in ".!?。！？":
        return sentence
    is_east_asian = sentence[-1] >= "⺀"
    return sentence + ("。" if is_east_asian else ".")


def _bare(text: str) -> str:
    """Without the emphasis, or the quotes, around all of it."""
    text = text.strip("* \t")
    quoted = re.fullmatch(r"""["“'`_]([^"“”`]*)["”'`_]""", text)
    return quoted[1].strip() if quoted else text
