"""Keeps one arrow's rulebook in step with its files, and with the folder that its agent works in."""

import re
from collections.abc import Callable
from pathlib import Path

from plugloom import Plugin

from . import files, options
from .activity import Activity
from .ledger import Ledger
from .places import Places, Visit, visits
from .problems import listed, printable
from .rulebook import Rulebook
from .sources import Loader, Source

_HOOKIFY = re.compile(r"(?:^|[/\s])hookify(?:[@/]|$)")
_HOW_TO_ACCEPT = "To accept the change, run `plugloom reminders accept`."


class Follower:
    _cwd: Path
    _places: Places

    def __init__(self, plugin: Plugin, on_change: Callable[[], None]) -> None:
        self._plugin, self._agent, self._on_change = plugin, plugin.agent, on_change
        self._options: options.Options = plugin.options
        self.book = Rulebook(self._changed)
        self.activity = Activity(plugin)
        was_away = "visits" in plugin.state
        if was_away and not self._agent.at_rest:
            self.activity.missed_calls()
        self._move_in()

    @property
    def leaves_files_to_hookify(self) -> bool:
        return self._options.hookify == "auto" and not self._places.hookify

    def reload(self) -> None:
        loader = Loader(Ledger(self._plugin.data_dir), self.activity.suspicion())
        places, inline = self._places, self._options.rules
        self.book.reload(lambda: [*loader.load(places), Source(options.inline(inline))])
        self._plugin.spawn(self.book.loaded(None))

    def follow_cd(self) -> None:
        if self._agent.cwd == self._cwd:
            return
        self._cwd = self._agent.cwd
        is_inside = self._options.inherit and self._cwd.is_relative_to(self._agent.root)
        if is_inside and not self._places.cover(files.of_project(self._cwd, hookify=self._places.hookify)):
            self._move_in()

    def problems(self) -> list[str]:
        errors = [source.problem for source in self.book.sources if source.problem]
        return [*errors, *(f"{notice} {_HOW_TO_ACCEPT}" for notice in self.held().values())]

    def held(self) -> dict[Path, str]:
        """For each file whose change waits for the person, a sentence on the rules that stay in force till then."""
        notices = {}
        for source in self.book.sources:
            if source.held_for and source.good:
                names = listed(list(dict.fromkeys(rule.name for rule in source.good.rules)))
                notice = f"An agent could have changed {source.held_for}, so these rules go on blocking: {names}."
                notices[source.held_for] = printable(notice)
        return notices

    def _move_in(self) -> None:
        """Take on the rules of the agent's present folder, besides those that it has."""
        self._cwd = self._agent.cwd
        self._places = self._find_places()
        for path in self._places.watched():
            if path not in self.activity.watched:
                self.activity.watched.append(path)
                self._plugin.watch(path, self.reload)
        self.reload()

    def _find_places(self) -> Places:
        state = self._plugin.state
        state["visits"] = visits(self._agent, state.get("visits", []))
        visited = [Visit([*map(Path, folders)], [*map(Path, in_main)]) for folders, in_main in state["visits"]]
        packs = [files.PACKS[name] for name in self._options.packs]
        return Places(visited if self._options.inherit else [], self._reads_hookify(), packs, self._options.file)

    def _reads_hookify(self) -> bool:
        if self._options.hookify != "auto":
            return self._options.hookify == "on"
        state = self._plugin.state
        if not state.get("reads_hookify"):  # once it does, a hook that an agent adds must not end that
            texts = (text for hook in self._agent.own_hooks() for text in (hook.source, hook.command))
            state["reads_hookify"] = not any(map(_HOOKIFY.search, texts))
        return bool(state["reads_hookify"])

    def _changed(self) -> None:
        notices = list(self.held().values())
        for notice in notices:
            if notice not in self._plugin.state.get("held", []):
                self._plugin.record("held", notice)
                self._agent.toast(f"A blocking rule was changed, and stays in force. {_HOW_TO_ACCEPT}")
        self._plugin.state["held"] = notices
        self._on_change()
