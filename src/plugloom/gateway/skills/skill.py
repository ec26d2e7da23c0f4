"""One skill on disk. Nothing here reads what is not the skill's, through a link or otherwise."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from plugloom.model.errors import Refused
from plugloom.model.frontmatter import BadFrontMatter, Field, FrontMatter
from plugloom.model.text import clean

from ..registry import as_name

MAIN = "SKILL.md"
LONGEST_DESCRIPTION = 1536
LARGEST_FILE = 1 << 20
LARGEST_COPY = 50 << 20
SKIPPED = {".git", "node_modules", "__pycache__", ".venv"}

_PLACEHOLDER = re.compile(r"\$\{(CLAUDE_[A-Z_]+)\}|\{(baseDir)\}")


@dataclass(frozen=True)
class Skill:
    folder: Path
    name: str
    """The one that it gives itself."""
    description: str
    body: str
    manual: bool
    """Only the person may invoke it."""

    @classmethod
    def read(cls, folder: Path) -> "Skill":
        file = main_file(folder) or folder / MAIN
        try:
            return cls._parse(folder, read_inside(folder, file.name))
        except BadFrontMatter as error:
            raise Refused(f"{file}, {error}") from None
        except Refused as refusal:
            raise Refused(f"{folder}: {refusal}") from None

    @classmethod
    def _parse(cls, folder: Path, content: bytes) -> "Skill":
        try:
            front = FrontMatter.split(content.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise BadFrontMatter(content.count(b"\n", 0, error.start) + 1, "this is not UTF-8 text.") from None
        fields, missing = front.fields(), Field("", front.first_line - 1)

        def word(key: str) -> str:
            return fields.get(key, missing).text.partition(" #")[0]

        text, line = fields.get("description", missing)
        if not text:
            raise BadFrontMatter(line, "there is no description, and the model needs one to know when to load it.")
        extra = [fields[key].text for key in ("when_to_use", "when-to-use") if key in fields]
        description = clean(" ".join([text, *extra]))[:LONGEST_DESCRIPTION]
        manual = word("disable-model-invocation").lower() in ("true", "yes", "on", "1")
        return cls(folder, as_name(word("name")) or as_name(folder.name), description, front.body, manual)

    def instructions(self, project: Path, session: str) -> str:
        """The body, with the placeholders filled that Claude Code would fill."""
        values = {"CLAUDE_SKILL_DIR": self.folder, "baseDir": self.folder, "CLAUDE_PROJECT_DIR": project}
        plugins = (folder for folder in (self.folder, *self.folder.parents) if os.path.isdir(folder / ".claude-plugin"))
        known = {**values, "CLAUDE_PLUGIN_ROOT": next(plugins, None), "CLAUDE_SESSION_ID": session}
        return _PLACEHOLDER.sub(lambda found: str(known.get(found[1] or found[2]) or found[0]), self.body)

    def files(self) -> Iterator[str]:
        """Its other files, from its folder."""
        return (name for name, is_own in self._walk() if is_own)

    def links_out(self) -> list[str]:
        """The links that lead elsewhere, and are not followed. Those of a skill below this one are its own affair."""
        links = [name for name, is_own in self._walk() if not is_own]
        return [name for name in links if not any(main_file(self.folder / up) for up in Path(name).parents[:-1])]

    def copy_to(self, target: Path, name: str, instructions: str) -> None:
        """A copy for a CLI to read. Its front matter is plain YAML, and grants no tools and brings no hooks."""
        draft, size = target.parent.with_name(f"draft-{name}"), 0
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        for file in self.files():
            if (size := size + (self.folder / file).stat().st_size) > LARGEST_COPY:
                raise Refused(f"{self.folder} holds more than {LARGEST_COPY >> 20} MB, which is too much to copy.")
            (draft / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.folder / file, draft / file)
        description = json.dumps(self.description, ensure_ascii=False)
        (draft / MAIN).write_text(f'---\nname: "{name}"\ndescription: {description}\n---\n\n{instructions}\n', "utf-8")
        target.parent.mkdir(exist_ok=True)
        draft.rename(target)

    def _walk(self) -> Iterator[tuple[str, bool]]:
        """Each file, or link that leads out, and whether it is the skill's own."""
        seen = set()
        for parent, folders, names in os.walk(self.folder, followlinks=True):
            seen.add(os.path.realpath(parent))
            entries, folders[:] = sorted({*names, *folders} - SKIPPED), []
            for path in (Path(parent, name) for name in entries):
                name = str(path.relative_to(self.folder))
                if not _is_own(self.folder, name):
                    yield name, False
                elif path.is_file() and name.lower() != MAIN.lower():
                    yield name, True
                elif path.is_dir() and os.path.realpath(path) not in seen:
                    folders.append(path.name)


def main_file(folder: Path) -> Path | None:
    spellings = (folder / name for name in (MAIN, "skill.md", "Skill.md", "SKILL.MD"))
    return next((file for file in spellings if os.path.lexists(file)), None)


def read_inside(folder: Path, name: str) -> bytes:
    path = folder / name
    try:
        if path != main_file(folder) and not _is_own(folder, name):
            raise Refused(f"{name} is outside the skill's folder.")
        if not path.is_file():
            raise Refused(f"The skill has no file {name}.")
        if path.stat().st_size > LARGEST_FILE:
            raise Refused(f"{name} is over the limit of {LARGEST_FILE >> 20} MB.")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise Refused(f"{name} cannot be read: {getattr(error, 'strerror', error)}.") from None


def _is_own(folder: Path, name: str) -> bool:
    """A file in the folder is. So is a link to the same name beside the real `SKILL.md`, as dotfiles have them."""
    root, real = Path(os.path.realpath(folder)), Path(os.path.realpath(folder / name))
    if real.is_relative_to(root):
        return ".git" not in real.relative_to(root).parts
    if os.path.isabs(name) or {"..", ".git"} & set(Path(name).parts):
        return False
    main = main_file(folder) or folder / MAIN
    return folder / name == main or real == Path(os.path.realpath(main)).parent / name
