"""Sign in to a remote server. The SDK does the protocol; the tokens are encrypted with a key from the keyring."""

import asyncio
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mcp.client.oauth import (
    FileOAuthStore,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthStore,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
)

from plugloom import paths
from plugloom.model.errors import Refused
from plugloom.providers import keys
from plugloom.providers.errors import ProviderError

from .spec import Client, Server

KEY_ACCOUNT = "mcp-oauth"
_SESSION = "plugloom"  # one person, one host: `state` alone ties a callback to its request
_IN_MEMORY = InMemoryOAuthStore()
_making_key = threading.Lock()


class Begun(NamedTuple):
    url: str
    state: str
    oauth: Client | bool
    """What the server's entry is to say once the person has signed in."""
    account: UserAuth

    async def finish(self, callback_url: str) -> None:
        with _refusing():
            await self.account.finish_authorization(callback_url, session_id=_SESSION)


def account(name: str, server: Server) -> UserAuth:
    """It may wait for the keyring, so call it in a thread."""
    client = None
    if isinstance(server.oauth, Client):
        secret = server.client_secret or None
        client = RegisteredClient(issuer=server.oauth.issuer, client_id=server.oauth.id, client_secret=secret)
    settings = {server.url: ServerSettings(client=client, scopes=server.scopes or None)}
    app = OAuthApp("plugloom", store=_store(), server_settings=settings)
    return app.auth(server.url, user_id="local", account=name)


async def begin(name: str, server: Server, redirect_uri: str, client_id: str) -> Begun:
    with _refusing():
        if client_id := client_id or server.client_id:
            found = await (await asyncio.to_thread(account, name, server.model_copy(update={"oauth": True}))).discover()
            server = server.model_copy(update={"oauth": Client(id=client_id, issuer=found.authorization_server.issuer)})
        own = await asyncio.to_thread(account, name, server)
        request = await own.start_authorization(session_id=_SESSION, redirect_uri=redirect_uri)
    return Begun(request.url, request.state, server.oauth or True, own)


async def sign_out(name: str, server: Server) -> None:
    with _refusing():
        await (await asyncio.to_thread(account, name, server)).delete_tokens()


def _store() -> OAuthStore:
    if not keys.available():
        return _IN_MEMORY
    with _making_key:
        try:
            key = keys.load(KEY_ACCOUNT)
        except ProviderError as error:
            if error.cause != "key-missing":
                raise Refused("The keyring is locked or not answering.") from None
            keys.store(KEY_ACCOUNT, key := secrets.token_hex(32))
    return FileOAuthStore(paths.private(paths.state_dir() / "oauth"), encryption_key=key)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except PreRegistrationRequiredError as error:
        raise Refused(
            f"{error.issuer} does not let programs register themselves. Register a public client there with the "
            f"redirect URI {error.redirect_uri}, and give its client ID.",
            field="client_id",
        ) from None
    except (OAuthError, ValueError) as error:
        raise Refused(f"Signing in failed. {error}") from None
