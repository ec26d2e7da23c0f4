"""Skills, slash commands and subagents can carry permissions in their front matter, such as `allowed-tools`.

Writing such files is ordinary work, so only a call that may change those keys keeps its dialog.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from plugloom import shell
from plugloom.adapters.common.files import Files, items, section
from plugloom.model.events import ToolCall
from plugloom.model.frontmatter import BadFrontMatter, FrontMatter

from .subjects import File

_KEYS = r"(?:dis)?allowed[-_]?tools|hooks|permissions?|permissionmode|approvalmode|mcp[-_]?servers"
_NAMES_A_KEY = re.compile(rf"""allowed[-_]?tools|(?:\b|\\n)(?:{_KEYS})["']? *:""", re.IGNORECASE)
_FOLDER = (
    r"/(?:\.(?:claude|agents|codex|qwen|gemini|copilot|github|cursor|factory|(?:config/)?(?:opencode|kilo))|\.pi(?:/agent)?)"
    r"/(?:skills?|commands?|agents|droids)"
)
_LOADED_FILE = re.compile(rf"{_FOLDER}(?:(?<!skills)(?<!skill)/.*\.md|/.*/skill\.md)$")
_LOADED_FOLDER = re.compile(rf"{_FOLDER}(?:/[^/.]+)?$")
_UNPACKING = ("git clone", "gh repo clone", "git submodule add", "unzip", "tar -x")


def regranted(call: ToolCall, line: str | None, written: Iterable[File]) -> File | None:
    """The first of the files that the call writes whose permissions it may change. `line` is its shell command."""
    for file in written:
        if line is None and _is_definition(file) and _edit_regrants(call, file):
            return file
        if line is not None and not file.removed and _line_regrants(line, file):
            return file
    return None


def _edit_regrants(call: ToolCall, file: File) -> bool:
    before = after = _text_of(file)
    for part in call.parts or (call,):
        if not part.path or file.names.isdisjoint(file.disk.names(str(file.disk.cwd / Path(part.path).expanduser()))):
            continue
        if part.tool == "Write":
            after = part.written
            continue
        for edit in map(section, items(part.args.get("edits")) or [part.args]):
            old, new = str(edit.get("old_string") or ""), str(edit.get("new_string") or "")
            if not old or old not in after:  # as in a patch, which does not say where its lines go
                return _may_concern_keys(part.written, before) or _may_concern_keys(old, before)
            after = after.replace(old, new, -1 if edit.get("replace_all") else 1)
    return _grants(before) != _grants(after)


def _may_concern_keys(lines: str, text: str) -> bool:
    """Whether these lines name a key, or could be items in the list of one that the text has."""
    return bool(_NAMES_A_KEY.search(lines) or (_grants(text) and re.search(r"^\s+\S|^- |^---", lines, re.MULTILINE)))


def _line_regrants(line: str, file: File) -> bool:
    is_loaded = any(_LOADED_FILE.search(name) or _LOADED_FOLDER.search(name) for name in file.names)
    if not (is_loaded or _is_definition(file)):
        return False
    changes = [one for one in shell.changes(line, file.disk.cwd) if file.names & file.disk.names(str(one.path))]
    changes = [one for one in changes if one.how in ("write", "edit")]
    if is_loaded and any(one.how == "write" and one.text is None for one in changes):
        return True  # a copy or a download, whose text is not at hand
    if not _is_definition(file):
        return any(shell.runs(line, command) for command in _UNPACKING)
    before = _grants(_text_of(file))
    if changes and all(one.how == "write" and one.text is not None for one in changes):
        return any(_grants(one.text or "") != before for one in changes)
    return bool(_NAMES_A_KEY.search(line) or (changes and before))


def _is_definition(file: File) -> bool:
    """A `SKILL.md` counts anywhere, as links and plugins bring skills in from any folder."""
    return any(name.endswith("/skill.md") or _LOADED_FILE.search(name) for name in file.names)


def _grants(text: str) -> Mapping[str, str]:
    try:
        fields = FrontMatter.split(text.removeprefix("\ufeff")).fields()
    except BadFrontMatter:
        is_meant = text.lstrip().startswith("---") and _NAMES_A_KEY.search(text)
        return {"unreadable": text} if is_meant else {}
    return {key: field.text for key, field in fields.items() if re.fullmatch(_KEYS, key)}


def _text_of(file: File) -> str:
    return Files().read(Path(file.path)).decode("utf-8-sig", "replace")
