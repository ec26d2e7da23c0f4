"""The saved skills. A folder of the person's is used where it is, so a save there counts at once."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field

from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets
from plugloom.runtime.board import Board
from plugloom.runtime.card import Card
from plugloom.runtime.services import Watch

from ..registry import Registry, Saved
from . import sources
from .card import ManualSkillOffer, SkillOffer
from .skill import MAIN, Skill, main_file


class Place(BaseModel, frozen=True, extra="forbid"):
    path: Path
    origin: str = ""
    """The repository that it was cloned from."""

    @property
    def identity(self) -> tuple[str, Path]:
        """What stays the same when a skill is added again."""
        return self.origin, sources.within_clone(self.path) if self.origin else self.path


@dataclass
class Added:
    places: dict[str, Place] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """Why each of the others was not added."""
    gone: list[str] = field(default_factory=list)
    """The cards whose skill the source no longer has."""
    notes: list[str] = field(default_factory=list)


class SavedSkills(Saved):
    skills: dict[str, Place] = Field({})


class Skills(Registry[SavedSkills, Place]):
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
        base = ManualSkillOffer if skill.manual else SkillOffer
        offer = type(name, (base,), {"__doc__": skill.description, "name": name, "skill": skill})
        return Card(name, offer, self.kind, str(file))

    async def add(self, source: str, *, name: str = "", replace: bool = False) -> Added:
        """Make a card of each skill at the source. Raises `Refused` if that changes nothing."""
        added, refusals = Added(), []
        async with self._fetched(source) as places:
            if name and len(places) > 1:
                if not all(place.path.is_relative_to(places[0].path) for place in places):
                    raise Refused(f"A name can be given to one skill, and there are {len(places)}.", field="name")
                added.notes += [f"The skill in {place.path} is not added." for place in places[1:]]
            for place in places[:1] if name else places:
                try:
                    await self._admit(added, place, name.strip(), replace)
                except Refused as refusal:
                    refusals.append(refusal)
            added.problems = [str(refusal) for refusal in refusals]
            added.gone = [card for card in self._vanished(source.strip(), places) if card not in added.places]
            if not added.places and not added.gone:
                named_wrongly = len(refusals) == 1 and refusals[0].field == "name"
                raise Refused("\n".join(added.problems), field="name" if named_wrongly else "source")
            async with self.editing() as saved:
                saved.skills |= added.places
        return added

    async def move(self, name: str, source: str) -> Added:
        """Read one card's skill from the source. Of several there, it takes the one with its place or its name."""
        earlier, added = self.get(name), Added()
        async with self._fetched(source) as places:
            fitting = [place for place in places if len(places) == 1 or place.identity[1] == earlier.identity[1]]
            fitting = fitting or [place for place in places if await asyncio.to_thread(_name_at, place) == name]
            if not fitting:
                raise Refused(f"There are {len(places)} skills there, and none is named {name}.", field="source")
            try:
                await self._admit(added, fitting[0], name, replace=True)
            except Refused as refusal:
                raise Refused(str(refusal), field="source") from None
            async with self.editing() as saved:
                saved.skills |= added.places
        return added

    async def remove(self, name: str) -> None:
        self.get(name)
        async with self._cloning:
            async with self.editing() as saved:
                del saved.skills[name]
            self._unwatch(name)
            await self._drop_unused_clones()

    @asynccontextmanager
    async def _fetched(self, source: str) -> AsyncIterator[list[Place]]:
        """The skills at a source. Its clone is deleted afterwards, unless a card now uses it."""
        source = source.strip()
        origin = mask_secrets(source) if sources.is_git_url(source) else ""
        async with self._cloning:
            try:
                folders = await asyncio.to_thread(sources.find, source)
                if not folders:
                    raise Refused("It holds no skill of its own, only links to others.", field="source")
                yield [Place(path=folder, origin=origin) for folder in folders]
            finally:
                await self._drop_unused_clones()

    async def _admit(self, added: Added, place: Place, name: str, replace: bool) -> None:
        skill = await asyncio.to_thread(Skill.read, place.path)
        cards = [card for card, saved in self.saved.skills.items() if saved.identity == place.identity]
        if not name:  # an update keeps the name that the person chose
            name = cards[0] if cards and skill.name not in cards else skill.name
        if name in added.places:
            raise Refused(f"{place.path} has the same name as {added.places[name].path}: {name}.")
        known = self.saved.skills.get(name)
        has_moved = known is not None and bool(place.origin) and known.origin == place.origin
        self.check_name(name, replace=replace or has_moved or name in cards)
        added.places[name] = place
        if skill.manual:
            added.notes.append(f"Only you may invoke {name}: write ${name} in a prompt. The model is not told of it.")
        if links := await asyncio.to_thread(skill.links_out):
            added.notes.append(f"These links lead out of {name}, and are not followed: {', '.join(links[:10])}.")

    def _vanished(self, source: str, places: list[Place]) -> list[str]:
        """The cards that came from this source, and whose skill is no longer there."""
        origin, present = places[0].origin, {place.identity for place in places}
        folder = Path(source).expanduser()

        def has_vanished(place: Place) -> bool:
            if origin:
                return place.origin == origin and place.identity not in present
            return not place.origin and place.path.is_relative_to(folder) and main_file(place.path) is None

        return [name for name, place in self.saved.skills.items() if has_vanished(place)]

    def _unwatch(self, name: str) -> None:
        if watch := self._watches.pop(name, None):
            watch.cancel()

    async def _drop_unused_clones(self) -> None:
        used = [place.path for place in self.read().skills.values()]
        for clone in sources.clones_dir().resolve().glob("*"):
            if not any(path.is_relative_to(clone) for path in used):
                await asyncio.to_thread(shutil.rmtree, clone, ignore_errors=True)


def _name_at(place: Place) -> str:
    with suppress(Refused):
        return Skill.read(place.path).name
    return ""
