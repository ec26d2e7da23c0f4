"""What stands in the system prompt. A reload or a new host empties that while cooldowns last, so it is said again."""

from collections.abc import Iterable

from plugloom import Capability, Effect, Plugin, Tell


class SystemPrompt:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin, self._agent = plugin, plugin.agent
        if not plugin.options.system_prompt:
            plugin.state.pop("standing", None)
        self.missing = bool(self._tells())

    def again(self, current: Iterable[Effect]) -> list[Tell]:
        """The `missing` tells that are still among the rules' `current` effects."""
        self.missing, wanted = False, set(current)
        self._save(tells := [tell for tell in self._tells() if tell in wanted])
        return tells

    def add(self, effects: Iterable[Effect]) -> None:
        tells = [effect for effect in effects if isinstance(effect, Tell) and effect.where != "next"]
        if tells and self._agent.can(Capability.SYSTEM_PROMPT):
            self._save(dict.fromkeys([*self._tells(), *tells]))

    def _tells(self) -> list[Tell]:
        context, tells = self._plugin.state.get("standing", ("", []))
        return [Tell(*tell) for tell in tells] if context == self._agent.context else []

    def _save(self, tells: Iterable[Tell]) -> None:
        self._plugin.state["standing"] = [self._agent.context, [[tell.text, tell.reason, tell.where] for tell in tells]]
