"""Who can reach the board: only the person, from its own origin."""

import re
import socket

import httpx2
import pytest
from websockets.exceptions import InvalidStatus

from plugloom.server import canvas
from tests.rig.puppets import arrows_of, connect

PUBLIC = {"/", "/assets/{name}", "/ticket"}


@pytest.fixture
def stranger(api):
    with httpx2.Client(base_url=api.url, trust_env=False) as client:
        yield client


def refusal(*args, **options):
    with pytest.raises(InvalidStatus) as refused:
        connect(*args, **options)
    return refused.value.response.status_code


def test_another_host_name_is_refused(api, puppet):
    """field fault: localhost-host-check"""
    puppet("secret-name")
    for path in ("/", "/v1/agents", "/v1/host"):
        answer = api.get(path, headers={"Host": "other.test"})
        assert answer.status_code == 403
        assert api.token not in answer.text and "secret-name" not in answer.text
    with socket.create_connection((api.base_url.host, api.base_url.port)) as line:
        rebound = type("Rebound", (), {"url": "http://other.test", "token": api.token})
        assert refusal(rebound, "/v1/canvas/stream", sock=line) == 403


def test_another_origin_is_refused_even_with_the_token(api, puppet):
    """field fault: localhost-origin-check"""
    agent, port = puppet("one"), api.base_url.port
    origins = [f"http://other.test:{port}", f"http://127.0.0.1:{port + 1}", "null"]
    rebound = {"Host": f"other.test:{port}", "Origin": origins[0]}
    for headers in (rebound, *({"Origin": origin} for origin in origins)):
        assert api.put("/v1/agents/one/arrows/dangerous", json={}, headers=headers).status_code == 403
    for origin in origins:
        assert refusal(api, "/v1/canvas/stream", origin=origin) == 403
        assert refusal(api, f"/v1/canvas/agents/{agent.id}/terminal", origin=origin) == 403
    assert "dangerous" not in arrows_of(api, "one")
    assert api.put("/v1/agents/one/arrows/dangerous", json={}, headers={"Origin": api.url}).status_code == 200


def test_every_route_needs_the_persons_token(api, puppet, stranger):
    """field fault: localhost-auth"""
    agent = puppet("one")
    routes = [route for module in canvas.MODULES for route in module.router.routes if route.path not in PUBLIC]
    assert len(routes) > 10
    for token in ("", agent.token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        assert stranger.put("/v1/agents/one/arrows/dangerous", json={}, headers=headers).status_code == 401
        for route in routes:
            path = route.path.replace("{agent}", agent.id)
            if methods := getattr(route, "methods", None):
                assert stranger.request(min(methods), path, headers=headers).status_code == 401, path
            else:
                assert refusal(api, path, token) in (401, 403), path
    assert "dangerous" not in arrows_of(api, "one")


def test_the_page_is_strict_and_a_ticket_works_once(api, stranger):
    page = stranger.get("/")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert policy != stranger.get("/").headers["Content-Security-Policy"]
    assert api.token not in page.text and "set-cookie" not in page.headers
    files = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert files and all(file.startswith("/assets/") and stranger.get(file).is_success for file in files)
    assert stranger.get("/assets/..%2Findex.html").status_code == 404

    ticket = api.post("/v1/canvas/tickets").json()
    assert stranger.post("/ticket", json={"ticket": "a guess"}).status_code == 400
    assert stranger.post("/ticket", json={"ticket": ticket}).json() == api.token
    assert stranger.post("/ticket", json={"ticket": ticket}).status_code == 400
