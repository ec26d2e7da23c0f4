"""What guards the test server: one fixed token, or an authorisation server that signs everybody in at once."""

import os
import secrets
import time
from pathlib import Path

from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthToken
from starlette.responses import Response


class OneToken:
    def __init__(self, app):
        self._app = app

    async def __call__(self, scope, receive, send):
        wanted = (b"authorization", f"Bearer {os.environ['LAB_TOKEN']}".encode())
        app = self._app if scope["type"] != "http" or wanted in scope["headers"] else Response(status_code=401)
        await app(scope, receive, send)


class Authority:
    """Each valid token is a file in $LAB_TOKENS, so a test expires or revokes one by deleting it."""

    def __init__(self):
        self._clients, self._codes, self._tokens = {}, {}, Path(os.environ["LAB_TOKENS"])

    async def get_client(self, client_id):
        return self._clients.get(client_id)

    async def register_client(self, client_info):
        self._clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code, asked = secrets.token_hex(16), params.model_dump(exclude={"state", "scopes"})
        self._codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 300, client_id=client.client_id, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self._codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(client)

    async def load_refresh_token(self, client, refresh_token):
        return self._load(RefreshToken, "refresh", refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        (self._tokens / refresh_token.token).unlink()
        return self._issue(client)

    async def load_access_token(self, token):
        return self._load(AccessToken, "access", token)

    async def revoke_token(self, token):
        for file in self._tokens.iterdir():
            file.unlink()

    def _issue(self, client):
        access, refresh = (f"{kind}-{secrets.token_hex(16)}" for kind in ("access", "refresh"))
        for token in (access, refresh):
            (self._tokens / token).write_text(client.client_id)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    def _load(self, model, kind, token):
        file = next((file for file in self._tokens.glob(f"{kind}-*") if file.name == token), None)
        return file and model(token=token, client_id=file.read_text(), scopes=[])


def guarded_by(url):
    auth = AuthSettings(
        issuer_url=url,
        resource_server_url=f"{url}/mcp",
        validate_token_resource=False,
        client_registration_options=ClientRegistrationOptions(enabled=True),
        revocation_options=RevocationOptions(enabled=True),
    )
    return {"auth_server_provider": Authority(), "auth": auth}
