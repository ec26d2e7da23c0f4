"""The arrows that a new agent starts with: the person's, and those that its project folder may bring."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from plugloom.model.actor import Actor
from plugloom.model.errors import NotFound, Refused
from plugloom.model.jsonc import strict_json
from plugloom.runtime import options
from plugloom.runtime.board import Board
from plugloom.store.board import BoardStore, Default

from . import untrusted
from .callers import OnlyThePerson
from .places import Place, place_of

Json = dict[str, Any]

PROJECT_FILE = ".plugloom/arrows.json"
MAX_BYTES = 1 << 16


class Planned(NamedTuple):
    """An arrow that a new agent is to get."""

    options: Json
    by: Actor


class Defaults:
    def __init__(self, board: Board, store: BoardStore) -> None:
        self._board, self._store = board, store

    def put(self, folder: str, card: str, given: Mapping[str, Any], cwd: str) -> Default:
        """`folder` is any folder of a project, or empty for everywhere."""
        project = _project(folder)
        earlier = next((old.options for old in self._store.defaults() if old[:2] == (project, card)), None)
        default = Default(project, card, options.settle(self._board.usable(card), given, cwd=cwd, earlier=earlier))
        self._store.save_default(default)
        self._board.announce()
        return default

    def drop(self, folder: str, card: str) -> None:
        project = _project(folder)
        if not any(old[:2] == (project, card) for old in self._store.defaults()):
            self._board.card(card)
            raise NotFound(f"{card} is no default {f'in {project}' if project else 'for all new agents'}.")
        self._store.drop_default(project, card)
        self._board.announce()

    def for_launch(
        self, place: Place, named: Sequence[str], by: Actor, *, resumed: bool
    ) -> tuple[dict[str, Planned], list[str]]:
        """As `for_agent`, with the cards that the launch names. A resumed agent has its own arrows for defaults."""
        arrows, notices = ({}, []) if resumed else self.for_agent(place)
        for card in map(self._board.usable, named):
            if card.name in arrows and arrows[card.name].by == "default":
                continue
            if by == "agent" and not untrusted.is_harmless(card):
                raise OnlyThePerson(f"switch {card.name} on")
            arrows[card.name] = Planned({}, by)
        if by == "agent":  # or it could have another hour of approvals whenever it liked
            for card in [card for card in self._board.cards.values() if card.approves and card.name in arrows]:
                del arrows[card.name]
                notices.append(f"{card.name} is not on, as an agent started this one.")
        return arrows, notices

    def for_agent(self, place: Place) -> tuple[dict[str, Planned], list[str]]:
        """Options by card, and a line on each arrow of the project folder that was left out."""
        arrows = {
            own.card: Planned(own.options, "default")
            for own in self._store.defaults()
            if own.project in ("", str(place.project))
        }
        file, notices = place.root / PROJECT_FILE, []
        try:
            for card, given in _read(file).items():
                try:
                    arrows.setdefault(card, Planned(self._harmless(card, given), "project"))
                except Refused as refusal:
                    notices.append(f"{file}: {refusal}")
        except Refused as refusal:
            notices.append(f"{file}: {refusal}")
        return arrows, notices

    def _harmless(self, name: str, given: object) -> Json:
        """A cloned repository is a stranger: it brings no code, commands, providers or approvals."""
        card = self._board.usable(name)
        if card.kind != "plugin" or card.approves or (card.plugin and card.plugin.sends_conversation):
            raise Refused(f"A project folder cannot switch {name} on. You can: `plugloom on {name} --project`.")
        if not isinstance(given, dict):
            raise Refused(f"{name} takes an object of options, such as {{}}.")
        settled = options.settle(card, given)
        if free := [option for option in settled if not options.is_plain(card, option)]:
            raise Refused(f"{name}: a project folder can set only switches, numbers and choices, and not {free[0]}.")
        return settled


def _project(folder: str) -> str:
    return str(place_of(Path(folder).resolve()).project) if folder else ""


def _read(file: Path) -> Json:
    try:
        content = _parse(file) if file.is_file() else {}
    except UnicodeDecodeError:
        raise Refused("It is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise Refused(f"It cannot be read: {error}.") from None
    arrows = content.get("arrows", {} if not content else None) if isinstance(content, dict) else None
    if isinstance(arrows, list) and all(isinstance(name, str) for name in arrows):
        return {name: {} for name in arrows}
    if not isinstance(arrows, dict):
        raise Refused('It must look like {"arrows": {"caveman": {"level": "lite"}}}.')
    return arrows


def _parse(file: Path) -> object:
    if file.stat().st_size > MAX_BYTES:
        raise Refused(f"It is over {MAX_BYTES >> 10} KB.")
    data = file.read_bytes()
    text = strict_json(data.decode(json.detect_encoding(data)))
    return json.loads(text) if text.strip() else {}
