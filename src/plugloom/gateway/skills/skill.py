"""One skill on disk. Nothing here reads outside its folder, through a link or otherwise."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from plugloom.model.errors import Refused
from plugloom.model.frontmatter import BadFrontMatter, FrontMatter
from plugloom.model.text import clean

from ..shelf import as_name

MAIN = "SKILL.md"
LONGEST_DESCRIPTION = 1536
LARGEST_FILE = 1 << 20
LARGEST_COPY = 50 << 20
SKIPPED = {".git", "node_modules", "__pycache__", ".venv"}


@dataclass(frozen=True)
class Skill:
    folder: Path
    name: str
    """The one that it gives itself."""
    description: str
    body: str

    @classmethod
    def read(cls, folder: Path) -> "Skill":
        file = main_file(folder) or folder / MAIN
        try:
            name, description, body = _parse(read_inside(folder, file.name))
        except BadFrontMatter as error:
            raise Refused(f"{file}, {error}") from None
        except Refused as refusal:
            raise Refused(f"{folder}: {refusal}") from None
        return cls(folder, as_name(name) or as_name(folder.name), clean(description)[:LONGEST_DESCRIPTION], body)

    def files(self) -> Iterator[str]:
        """Its other files, from its folder."""
        root = self.folder.resolve()
        for parent, folders, names in os.walk(root):
            folders[:] = sorted(set(folders) - SKIPPED)
            for path in (Path(parent, name) for name in sorted(names)):
                main = path.parent == root and path.name.lower() == MAIN.lower()
                if not main and _inside(root, path) and path.is_file():
                    yield str(path.relative_to(root))

    def copy_to(self, target: Path, name: str) -> None:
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
        (draft / MAIN).write_text(f'---\nname: "{name}"\ndescription: {description}\n---\n\n{self.body}\n', "utf-8")
        target.parent.mkdir(exist_ok=True)
        draft.rename(target)


def _parse(content: bytes) -> tuple[str, str, str]:
    try:
        front = FrontMatter.split(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadFrontMatter(content.count(b"\n", 0, error.start) + 1, "this is not UTF-8 text.") from None
    fields = front.fields()
    description, line = fields.get("description", ("", front.first_line - 1))
    if not description:
        raise BadFrontMatter(line, "there is no description, and the model needs one to know when to load the skill.")
    extra = [fields[key].text for key in ("when_to_use", "when-to-use") if key in fields]
    name = fields.get("name", ("", 0))[0].partition(" #")[0]
    return name, " ".join([description, *extra]), front.body


def main_file(folder: Path) -> Path | None:
    spellings = (folder / name for name in (MAIN, "skill.md", "Skill.md", "SKILL.MD"))
    return next((file for file in spellings if os.path.lexists(file)), None)


def read_inside(folder: Path, name: str) -> bytes:
    path = folder / name
    try:
        if not _inside(folder.resolve(), path):
            raise Refused(f"{name} is outside the skill's folder.")
        if not path.is_file():
            raise Refused(f"The skill has no file {name}.")
        if path.stat().st_size > LARGEST_FILE:
            raise Refused(f"{name} is over the limit of {LARGEST_FILE >> 20} MB.")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise Refused(f"{name} cannot be read: {getattr(error, 'strerror', error)}.") from None


def _inside(root: Path, path: Path) -> bool:
    real = Path(os.path.realpath(path))
    return real.is_relative_to(root) and ".git" not in real.relative_to(root).parts
