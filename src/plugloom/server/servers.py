"""The person's MCP servers: adding, editing, importing, testing and signing in."""

import asyncio
import shlex
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from plugloom.gateway.offer import totals
from plugloom.gateway.protocol import Json, tokens_of
from plugloom.gateway.servers import importing, secrets
from plugloom.gateway.servers.spec import Server
from plugloom.host.host import Host
from plugloom.host.places import place_of
from plugloom.launch.login import terminal_environment
from plugloom.model.actor import Actor
from plugloom.model.errors import NotFound, Refused
from plugloom.model.text import suggest
from plugloom.providers import keys

from .cancelling import while_connected
from .deps import ActorDep, HostDep
from .shapes import RemovedReply, Reply

router = APIRouter(tags=["gateway"])


class ServerFields(BaseModel, extra="forbid"):
    """In an edit, a field that is left out stays as it is, and so does a secret that still says `[masked]`."""

    url: str = ""
    command: list[str] | str = []
    headers: dict[str, str] = {}
    env: dict[str, str] = {}
    cwd: str = ""
    sse: bool = False
    shared: bool = False
    timeout: float | None = None
    tools: list[str] = []
    """If there are any, the only tools that an arrow offers."""
    without_tools: list[str] = []

    def given(self) -> Json:
        """The fields that were sent, as `Server` takes them."""
        fields = self.model_dump(include=set(ServerFields.model_fields), exclude_unset=True)
        for name in fields.keys() & {"url", "cwd"}:
            fields[name] = fields[name].strip()
        if isinstance(self.command, str):
            try:
                fields["command"] = shlex.split(self.command)
            except ValueError:
                message = "The command has a quotation mark that is never closed, or ends in a backslash."
                raise Refused(message, field="command") from None
        if fields.get("tools") == []:
            fields["tools"] = None
        if "timeout" in fields and self.timeout is None:
            fields["timeout"] = Server.model_fields["timeout"].default
        return fields


class NewServer(ServerFields):
    name: str
    replace: bool = False


class Caller(BaseModel):
    """The folder and the environment of whoever asks. The defaults are the home folder and a new terminal's there."""

    cwd: str | None = None
    env: dict[str, str] | None = None

    @property
    def folder(self) -> Path:
        folder = Path((self.cwd or "").strip() or "~").expanduser()
        if not folder.is_absolute():
            raise Refused("Give the folder's whole path, from / or ~.", field="cwd")
        if not folder.is_dir():
            raise Refused(f"There is no folder {folder}.", field="cwd")
        return folder

    async def environment(self) -> dict[str, str]:
        return self.env or await asyncio.to_thread(terminal_environment, self.folder)


class Import(Caller):
    text: str | None = None
    names: list[str] = []


class SignIn(BaseModel):
    client_id: str = ""


class Callback(BaseModel):
    url: str


class OptIn(BaseModel):
    on: bool


class ServerReply(Reply):
    name: str
    target: str
    local: bool
    shared: bool
    timeout: float
    secrets: list[str]
    oauth: bool
    needs_sign_in: bool
    tools: list[str] | None
    tokens: int | None
    calls: int
    errors: int


class ServerFormReply(Reply):
    """A server as an edit takes it back. Each secret shows as `[masked]`."""

    url: str
    command: str
    headers: dict[str, str]
    env: dict[str, str]
    cwd: str
    sse: bool
    shared: bool
    timeout: float
    tools: list[str]
    without_tools: list[str]


class ServersReply(Reply):
    servers: list[ServerReply]
    keyring: bool
    opted_in: bool


class FoundServerReply(Reply):
    name: str
    source: str
    target: str
    problem: str | None
    added: bool
    off: bool
    """It is switched off where it comes from."""
    dropped: list[str]
    """The settings of its source that the card does not have."""


class ImportReply(Reply):
    folder: Path
    found: list[FoundServerReply]
    notes: list[str]


class ToolReply(Reply):
    name: str
    description: str | None


class ServerTestReply(Reply):
    folder: Path
    notes: list[str]
    tools: list[ToolReply]
    prompts: int
    resources: int
    tokens: int


class SignInReply(Reply):
    url: str
    lasting: bool


@router.get("/v1/mcp")
async def servers(host: HostDep) -> ServersReply:
    """The saved MCP servers."""
    has_keyring, saved = await asyncio.to_thread(keys.available), host.gateway.servers.read()
    listed = [_server(host, name, server) for name, server in saved.servers.items()]
    return ServersReply(servers=listed, keyring=has_keyring, opted_in=saved.opted_in)


@router.post("/v1/mcp")
async def add_server(host: HostDep, by: ActorDep, new: NewServer) -> ServerReply:
    """Make a card of a server. Its secrets go to the keyring, and nothing is started."""
    name = new.name.strip()
    server = await host.gateway.servers.add(name, Server.checked(**new.given()), replace=new.replace)
    host.record_change(name, "server added", server.target, by)
    return _server(host, name, server)


@router.put("/v1/mcp/opt-in")
async def opt_in(host: HostDep, by: ActorDep, choice: OptIn) -> None:
    """Launch every agent as if it had an arrow to a server, so that a CLI that never lists again takes one live."""
    async with host.gateway.servers.editing() as saved:
        saved.opted_in = choice.on
    host.record_change("", "opt-in changed", "on" if choice.on else "off", by)


@router.post("/v1/mcp/import")
async def import_servers(host: HostDep, by: ActorDep, asked: Import) -> ImportReply:
    """List the servers in pasted `text`, or else in the CLIs' settings, and add those among `names`."""
    if asked.text is None:
        project = (await asyncio.to_thread(place_of, asked.folder)).root
        found, notes = await asyncio.to_thread(importing.in_files, project, await asked.environment())
    else:
        project, found, notes = Path.home(), importing.in_text(asked.text), []
    if unknown := set(asked.names) - {one.name for one in found}:
        raise NotFound(f"No server named {min(unknown)!r} was found. {suggest(min(unknown), (f.name for f in found))}")
    listed = [await _import(host, by, one, wanted=one.name in asked.names) for one in found]
    return ImportReply(folder=project, found=listed, notes=notes)


@router.get("/v1/mcp/{name}")
async def server_form(host: HostDep, name: str) -> ServerFormReply:
    """A server's fields, to fill a form with."""
    server = host.gateway.servers.get(name)
    fields = server.model_dump(include=set(ServerFormReply.model_fields) - {"command", "tools"})
    if server.tools == []:
        fields["without_tools"] = ["*"]
    return ServerFormReply(command=shlex.join(server.command), tools=server.tools or [], **fields)


@router.put("/v1/mcp/{name}")
async def edit_server(host: HostDep, by: ActorDep, name: str, edited: ServerFields) -> ServerReply:
    """Change a server. It keeps its arrows, its secrets and its sign-in."""
    server = await host.gateway.servers.edit(name, edited.given())
    host.record_change(name, "server changed", server.target, by)
    return _server(host, name, server)


@router.delete("/v1/mcp/{name}")
async def remove_server(host: HostDep, by: ActorDep, name: str) -> RemovedReply:
    """Forget a server, with its arrows and its secrets."""
    server = host.gateway.servers.get(name)
    await forget_arrows(host, name, "mcp", by)
    warning = await host.gateway.servers.remove(name)
    host.record_change(name, "server removed", server.target, by)
    return RemovedReply(warning=warning or None)


@router.post("/v1/mcp/{name}/test")
async def test_server(host: HostDep, request: Request, name: str, caller: Caller | None = None) -> ServerTestReply:
    """Start a server once, and say what it has. If the caller hangs up, the server is ended."""
    caller = caller or Caller()
    has = await while_connected(host.gateway.servers.test(name, caller.folder, await caller.environment()), request)
    return ServerTestReply(
        folder=caller.folder,
        notes=list(has.faults),
        tools=[ToolReply(name=tool["name"], description=tool.get("description", "")) for tool in has.tools],
        prompts=len(has.prompts),
        resources=len(has.resources) + len(has.templates),
        tokens=tokens_of(*has.tools),
    )


@router.post("/v1/mcp/{name}/login")
async def sign_in(host: HostDep, name: str, asked: SignIn | None = None) -> SignInReply:
    """Begin an OAuth sign-in, to be carried on in a browser at `url`."""
    back = f"{host.url}/oauth/{{issuer_hash}}/callback"
    url = await host.gateway.servers.sign_in(name, back, asked.client_id if asked else "")
    return SignInReply(url=url, lasting=await asyncio.to_thread(keys.available))


@router.get("/v1/mcp/{name}/login")
async def signed_in(host: HostDep, name: str) -> None:
    """Wait until the sign-in has ended."""
    await host.gateway.servers.signed_in(name)


@router.put("/v1/mcp/{name}/login")
async def finish_sign_in(host: HostDep, name: str, callback: Callback) -> None:
    """End a sign-in with the address that the browser was sent to, if the browser cannot reach the host."""
    await host.gateway.servers.finish_sign_in(callback.url)


@router.get("/oauth/{issuer}/callback", include_in_schema=False)
async def come_back(host: HostDep, request: Request) -> PlainTextResponse:
    """It needs no token: the `state` in it is known only to whoever began the sign-in."""
    try:
        name = await host.gateway.servers.finish_sign_in(str(request.url))
    except Refused as refusal:
        return PlainTextResponse(str(refusal), 400)
    return PlainTextResponse(f"You are signed in to {name}. You can close this tab.")


async def _import(host: Host, by: Actor, found: importing.Found, *, wanted: bool) -> FoundServerReply:
    name, server, problem = found.name, found.server, found.problem
    if not problem and name in host.board.cards:
        problem = "A card has this name already."
    if server and wanted and not problem:
        try:
            await host.gateway.servers.add(name, server)
            host.record_change(name, "server added", server.target, by)
        except Refused as refusal:
            problem = str(refusal)
    return FoundServerReply(
        name=name,
        source=found.source,
        target=server.target if server else "",
        problem=problem,
        added=wanted and not problem,
        off=found.off,
        dropped=list(found.dropped),
    )


def _server(host: Host, name: str, server: Server) -> ServerReply:
    shared = host.gateway.servers.figures(name)
    return ServerReply(
        name=name,
        target=server.target,
        local=not server.url,
        shared=server.shared,
        timeout=server.timeout,
        secrets=secrets.places(server),
        oauth=bool(server.oauth),
        needs_sign_in=shared.get("needs_sign_in", False),
        tools=shared.get("tools"),
        tokens=shared.get("tokens"),
        **totals(shared),
    )


async def forget_arrows(host: Host, name: str, kind: str, by: Actor) -> None:
    """A later card of the same name must not inherit this one's arrows or figures."""
    if (card := host.board.cards.get(name)) and card.kind == kind:
        for arrow in host.board.arrows_to(card):
            await host.board.remove(arrow, "its card was removed", by=by)
        for default in host.store.defaults():
            if default.card == name:
                host.store.drop_default(default.project, name)
        host.board.services.save_shared(name, b"{}")
