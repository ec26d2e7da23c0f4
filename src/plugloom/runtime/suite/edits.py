"""The files that a call has changed, and whether tests could tell the difference."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from plugloom import shell
from plugloom.model.events import FilesChanged, ToolCall, ToolFinished

_SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kt|scala|cs|swift|php|c|cc|cpp|h|hpp|exs?|dart|zig)$"
)
_MAY_WRITE = re.compile(r"(?<![2&])>|\b(?:sed|perl|tee|rm|mv|cp)\b")
_HASH_COMMENT = re.compile(r"(?:^|[ \t])#(?![^\n]*['\"]\W*$).*|^[ \t]*#.*", re.MULTILINE)
_SLASH_COMMENT = re.compile(r"(?:^|[ \t])//(?!go:).*|^[ \t]*(?:/\*.*\*/$|/\*\*?$|\*/$|\* .*|\*$)", re.MULTILINE)
_TOKEN = re.compile(r""""[^"\n]*+"|'[^'\n]*+'|\w+|\S""")
_TRAILING_COMMA = re.compile(r",(?=\s*+[)\]}])")
_STYLE_CLASSES = re.compile(r"""(?<![\w:.-])class(?:Name)?=(?:"[^"]*+"|\{(?:[^{}]++|\{[^{}]*+\}|(?!))*+\})""")
_STYLE_SHEET = re.compile(r"<style\b[^<]*+</style>")
_MARKUP_COMMENT = re.compile(r"\{/\*[^*]*+\*/\}|<!--[^>]{0,2000}+>")
_SAMPLE_OR_SETTINGS = re.compile(
    r"\.(example|sample)\.|^(astro|docusaurus|next|nuxt|tailwind|postcss|eslint|prettier|commitlint)\.config\."
)
_SEARCHED = 20_000
_LONGEST_TEXT = 200_000
_MOST_READ = 10
"""Files of one event that are compared, as the host waits for that. Any further source is taken to matter."""


@dataclass(frozen=True, slots=True)
class Edit:
    path: Path
    matters: bool
    """It could change what tests find."""
    adds: bool = False
    deletes: bool = False


def of_call(event: ToolFinished, cwd: Path) -> Iterator[Edit]:
    """As far as the call's own words tell. That needs no snapshots."""
    if event.status != "success":
        return
    line, original = event.call.command, event.original
    if line is not None and _MAY_WRITE.search(line, 0, _SEARCHED):
        for change in shell.changes(line, cwd):
            if change.how != "touch" and change.path.suffix and "$" not in str(change.path):
                yield Edit(change.path, is_source(change.path), change.how == "write", change.how == "delete")
    for part in event.call.parts or (event.call,):
        for named in part.edits:
            path = Path(os.path.normpath(cwd / named))
            yield Edit(path, matters(path, *_texts(part, original)), adds=part.tool == "Write" and not original)


def _texts(call: ToolCall, original: str | None) -> tuple[object, str]:
    """Before and after. Only the whole file shows that a replaced piece lies within a comment."""
    if call.tool == "Write":
        return original, call.written
    old = call.args.get("old_string")
    if original is not None and isinstance(old, str) and old in original and len(original) < _LONGEST_TEXT / 4:
        return original, call.applied_to(original)
    return old, call.written


def of_files(event: FilesChanged) -> Iterator[Edit]:
    for place, file in enumerate(event.changes):
        is_read = place < _MOST_READ and file.kind == "changed" and is_source(file.path)
        old, new = (file.before(), file.after()) if is_read else (None, None)
        yield Edit(file.path, matters(file.path, old, new), file.kind == "added", file.kind == "deleted")


def is_source(path: Path) -> bool:
    return bool(_SOURCE.search(path.name)) and not _SAMPLE_OR_SETTINGS.search(path.name)


def matters(path: Path, old: object, new: object) -> bool:
    """Whether source has changed in more than comments, layout and styling. If a text is not known, it has."""
    if not is_source(path):
        return False
    if not (isinstance(old, str) and isinstance(new, str)) or len(old) + len(new) > _LONGEST_TEXT:
        return True
    return _code(path, old) != _code(path, new)


def _code(path: Path, text: str) -> list[str]:
    if path.suffix in (".py", ".rb", ".ex", ".exs"):
        return [line.rstrip() for line in _HASH_COMMENT.sub("", text).splitlines() if line.strip()]
    if path.suffix in (".jsx", ".tsx", ".vue", ".svelte"):
        text = _STYLE_CLASSES.sub("", _STYLE_SHEET.sub("", _MARKUP_COMMENT.sub("", text)))
    return _TOKEN.findall(_TRAILING_COMMA.sub("", _SLASH_COMMENT.sub("", text)))
