from types import SimpleNamespace

import httpx2
import pytest
from fastapi import FastAPI

from plugloom.providers import presets
from plugloom.server import refusals
from plugloom.server.deps import actor_of
from plugloom.server.providers import router
from tests.providers.servers import fault, listing, llama_cpp, ollama, speaking

KEY = "sk-from-the-canvas"


@pytest.fixture
async def api():
    async def holds_no_key(reply):
        assert KEY.encode() not in await reply.aread()

    board, store = SimpleNamespace(agents={}), SimpleNamespace(defaults=list)
    app = FastAPI(exception_handlers=refusals.HANDLERS)
    app.state.host = SimpleNamespace(board=board, store=store, record_change=lambda *_: None)
    app.dependency_overrides[actor_of] = lambda: "canvas"
    app.include_router(router)
    hooks = {"response": [holds_no_key]}
    async with httpx2.AsyncClient(
        transport=httpx2.ASGITransport(app), base_url="http://host/v1", event_hooks=hooks
    ) as it:
        yield it


async def test_test_save_list_and_remove(api, serve, secrets):
    url = serve(speaking(listing("m"), fault(400, "no model"), None, None, key=KEY)).url
    assert (await api.post("providers", json={"name": "lab", "url": url})).json()["cause"] == "key-missing"
    assert (await api.post("providers/test", json={"url": url, "key": KEY})).json()["apis"] == ["chat"]
    assert (await api.get("providers")).json() == []

    saved = await api.post("providers", json={"name": "lab", "url": url, "key": KEY})
    assert (saved.status_code, saved.json()["key"], list(secrets.values())) == (201, "keyring", [KEY])
    assert "aider" in (await api.post("providers/lab/test")).json()["clis"]
    assert (await api.get("providers?cli=aider")).json()[0]["objection"] is None
    assert "needs the Messages API" in (await api.get("providers?cli=claude")).json()[0]["objection"]

    assert (await api.delete("providers/lab")).json() == {"warning": None}
    assert ((await api.delete("providers/lab")).status_code, secrets) == (404, {})


async def test_no_refusal_repeats_the_key(api, serve):
    url = serve(llama_cpp(key="another")).url
    bodies = [{"key": KEY}, {"url": url, "key": [KEY]}, {"url": url, "key": KEY}, {"url": url, "key_env": KEY}]
    causes = [(await api.post("providers/test", json=body)).json()["cause"] for body in bodies]
    assert causes == ["bad-input", "bad-input", "key-wrong", "bad-input"]


async def test_presets_and_discovery(api, serve, monkeypatch):
    listed = (await api.get("providers/presets")).json()
    assert (len(listed["presets"]), listed["keyring"]) == (5, False)
    monkeypatch.setattr(presets, "PRESETS", [presets.Preset("llamacpp", "llama.cpp", serve(llama_cpp()).url)])
    [seen] = (await api.post("providers/discover")).json()
    assert (seen["name"], seen["ok"], seen["models"]) == ("llamacpp", True, ["smol"])


async def test_an_edit_keeps_what_it_leaves_out(api, serve, secrets, monkeypatch):
    first, second = serve(llama_cpp(key=KEY)), serve(llama_cpp(key=KEY))
    await api.post("providers", json={"name": "lab", "url": first.url, "key": KEY, "models": ["mine"]})

    async def edit(**changes):
        return (await api.patch("providers/lab", json=changes)).json()

    moved = await edit(url=second.url, key=" ")
    assert (moved["url"], moved["unlisted"], list(secrets.values())) == (f"{second.url}/v1", ["mine"], [KEY])
    assert (await edit(models=[]))["models"] == ["smol"]
    assert (await edit(url="models.invalid"))["field"] == "key"
    assert (await edit(forget_key=True))["cause"] == "key-missing"
    assert list(secrets.values()) == [KEY]

    monkeypatch.setenv("LAB_KEY", KEY)
    assert ((await edit(key_env="LAB_KEY"))["key"], secrets) == ("env", {})
    assert (await edit(url=first.url))["key_env"] == "LAB_KEY"
    assert (await edit(url=serve(ollama("m")).url, key_env=""))["key"] == "none"


async def test_a_refusal_marks_its_field_and_names_no_flag(api, serve):
    url, locked = serve(llama_cpp()).url, serve(llama_cpp(key=KEY)).url
    await api.post("providers", json={"name": "taken", "url": serve(llama_cpp()).url})
    faults = [
        ("name", {"name": "  "}),
        ("name", {"name": "taken"}),
        ("url", {"url": "http://me:secret@localhost"}),
        ("key", {"url": locked}),
        ("key", {"url": locked, "key": KEY}),  # there is no keyring
        ("key_env", {"key_env": "not a name"}),
        ("key_env", {"key_env": "NOT_SET"}),
        ("models", {"url": serve(speaking(fault(404, "no"), fault(400, "no model"), None, None)).url}),
    ]
    for field, given in faults:
        refusal = (await api.post("providers", json={"name": "lab", "url": url} | given)).json()
        assert (refusal["field"], "--" in refusal["detail"]) == (field, False), refusal
