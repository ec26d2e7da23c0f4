"""The arrows that a new agent starts with: the person's defaults, and those of a project that they trust."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from plugloom.model.actor import Actor
from plugloom.model.errors import NotFound, Refused
from plugloom.runtime import options
from plugloom.runtime.board import Board
from plugloom.store.board import BoardStore, Default, OptOut

from . import trust, untrusted
from .callers import OnlyThePerson
from .changes import change
from .places import Place, place_of

Json = dict[str, Any]


class Planned(NamedTuple):
    """An arrow that a new agent is to get."""

    options: Json
    by: Actor
    consent: bool = False
    """Whether the person knew that its card approves."""


Plan = tuple[dict[str, Planned], list[str]]
"""The arrows by card, and a line on each thing that was left out."""


class Defaults:
    """A `folder` is any folder of a project, or empty for everywhere."""

    def __init__(self, board: Board, store: BoardStore) -> None:
        self._board, self._store = board, store
        self.trust = trust.Trust(store)

    def settle_consent(self) -> None:
        """A default from before consent was stored counts for its card as that is now."""
        for default in self._store.defaults():
            if default.consent is None:
                card = self._board.cards.get(default.card)
                with suppress(Refused):  # on a full disk it goes without
                    self._store.save_default(default._replace(consent=bool(card and card.approves)))

    def put(self, folder: str, name: str, given: Mapping[str, Any], cwd: str, by: Actor) -> Default:
        """A project's default keeps only its own options, so that it follows the general one in the others."""
        project, card = self._project(folder), self._board.usable(name)
        own = self._options(project, name)
        together = options.settle(card, given, cwd=cwd, earlier=self._options("", name) | own)
        chosen = {*own, *given, *(typed.replace("-", "_") for typed in given)}
        default = Default(project, name, {key: together[key] for key in together if key in chosen}, card.approves)
        self._store.save_default(default)
        self._store.drop_opt_out(OptOut(project, name))
        self._record(project, name, "default on", by, default.options)
        return default

    def own_options(self, folder: str, card: str) -> Json:
        return self._options(self._project(folder), card)

    def drop(self, folder: str, card: str, by: Actor) -> None:
        project = self._project(folder)
        if not any(old[:2] == (project, card) for old in self._store.defaults()):
            self._board.card(card)
            raise NotFound(f"{card} is no default {_where(project)}.")
        self._store.drop_default(project, card)
        self._record(project, card, "default off", by)

    def opt_out(self, folder: str, card: str, by: Actor) -> None:
        """New agents in this project get no arrow to the card, whatever the general default or its own file says."""
        opt_out = OptOut(self._project(folder), card)
        if not any(old.card == card for old in self._store.defaults()):
            self._board.card(card)
        self._store.save_opt_out(opt_out)
        self._store.drop_default(*opt_out)
        self._record(opt_out.project, card, "default off", by)

    def opt_in(self, folder: str, card: str, by: Actor) -> None:
        opt_out = OptOut(self._project(folder), card)
        if opt_out not in self._store.opt_outs():
            raise NotFound(f"{opt_out.project} has not opted out of {card}.")
        self._store.drop_opt_out(opt_out)
        self._record(opt_out.project, card, "default restored", by)

    def for_launch(self, place: Place, named: Sequence[str], by: Actor) -> Plan:
        """As `for_agent`, with the cards that the launch names."""
        arrows, notices = self._wanted(place)
        for card in map(self._board.usable, named):
            default = arrows.get(card.name)
            if default and default.by == "default":
                arrows[card.name] = default._replace(consent=card.approves)
            elif by == "agent" and not untrusted.is_harmless(card):
                raise OnlyThePerson(f"switch {card.name} on")
            else:
                arrows[card.name] = Planned({}, by, card.approves)
        return self._as_consented(arrows, notices, by_agent=by == "agent")

    def for_agent(self, place: Place) -> Plan:
        return self._as_consented(*self._wanted(place), by_agent=False)

    def brought_by(self, file: trust.ProjectFile) -> Plan:
        """What a project's file adds once it is trusted. Where the person has had their say on a card, that stands."""
        arrows, notices = {}, []
        decided = {*self._of_person(file.place), *self.opted_out(file.place)}
        for name in [name for name in file.arrows if name not in decided]:
            try:
                allowed, reserved = untrusted.projects_options(self._board.usable(name), file.arrows[name])
            except Refused as refusal:
                notices.append(f"{file.path}: {refusal}")
                continue
            arrows[name] = Planned(allowed, "project")
            notices += [f"{file.path}: Only you can set {option} of {name}, so it is left out." for option in reserved]
        return arrows, notices

    def projects(self) -> set[str]:
        """The folders that have defaults or opt-outs of their own."""
        return {default.project for default in self._store.defaults()} | {one.project for one in self._store.opt_outs()}

    def place(self, folder: str) -> Place:
        return place_of(Path(folder).resolve(), self.projects())

    def opted_out(self, place: Place) -> list[str]:
        return [card for project, card in self._store.opt_outs() if project == str(place.project)]

    def _wanted(self, place: Place) -> Plan:
        own = self._of_person(place)
        try:
            file = trust.read(place)
        except Refused as refusal:
            return own, [str(refusal)]
        if file is None:
            return own, []
        brought, notices = self.brought_by(file)
        if self.trust.covers(file):
            return own | brought, notices
        if brought:
            return own, [f"{trust.PROJECT_FILE} asks for {', '.join(brought)}. To allow that, run `plugloom trust`."]
        return own, notices

    def _of_person(self, place: Place) -> dict[str, Planned]:
        arrows, project, opted_out = {}, str(place.project), self.opted_out(place)
        for default in self._store.defaults():  # the general ones come first
            if default.project in ("", project) and default.card not in opted_out:
                together = self._options("", default.card) | default.options
                arrows[default.card] = Planned(together, "default", bool(default.consent))
        return arrows

    def _as_consented(self, arrows: dict[str, Planned], notices: list[str], *, by_agent: bool) -> Plan:
        """A card that approves does so only with consent. One that does nothing else is then left out."""
        for card in [card for card in self._board.cards.values() if card.approves and card.name in arrows]:
            if by_agent:  # or it could have another hour of approvals whenever it liked
                cause = "an agent started this one"
            elif not arrows[card.name].consent:
                cause = f"it did not when you made it a default. To allow it, run `plugloom on {card.name}`"
            else:
                continue
            notices.append(f"{card.name} approves nothing here, as {cause}.")
            arrows[card.name] = arrows[card.name]._replace(consent=False)
            if card.plugin and card.plugin.approves_all:
                del arrows[card.name]
        return arrows, notices

    def _options(self, project: str, card: str) -> Json:
        return next((default.options for default in self._store.defaults() if default[:2] == (project, card)), {})

    def _project(self, folder: str) -> str:
        return str(self.place(folder).project) if folder else ""

    def _record(self, project: str, card: str, kind: str, by: Actor, chosen: Json | None = None) -> None:
        what = " ".join([_where(project), *(f"{name}={value}" for name, value in (chosen or {}).items())])
        self._board.services.record(change(card, kind, what, by))
        self._board.announce()


def _where(project: str) -> str:
    return f"in {project}" if project else "for all new agents"
