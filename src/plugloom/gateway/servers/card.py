"""An arrow to an MCP server."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Self

from pydantic import BaseModel, Field

from plugloom.adapters.common.gateway_names import CALL, LIST, SERVER, is_through_gateway, is_wrapped, listed_name
from plugloom.model.capabilities import Capability
from plugloom.model.effects import Ask, Block
from plugloom.model.errors import Refused
from plugloom.model.events import Event, ToolCalled
from plugloom.model.text import one_line, suggest
from plugloom.model.views import Column, Table, Text, View
from plugloom.runtime.plugin import Partly, Waiting

from ..cli import Cli
from ..offer import Offer, totals
from ..protocol import Json, Progress, tokens_of
from . import standins
from .faults import wants_sign_in
from .pool import Pool
from .spec import Server
from .upstream import Upstream

NAMED_TOOLS = 40
NAMED_FAULTS = 5
LONGEST_INSTRUCTIONS = 2000


class ServerOffer(Offer):
    server: Server
    pool: Pool
    waits_for_cli = True
    programs = (f"mcp__{SERVER}",)  # to Claude Code's mod, each call to the gateway holds this word

    class Options(BaseModel):
        tools: list[str] = Field([], description="Offer only these tools. A * matches anything. Empty offers all.")

    def __init__(self) -> None:
        super().__init__()
        self._upstream: Upstream | None = None
        self._standins: set[str] = set()
        self._trouble = ""

    def start(self, cli: Cli) -> None:
        self._cli = cli
        self._upstream = self.pool.join(self.name, self.server, cli, self._changed)
        self._changed()

    def stop(self) -> None:
        if self._upstream:
            self.pool.leave(self._upstream, self._changed)

    async def ready(self) -> None:
        if self._upstream:
            await self._upstream.ready()

    async def request(self, method: str, params: Json, progress: Progress) -> Json:
        if method != "tools/call":  # the CLI makes these by itself, or for the person
            return await self._forward(method, params, progress)
        tool, began, failed = params["name"], time.perf_counter(), True
        try:
            if tool in self._standins:
                request = partial(self._forward, progress=progress)
                result = await standins.answer(tool, params["arguments"], self.catalogue, request)
            else:
                result = await self._forward(method, params, progress)
            failed = bool(result.get("isError"))
        except asyncio.CancelledError:
            failed = False
            raise
        finally:
            self.count(tool, failed=failed)
            ms = round((time.perf_counter() - began) * 1000, 3)
            self._context.record("call", f"{tool} failed" if failed else tool, ms)
        return result

    def answers(self, event: type[Event]) -> bool:
        return event is ToolCalled or super().answers(event)

    def tool_called(self, event: ToolCalled) -> Block | Ask | None:
        """Keep the person's rules on a server of this name, which the CLI does not apply to the gateway's names."""
        call, prefix = event.call, f"mcp__{self.name}__"
        if not (call.tool.startswith(prefix) and is_through_gateway(call)):
            return None
        ruling = self.link.rules.missed_through_gateway(self.name, call.tool.removeprefix(prefix), call.args)
        if ruling.says == "deny":
            return Block(f"This call is refused: {ruling.cause}.")
        if ruling.objects and not is_wrapped(call):
            return Ask(f"This call needs approval: {ruling.cause}.")
        return None

    def needs_pair(self, tool: str) -> bool:
        ruling = self.link.rules.missed_through_gateway(self.name, tool, {})
        return ruling.objects and not self.link.can(Capability.DIALOG)

    def problem(self) -> str | None:
        upstream = self._upstream
        if unreachable := super().problem():
            return unreachable
        if upstream and upstream.trouble:
            said = " ".join(upstream.stderr.split())[-500:]
            return " ".join(filter(None, [upstream.trouble, upstream.stray, said and f"Its stderr: {said}"]))
        if upstream is None or upstream.catalogue is None:
            return Waiting("The server is starting.")
        names = [tool["name"] for tool in self.catalogue.tools]
        for pattern in self.options.tools:
            if not any(fnmatchcase(name, pattern) for name in names):
                known = (tool["name"] for tool in upstream.catalogue.tools if self.server.offers(tool["name"]))
                unknown = f"It has no tool {pattern!r}. {suggest(pattern, known)}"
                return Partly(unknown) if names else unknown
        remarks = [*upstream.catalogue.faults[:NAMED_FAULTS], upstream.stray]
        if upstream.catalogue.tools and not any(self.server.offers(tool["name"]) for tool in upstream.catalogue.tools):
            remarks.append("The server's own lists of tools, `tools` and `without_tools`, leave out all that it has.")
        if any(not self.needs_pair(tool) for tool in self._through_pair()):
            remarks.append(
                f"{self.link.adapter.title} lists tools only when it starts, so until the agent is restarted they run "
                f"through {CALL}, which has no “Always allow”."
            )
        return Partly(" ".join(filter(None, remarks))) if any(remarks) else None

    def news(self) -> str:
        parts = []
        if names := [listed_name(self.name, tool) for tool in self._through_pair()]:
            if len(names) > NAMED_TOOLS:
                names[NAMED_TOOLS:] = ["and more"]
            parts.append(
                f"The MCP server {self.name} is switched on: {', '.join(names)}. "
                f"Get its tools and their input schemas from {SERVER}'s {LIST}, and run them with {CALL}."
            )
        if instructions := self.catalogue.instructions.strip()[:LONGEST_INSTRUCTIONS]:
            parts.append(f"Instructions from the MCP server {self.name}:\n{instructions}")
        return "\n".join(parts)

    def farewell(self) -> str:
        return f"The MCP server {self.name} has been switched off. Its tools can no longer be called."

    def pane(self) -> View:
        stderr = self._upstream.stderr if self._upstream else ""
        return Column(self.card([self]), Text(stderr[-1500:], dim=True) if stderr else None)

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View:
        shared = arrows[0].shared
        tools = {tool["name"]: tool for arrow in arrows for tool in arrow.catalogue.tools}
        total, unused = totals(shared), {"calls": 0, "errors": 0}
        rows = [(name, *shared.get("counts", {}).get(name, unused).values(), tokens_of(tools[name])) for name in tools]
        figures = (_counted(len(tools), "tool"), _counted(total["calls"], "call"), _counted(total["errors"], "error"))
        lines: list[View] = [" · ".join(figures)]
        if tools:
            tokens = tokens_of(*tools.values())
            lines.append(Text(f"Its definitions add about {tokens:,} tokens (an estimate).", dim=True))
            lines.append(Table(("tool", "calls", "errors", "~tokens"), rows))
        if "failure" in shared:
            lines.append(Text(f"Last failure: {shared['failure']}", color="red"))
        return Column(*lines)

    def _through_pair(self) -> list[str]:
        """The tools that a CLI which never lists again was not given at its start."""
        if not self.launched_with.get("pair"):
            return []
        names = (tool["name"] for tool in self.catalogue.tools)
        return [name for name in names if listed_name(self.name, name) not in self.listed_at_start]

    async def _forward(self, method: str, params: Json, progress: Progress) -> Json:
        assert self._upstream
        try:
            return await self._upstream.request(method, params, progress, self._cli)
        except Refused as refusal:
            raise Refused(f"The MCP server {self.name} has failed. {refusal}") from None

    def _changed(self) -> None:
        assert self._upstream
        if whole := self._upstream.catalogue:
            whole = replace(whole, tools=[tool for tool in whole.tools if self.server.offers(tool["name"])])
            lacking = standins.tools(whole, self.launched_with)
            self._standins = {tool["name"] for tool in lacking}
            patterns = self.options.tools or ["*"]
            tools = [tool for tool in (*whole.tools, *lacking) if any(fnmatchcase(tool["name"], p) for p in patterns)]
            self.catalogue = replace(whole, tools=tools)
            self.shared.update(tools=[tool["name"] for tool in whole.tools], tokens=tokens_of(*whole.tools))
        if self._upstream.trouble == wants_sign_in(self.name):
            self.shared["needs_sign_in"] = True
        elif whole and not self._upstream.trouble and self.shared.pop("needs_sign_in", False):
            self.shared.pop("failure", None)
        if (trouble := self._upstream.trouble) and trouble != self._trouble:
            self.shared["failure"] = one_line(" ".join([trouble, *self._upstream.stderr.splitlines()[-1:]]), 200)
            self.record("fault", trouble, traceback=self._upstream.stderr)
            self._context.warn(f"{self.name} is failing: {trouble}")
        self._trouble = trouble
        self.redraw()


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
