"""The CLI that a server works for: what it would give a server of its own, and the way to ask it something."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from plugloom.adapters.common.gateway import LOGINS
from plugloom.adapters.common.relay import INTRODUCE
from plugloom.launch.environment import WITHHELD
from plugloom.model.errors import Refused

from .protocol import INTERNAL_ERROR, Json, RpcError
from .session import Session

INTRODUCTION_SECONDS = 10


class Introduction(NamedTuple):
    env: dict[str, str]
    """The environment in which the CLI starts a server, less the logins."""
    variables: dict[str, str]
    """What a `${VARIABLE}` in a server's entry can name."""
    capabilities: Json
    """As the CLI declared them to the relay."""


class Cli:
    def __init__(self, cwd: Callable[[], Path], env: Callable[[], Mapping[str, str]]) -> None:
        self.cwd, self._env = cwd, env
        self.sessions: list[Session] = []
        """One for each relay that the CLI runs. The test of a server has none."""
        self.roots_listeners: set[Callable[[], None]] = set()

    async def introduce(self) -> Introduction:
        """The CLI started the relay as it starts any server, so the relay knows what a server is given."""
        known = {name: value for name, value in self._env().items() if value != WITHHELD}
        if not self.sessions:
            return Introduction({name: known[name] for name in known.keys() - LOGINS}, known, {})
        try:
            told = await asyncio.wait_for(self.sessions[0].ask(INTRODUCE, {}), INTRODUCTION_SECONDS)
        except (TimeoutError, RpcError):
            raise Refused("The agent does not say what to start it with. Restart the agent.") from None
        env = told["env"]
        if "LC_CTYPE" not in known:  # the relay's Python may have set it for itself
            env.pop("LC_CTYPE", None)
        return Introduction(env, known | env, told["capabilities"])

    async def ask(self, method: str, params: Json) -> Json:
        """Pass a server's request on, to the relay that is waiting for a tool if there is one."""
        if not self.sessions:
            raise RpcError(INTERNAL_ERROR, "The CLI has closed its connection.")
        session = next((session for session in self.sessions if session.busy), self.sessions[0])
        return await session.ask(method, params)

    def roots_changed(self) -> None:
        for listener in self.roots_listeners:
            listener()
