"""CLIs that report no events. They can still be launched, given a provider, made dangerous and resumed."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from plugloom.adapters.common.base import AgentLink, Command, Json, Launch, ModelRoute, PlainProgram
from plugloom.model.capabilities import Capability, Support
from plugloom.model.errors import Refused
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

_BY_FLAG = "The CLI's own flag does it, so it may skip your rules too, and only a restart ends it."
_HEAD = 256 * 1024  # each CLI names its folder before this much of a saved conversation


class SmallAdapter(PlainProgram):
    supports: ClassVar[Mapping[Capability, Support]] = {Capability.APPROVE: Support("launch", _BY_FLAG, lasting=True)}
    dangerous: Sequence[str] = ()
    """The arguments that stop it from asking."""
    modes: Sequence[str] = ()
    """The flags that `dangerous` replaces."""
    resumes_with_equals = False
    home = ("", "")
    """The variable that moves its data, and the usual folder under HOME."""
    conversations = ""
    """A glob under `home` for one file of each saved conversation, with `{id}` in place of one `*`."""

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        """The person's arguments, with all that sends the CLI's model calls along the route."""
        raise NotImplementedError

    def unasked(self, args: list[str]) -> list[str]:
        return [*self.dangerous, *self.grammar.without(args, *self.modes)]

    def prepare(self, launch: Launch) -> Command:
        launch.notes.started = time.time()
        command = self.on_provider(launch, launch.route) if launch.route else Command(launch.args)
        if Capability.APPROVE in launch.wanted:
            command.args = self.unasked(command.args)
        return command

    def link(self, board: Board, agent: Agent, launch: Launch) -> AgentLink:
        return _Link(self, board, agent, launch)

    def folder(self, launch: Launch) -> Path:
        return launch.cli_folder(*self.home)

    def conversation(self, launch: Launch) -> str:
        """The id of the conversation that was last saved in the agent's folder since the launch, if any was."""
        if not self.conversations:
            return ""
        _, id = max(self._saved(launch), default=(0, ""))
        return id

    def _saved(self, launch: Launch) -> Iterator[tuple[float, str]]:
        named = re.escape(self.conversations).replace(r"\*", "[^/]*").replace(r"\{id\}", r"([^/.]*\d[^/.]*)")
        spellings = {str(launch.cwd), json.dumps(str(launch.cwd))[1:-1]}
        here = re.compile(rf"({'|'.join(map(re.escape, spellings))})(?![\w/-])".encode())
        for file in self.folder(launch).glob(self.conversations.format(id="*")):
            with suppress(OSError):
                changed = file.stat().st_mtime
                if changed >= launch.notes.started and (match := re.search(f"{named}$", str(file))):
                    with file.open("rb") as content:
                        if here.search(content.read(_HEAD)):
                            yield changed, match[1]


class _Link(AgentLink):
    adapter: SmallAdapter

    def session(self) -> str:
        return self.adapter.conversation(self.launch)


def own_config(file: Path, parse: Callable[[str], Any]) -> Json:
    """The person's config file, to make this launch's copy from. Empty if there is none."""
    try:
        if not file.exists():
            return {}
        config = parse(file.read_text(encoding="utf-8-sig").strip() or "{}")
    except Exception as error:  # each parser has errors of its own
        # YAML's message quotes the file, which may hold a key, on lines of their own.
        said = " ".join(line.strip() for line in str(error).splitlines() if not line.startswith("    "))
        raise Refused(f"{file} cannot be read: {said}") from None
    if not isinstance(config, dict | None):
        raise Refused(f"{file} does not hold settings.")
    return config or {}
