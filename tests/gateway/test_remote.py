"""Remote servers: tokens, OAuth, and a server that goes away."""

import subprocess
from urllib.parse import urlsplit

import httpx2

from tests.gateway.scenes import serve_lab
from tests.rig import until


def files_with(secret, box):
    return [file for file in box.root.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]


def needs_sign_in(loom, name):
    return next(server["needs_sign_in"] for server in loom("GET", "/mcp")["servers"] if server["name"] == name)


def test_a_bearer_token_goes_to_the_keyring_and_the_server_may_restart(loom, launch, vault):
    url, server = serve_lab(loom.box, "token", LAB_TOKEN="open-sesame")
    agent = launch()
    loom.add("guarded", url=url, headers={"Authorization": "Bearer wrong"})
    agent.on("guarded")
    until(lambda: agent.arrow("guarded")["reason"] == "It refuses the token (HTTP 401). Give it a new one.")

    said = loom.box.plugloom("mcp", "add", "guarded", url, "-H", "Authorization: Bearer open-sesame", "--replace")
    assert "In the keyring: Authorization." in said
    agent.await_state("guarded", "live")
    assert agent.text("guarded__echo", text="hi") == "echo: hi"
    assert files_with("open-sesame", loom.box) == []

    server.kill()
    server.wait()
    _, server = serve_lab(loom.box, "token", port=urlsplit(url).port, LAB_TOKEN="open-sesame")
    assert agent.text("guarded__echo", text="again") == "echo: again", "the forgotten session is replaced unnoticed"
    server.kill()
    server.wait()
    assert agent.call("guarded__echo", text="hi")["isError"]
    until(lambda: "It cannot be reached" in agent.arrow("guarded")["reason"])

    assert (vault / "mcp-guarded").exists()
    loom("DELETE", "/mcp/guarded")
    assert not (vault / "mcp-guarded").exists()


def test_oauth(loom, launch, tmp_path):
    url, _ = serve_lab(loom.box, "oauth", LAB_TOKENS=str(tmp_path))
    loom.add("members", url=url)
    agent = launch("--with", "members")
    until(lambda: "Run `plugloom mcp login members`" in agent.arrow("members")["reason"])

    assert needs_sign_in(loom, "members")

    login = loom.box.start(["plugloom", "mcp", "login", "members"], stdin=subprocess.PIPE)
    address = next(line.strip() for line in login.stdout if line.startswith("http"))
    callback = httpx2.get(address).headers["location"]
    assert httpx2.get(callback.replace("state=", "state=x")).status_code == 400
    login.stdin.write(f"{callback}\n")  # as over SSH, where the browser cannot reach the host
    login.stdin.flush()
    assert login.wait(60) == 0 and "Signed in to members." in login.stdout.read()
    agent.await_state("members", "live")
    assert agent.text("members__echo", text="hi") == "echo: hi"
    assert not needs_sign_in(loom, "members") and "sign in" not in str(loom.card("members"))
    loom("PUT", "/mcp/members", **loom("GET", "/mcp/members") | {"timeout": 50})
    until(lambda: agent.text("members__echo", text="edited") == "echo: edited")
    assert [files_with(token.name, loom.box) for token in tmp_path.iterdir()] == [[], []]

    (expired,) = tmp_path.glob("access-*")
    expired.unlink()
    assert agent.text("members__echo", text="refreshed") == "echo: refreshed"

    for token in list(tmp_path.iterdir()):
        token.unlink()
    until(lambda: "plugloom mcp login members" in agent.text("members__echo", text="hi"))
    assert agent.arrow("members")["state"] == "failing"
    page = httpx2.get(loom("POST", "/mcp/members/login")["url"], follow_redirects=True)
    assert page.text == "You are signed in to members. You can close this tab."
    agent.await_state("members", "live")
    assert agent.text("members__echo", text="back") == "echo: back"

    assert loom("DELETE", "/mcp/members") == {"warning": None}
    assert list(tmp_path.iterdir()) == [], "its tokens are revoked"
