"""The saved skills. A folder of the person's is used where it is, so a save there counts at once."""

import asyncio
import shutil
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets
from plugloom.runtime.board import Board
from plugloom.runtime.card import Card
from plugloom.runtime.services import Watch

from ..shelf import Saved, Shelf
from . import sources
from .card import SkillOffer
from .skill import MAIN, Skill, main_file


class Place(BaseModel, frozen=True, extra="forbid"):
    path: Path
    origin: str = ""
    """The repository that it was cloned from."""


class SavedSkills(Saved):
    skills: dict[str, Place] = Field({})


class Skills(Shelf[SavedSkills, Place]):
    kind, file_name, model = "skill", "skills.json", SavedSkills

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._watches: dict[str, Watch] = {}
        self._cloning = asyncio.Lock()

    def entries(self, saved: SavedSkills) -> Mapping[str, Place]:
        return saved.skills

    def card(self, name: str, entry: Place) -> Card:
        file = main_file(entry.path) or entry.path / MAIN
        self._unwatch(name)
        self._watches[name] = self.board.services.watch(file, lambda: self.board.start(self.reload(name)))
        try:
            skill = Skill.read(entry.path)
        except Refused as refusal:
            return Card(name, None, self.kind, str(file), error=str(refusal))
        offer = type(name, (SkillOffer,), {"__doc__": skill.description, "name": name, "skill": skill})
        return Card(name, offer, self.kind, str(file))

    async def add(self, source: str, *, name: str = "", replace: bool = False) -> tuple[list[str], list[str]]:
        """The names of the skills that were added, and why each of the others was not."""
        origin = mask_secrets(source) if sources.is_git_url(source) else ""
        added: dict[str, Place] = {}
        problems = []
        async with self._cloning:
            try:
                folders = await asyncio.to_thread(sources.find, source)
                if name and len(folders) > 1:
                    raise Refused(f"A name can be given to one skill, and there are {len(folders)}.")
                for folder in folders:
                    try:
                        skill = await asyncio.to_thread(Skill.read, folder)
                        chosen = name or skill.name
                        if chosen in added:
                            raise Refused(f"{folder} has the same name as {added[chosen].path}: {chosen}.")
                        known = self.saved.skills.get(chosen)
                        again = known is not None and (known.origin or known.path) == (origin or folder)
                        self.check_name(chosen, replace=replace or again)
                        added[chosen] = Place(path=folder, origin=origin)
                    except Refused as refusal:
                        problems.append(str(refusal))
                async with self.editing() as saved:
                    saved.skills |= added
            finally:
                await self._drop_unused_clones()
        return list(added), problems

    async def remove(self, name: str) -> None:
        self.get(name)
        async with self._cloning:
            async with self.editing() as saved:
                del saved.skills[name]
            self._unwatch(name)
            await self._drop_unused_clones()

    def _unwatch(self, name: str) -> None:
        if watch := self._watches.pop(name, None):
            watch.cancel()

    async def _drop_unused_clones(self) -> None:
        used = [place.path for place in self.read().skills.values()]
        for clone in sources.clones_dir().resolve().glob("*"):
            if not any(path.is_relative_to(clone) for path in used):
                await asyncio.to_thread(shutil.rmtree, clone, ignore_errors=True)
