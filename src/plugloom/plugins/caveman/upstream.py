"""The rules of caveman itself, where the person has them: found, and filtered by level as its own hooks do."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from plugloom import BadFrontMatter, FrontMatter

from .texts import LEVELS

MAX_BYTES = 64_000
_IN_PROJECT = (".claude/skills", ".agents/skills")
_IN_CLAUDE = ("skills", "plugins/cache/*/caveman/*/skills")
_IN_HOME = (".agents/skills", ".codex/skills", ".cursor/skills", ".config/opencode/skills", ".config/opencode/plugins")
_FOR_A_LEVEL = re.compile(r"\|\s*\*\*([\w-]+)\*\*\s*\||- ([\w-]+):\s")


def installed(env: Mapping[str, str], project: Path) -> Path | None:
    """The nearest installed SKILL.md; of several versions in one place, the newest."""
    places: list[tuple[Path, tuple[str, ...]]] = [(project, _IN_PROJECT)]
    if home := env.get("HOME"):
        places += [(Path(env.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude"), _IN_CLAUDE), (Path(home), _IN_HOME)]
    for base, folders in places:
        for folder in folders:
            if found := [file for file in base.glob(f"{folder}/caveman/SKILL.md") if file.is_file()]:
                return max(found, key=lambda file: file.stat().st_mtime)
    return None


def rules(file: Path, level: str) -> str:
    """The file word for word, less its front matter and the lines for other levels. Raises OSError or ValueError."""
    if file.is_dir():
        file /= "SKILL.md"
    lines = _lines(file)
    levels = set(map(_level_of, lines))
    # From version 3.1 on, these levels are skills of their own.
    sibling = file.parent.parent / ("ultracave" if level == "ultra" else "megacave") / "SKILL.md"
    if level not in (*levels, "lite", "full") and sibling.is_file():
        lines = _lines(sibling)
    elif levels != {None} and level not in levels:
        raise ValueError(f"it has no level {level}")
    kept = "\n".join(line for line in lines if _level_of(line) in (None, level)).strip()
    return f"Caveman mode is on, level {level}.\n\n{kept}"


def _lines(file: Path) -> list[str]:
    if file.stat().st_size > MAX_BYTES or not file.is_file():
        raise ValueError(f"it is no text file of up to {MAX_BYTES:,} bytes")
    try:
        body = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    with suppress(BadFrontMatter):
        body = FrontMatter.split(body).body
    if not body.strip():
        raise ValueError("it holds no rules")
    return body.split("\n")


def _level_of(line: str) -> str | None:
    match = _FOR_A_LEVEL.match(line)
    name = match and (match[1] or match[2])
    return name if name in LEVELS else None
