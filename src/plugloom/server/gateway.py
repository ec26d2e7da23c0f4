"""The gateway's routes: each agent's MCP stream, and the person's servers and skills."""

import asyncio
import os
import shlex
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Scope, Send

from plugloom.adapters.common.relay import Lines
from plugloom.gateway.offer import totals
from plugloom.gateway.protocol import tokens_of
from plugloom.gateway.servers import importing, secrets
from plugloom.gateway.servers.spec import Server
from plugloom.gateway.shelf import first_fault
from plugloom.host.host import Host
from plugloom.host.places import place_of
from plugloom.model.errors import NotFound, Refused
from plugloom.model.text import suggest
from plugloom.providers import keys

from .access import Headers, bearer
from .deps import HostDep
from .events import MAX_BYTES, reply
from .shapes import RemovedReply, Reply

router = APIRouter(tags=["gateway"])


async def agent_stream(host: Host, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
    """`POST /agent/mcp`: lines of JSON-RPC in both directions, for as long as the CLI runs."""
    running = host.launches.by_token.get(bearer(headers))
    if running is None or scope["type"] != "http":
        await reply(scope, send, 401, "No running agent has this token.")
        return
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/jsonl")]})
    endpoint = host.gateway.endpoint(running.agent)
    session, lines = endpoint.open(), Lines()

    async def write() -> None:
        while True:
            await send({"type": "http.response.body", "body": await session.outbox.get(), "more_body": True})

    writing = asyncio.create_task(write())
    try:
        while (message := await receive()).get("more_body") and lines.waiting <= MAX_BYTES:
            for line in lines.feed(message["body"]):
                session.receive(line)
    finally:
        writing.cancel()
        endpoint.close(session)
    await send({"type": "http.response.body"})


class NewServer(BaseModel, extra="forbid"):
    name: str
    url: str = ""
    command: list[str] | str = []
    headers: dict[str, str] = {}
    env: dict[str, str] = {}
    sse: bool = False
    shared: bool = False
    timeout: float | None = None
    replace: bool = False


class Caller(BaseModel):
    """The folder and the environment of whoever asks. The defaults are the home folder and the host's."""

    cwd: Path | None = None
    env: dict[str, str] | None = None

    @property
    def place(self) -> tuple[Path, dict[str, str]]:
        return self.cwd or Path.home(), self.env or dict(os.environ)


class Import(Caller):
    text: str | None = None
    names: list[str] = []


class SignIn(BaseModel):
    client_id: str = ""


class Callback(BaseModel):
    url: str


class OptIn(BaseModel):
    on: bool


class NewSkills(BaseModel):
    source: str
    name: str = ""
    replace: bool = False


class ServerReply(Reply):
    name: str
    target: str
    local: bool
    shared: bool
    timeout: float
    secrets: list[str]
    oauth: bool
    tools: list[str] | None
    tokens: int | None
    calls: int
    errors: int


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


class ImportReply(Reply):
    found: list[FoundServerReply]
    notes: list[str]


class ToolReply(Reply):
    name: str
    description: str | None


class ServerTestReply(Reply):
    tools: list[ToolReply]
    prompts: int
    resources: int
    tokens: int


class SignInReply(Reply):
    url: str
    lasting: bool


class SkillReply(Reply):
    name: str
    description: str
    error: str
    path: Path
    origin: str


class AddedSkillsReply(Reply):
    added: list[str]
    problems: list[str]


@router.get("/v1/mcp")
async def servers(host: HostDep) -> ServersReply:
    """The saved MCP servers."""
    has_keyring, saved = await asyncio.to_thread(keys.available), host.gateway.servers.read()
    listed = [_server(host, name, server) for name, server in saved.servers.items()]
    return ServersReply(servers=listed, keyring=has_keyring, opted_in=saved.opted_in)


@router.post("/v1/mcp")
async def add_server(host: HostDep, new: NewServer) -> ServerReply:
    """Make a card of a server. Its secrets go to the keyring, and nothing is started."""
    fields = new.model_dump(exclude={"name", "replace"}, exclude_none=True)
    try:
        server = Server(**fields | {"command": shlex.split(new.command)} if isinstance(new.command, str) else fields)
    except ValueError as error:
        raise Refused(f"{new.name}: {first_fault(error) if isinstance(error, ValidationError) else error}.") from None
    return _server(host, new.name, await host.gateway.servers.add(new.name, server, replace=new.replace))


@router.put("/v1/mcp/opt-in")
async def opt_in(host: HostDep, choice: OptIn) -> None:
    """Launch every agent as if it had an arrow to a server, so that a CLI that never lists again takes one live."""
    async with host.gateway.servers.editing() as saved:
        saved.opted_in = choice.on


@router.post("/v1/mcp/import")
async def import_servers(host: HostDep, asked: Import) -> ImportReply:
    """List the servers in pasted `text`, or else in the CLIs' settings, and add those among `names`."""
    cwd, env = asked.place
    if asked.text is None:
        found, notes = await asyncio.to_thread(importing.in_files, place_of(cwd).root, env)
    else:
        found, notes = importing.in_text(asked.text), []
    if unknown := set(asked.names) - {one.name for one in found}:
        raise NotFound(f"No server named {min(unknown)!r} was found. {suggest(min(unknown), (f.name for f in found))}")
    listed = []
    for name, source, server, problem in found:
        problem = problem or ("A card has this name already." if name in host.board.cards else None)
        if server and name in asked.names and not problem:
            try:
                await host.gateway.servers.add(name, server)
            except Refused as refusal:
                problem = str(refusal)
        target, added = server.target if server else "", name in asked.names and not problem
        listed.append(FoundServerReply(name=name, source=source, target=target, problem=problem, added=added))
    return ImportReply(found=listed, notes=notes)


@router.delete("/v1/mcp/{name}")
async def remove_server(host: HostDep, name: str) -> RemovedReply:
    """Forget a server, with its arrows and its secrets."""
    host.gateway.servers.get(name)
    await _detach(host, name, "mcp")
    return RemovedReply(warning=await host.gateway.servers.remove(name) or None)


@router.post("/v1/mcp/{name}/test")
async def test_server(host: HostDep, name: str, caller: Caller | None = None) -> ServerTestReply:
    """Start a server once, and say what it has."""
    has = await host.gateway.servers.test(name, *(caller or Caller()).place)
    tools = [ToolReply(name=tool["name"], description=tool.get("description", "")) for tool in has.tools]
    resources = len(has.resources) + len(has.templates)
    return ServerTestReply(tools=tools, prompts=len(has.prompts), resources=resources, tokens=tokens_of(*has.tools))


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


@router.get("/v1/skills")
async def skills(host: HostDep) -> list[SkillReply]:
    """The saved skills."""
    listed = []
    for name, place in host.gateway.skills.read().skills.items():
        card = host.board.card(name)
        description, error = (card.summary, card.error) if card.kind == "skill" else ("", "Another card has its name.")
        listed.append(SkillReply(name=name, description=description, error=error, **place.model_dump()))
    return listed


@router.post("/v1/skills")
async def add_skills(host: HostDep, new: NewSkills) -> AddedSkillsReply:
    """Add a skill's folder, a folder of skills, or a git repository. Adding a repository again updates it."""
    added, problems = await host.gateway.skills.add(new.source, name=new.name, replace=new.replace)
    if not added:
        raise Refused("\n".join(problems) or "It holds no skill.")
    return AddedSkillsReply(added=added, problems=problems)


@router.delete("/v1/skills/{name}")
async def remove_skill(host: HostDep, name: str) -> None:
    """Forget a skill and its arrows. A folder of the person's is left as it is."""
    host.gateway.skills.get(name)
    await _detach(host, name, "skill")
    await host.gateway.skills.remove(name)


def _server(host: Host, name: str, server: Server) -> ServerReply:
    card = host.board.cards.get(name)
    shared = card.shared.touch() if card and card.kind == "mcp" else {}
    return ServerReply(
        name=name,
        target=server.target,
        local=not server.url,
        shared=server.shared,
        timeout=server.timeout,
        secrets=secrets.places(server),
        oauth=bool(server.oauth),
        tools=shared.get("tools"),
        tokens=shared.get("tokens"),
        **totals(shared),
    )


async def _detach(host: Host, name: str, kind: str) -> None:
    """A later card of the same name must not inherit this one's arrows or figures."""
    if (card := host.board.cards.get(name)) and card.kind == kind:
        for arrow in host.board.arrows_to(card):
            await host.board.remove(arrow, "its card was removed")
        for default in host.store.defaults():
            if default.card == name:
                host.store.drop_default(default.project, name)
        host.save_shared(name, b"{}")
