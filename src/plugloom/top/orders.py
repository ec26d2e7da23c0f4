"""What the person can have the host do, with the questions that come first."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec
from urllib.parse import quote

from textual.app import App

from plugloom.launch.client import HostError, start_host
from plugloom.model.text import clean

from .form import Form, as_typed
from .prompt import Prompt
from .question import Question
from .remote import Json, Origin, Remote

P = ParamSpec("P")


def _order(
    method: Callable[Concatenate["Orders", P], Coroutine[Any, Any, None]],
) -> Callable[Concatenate["Orders", P], None]:
    """Run it in the background, and show a refusal."""

    @wraps(method)
    def start(self: "Orders", /, *args: P.args, **named: P.kwargs) -> None:
        async def run() -> None:
            try:
                await method(self, *args, **named)
            except HostError as error:
                self.app.notify(clean(str(error)), severity="error", markup=False, timeout=8)

        self.app.run_worker(run())

    return start


class Orders:
    def __init__(self, app: App[None], remote: Remote) -> None:
        self.app, self._remote = app, remote

    @_order
    async def switch(self, origin: Origin, name: str) -> None:
        if name in origin.inherited:
            await self._remote.call("PUT", f"/v1/opt-outs/{quote(name, safe='')}?project={quote(origin.key)}")
        elif name in origin.arrows:
            await self._remote.call("DELETE", origin.path_to(name))
        elif self._card(name)["schema"].get("required"):
            self.edit(origin, name)
        else:
            await self._draw(origin, name, {})

    @_order
    async def edit(self, origin: Origin, name: str) -> None:
        arrow = origin.arrows.get(name)
        title = f"{origin.name} → {name}"
        if arrow is None:
            title += ": saving switches it on"
        options = arrow["options"] if arrow else {}
        await self.app.push_screen(Form(title, self._card(name)["schema"], options, partial(self._draw, origin, name)))

    @_order
    async def press(self, origin: Origin, button: str) -> None:
        card, view, _ = button.split("/", 2)
        owner = f"/v1/cards/{quote(card, safe='')}" if view == "card" else origin.path
        await self._remote.call("POST", f"{owner}/press", {"button": button})

    @_order
    async def restart(self, origin: Origin) -> None:
        text = "Its CLI starts again on the same conversation. Quitting here calls off a restart that is still waiting."
        question = Question(f"Restart {origin.name}?", text, {"y": "When it is idle", "!": "Now, in mid-turn"})
        if answer := await self.app.push_screen_wait(question):
            await self._remote.call("POST", f"{origin.path}/restart", {"now": answer == "!"}, timeout=None)
            self.app.notify(clean(f"{origin.name} was restarted."), markup=False)

    def say(self, origin: Origin) -> None:
        self.app.push_screen(Prompt(self._remote, origin))

    @_order
    async def interrupt(self, origin: Origin) -> None:
        text = "Its turn stops, as with Esc in its terminal."
        if await self.app.push_screen_wait(Question(f"Interrupt {origin.name}?", text, {"y": "Interrupt"})):
            await self._remote.call("POST", f"{origin.path}/interrupt")

    @_order
    async def clear(self, origin: Origin) -> None:
        await self._remote.call("DELETE", origin.path)

    @_order
    async def start_host(self) -> None:
        await asyncio.to_thread(start_host)

    async def _draw(self, origin: Origin, name: str, options: Json) -> bool:
        if name in origin.arrows and not options:
            return True  # drawing it again would start the plugin afresh, and a countdown with it
        if (card := self._card(name))["approves"]:
            new_agents = f"every new agent in {origin.key}" if origin.key else "every new agent"
            whom = origin.name if origin.agent else new_agents
            text = f"It can answer permission dialogs for {whom}, so commands run without asking you."
            given = origin.arrows.get(name, {}).get("options", {}) | options
            settings = {key: field.get("default") for key, field in card["schema"]["properties"].items()}
            settings |= {key: value for key, value in given.items() if value not in (None, "")}
            text += "\n" + "".join(f"\n{key}={as_typed(value)}" for key, value in settings.items() if as_typed(value))
            question = Question(f"{card['title']}?", text.strip(), {"y": "Switch on"}, danger=True)
            if not await self.app.push_screen_wait(question):
                return False
        await self._remote.call("PUT", origin.path_to(name), {"options": options, "cwd": os.getcwd()})
        return True

    def _card(self, name: str) -> Json:
        if name not in self._remote.board["cards"]:
            raise HostError(f"The card {name} is gone.")
        card: Json = self._remote.board["cards"][name]
        return card
