import socket
import ssl
import subprocess

import pytest

from plugloom.providers import probe as probing
from plugloom.providers.errors import ProviderError
from plugloom.providers.presets import PRESETS, Preset, discover, preset_url
from plugloom.providers.probe import probe
from tests.providers.servers import (
    ALL,
    Behaviour,
    fault,
    listing,
    llama_cpp,
    lm_studio,
    ollama,
    speaking,
    unsloth,
    vllm,
)

KEY = "sk-right"
REQUIRED = 400, {"error": "'messages' field is required"}
PAGE = 200, "<!doctype html><title>A model of input messages</title>"


async def failure(url, key=None):
    with pytest.raises(ProviderError) as caught:
        await probe(url, key)
    return caught.value


@pytest.mark.parametrize(
    ("behaviour", "apis", "models"),
    [
        pytest.param(llama_cpp(key=KEY), ALL, {"smol": 4096}, id="llama.cpp"),
        pytest.param(ollama("smol:latest"), ALL, {"smol:latest": None}, id="Ollama"),
        pytest.param(vllm(KEY), ALL, {"org/big": 32768}, id="vLLM"),
        pytest.param(unsloth(KEY), ALL, {"unsloth/gemma": None}, id="Unsloth"),
        pytest.param(lm_studio(*[REQUIRED] * 3), ALL, {"qwen": 16384, "text-embedding-nomic": None}, id="LM Studio"),
        pytest.param(
            lm_studio(REQUIRED, None, None), ["chat"], {"qwen": 16384, "text-embedding-nomic": None}, id="old LM Studio"
        ),
        pytest.param(speaking(listing("m"), None, None, REQUIRED), ["messages"], {"m": None}, id="Anthropic"),
        pytest.param(speaking(listing("m"), (422, {}), fault(500, "oops"), None), ["chat"], {"m": None}, id="crash"),
        pytest.param(speaking(listing("m"), REQUIRED, None, None, otherwise=None), ["chat"], {"m": None}, id="hang-up"),
        pytest.param(speaking(listing("m"), REQUIRED, None, None, otherwise=PAGE), ["chat"], {"m": None}, id="web UI"),
        pytest.param(
            speaking(listing("m"), REQUIRED, None, None, otherwise=lambda path, _: fault(400, f"No route {path}")),
            ["chat"],
            {"m": None},
            id="400 for any path",
        ),
    ],
)
async def test_finds_the_apis_and_models_with_empty_requests_only(serve, behaviour, apis, models):
    server = serve(behaviour)
    found = await probe(server.url, KEY)
    assert (found.url, found.apis) == (f"{server.url}/v1", apis)
    assert {model.id: model.context for model in found.models} == models
    assert [body for method, _, body, _ in server.seen if method == "POST"] == [{}] * 4


@pytest.mark.parametrize(
    ("behaviour", "key", "cause", "words"),
    [
        (llama_cpp(key=KEY), None, "key-missing", "needs a key"),
        (llama_cpp(key=KEY), "sk-wrong", "key-wrong", "key is wrong"),
        (vllm(KEY), "sk-wrong", "key-wrong", "key is wrong"),
        (unsloth(KEY), None, "key-missing", "needs a key"),
        (llama_cpp(models=()), None, "no-models", "no models"),
        (ollama(), None, "no-models", "no models"),
        (Behaviour({}, fault(503, "Loading model")), None, "loading", "still loading"),
        (Behaviour({}, (502, "<h1>Bad Gateway</h1>")), None, "unreachable", "nothing is listening"),
        (Behaviour({}, fault(429, "Slow down")), None, "refused", "HTTP 429: Slow down"),
        (Behaviour({}, fault(500, "CUDA error")), None, "refused", "HTTP 500: CUDA error"),
        (Behaviour({"/v1/models": listing("m")}, fault(500, "No disk")), None, "refused", "No disk"),
        (speaking(fault(500, "No database"), REQUIRED, None, None), None, "refused", "No database"),
        (lm_studio(None, None, None), None, "not-a-model-server", "not a model server"),
        (Behaviour({}, PAGE), None, "not-a-model-server", "not a model server"),
        (Behaviour({}, (200, {"ok": True})), None, "not-a-model-server", "not a model server"),
        (Behaviour({}, listing("m")), None, "not-a-model-server", "not a model server"),
        (Behaviour({}, (403, "<h1>Forbidden</h1>")), None, "not-a-model-server", "not a model server"),
        (Behaviour({}), None, "not-a-model-server", "not a model server"),
        (Behaviour({}, None), None, "not-a-model-server", "not a model server"),
        (Behaviour({}, (400, "Plain HTTP was sent to an HTTPS port")), None, "tls", "Use https://"),
        (llama_cpp(), "sk-two\nlines", "bad-input", "line break"),
    ],
)
async def test_each_failure_names_its_cause_and_never_the_key(serve, behaviour, key, cause, words):
    error = await failure(serve(behaviour).url, key)
    assert (error.cause, words in str(error)) == (cause, True), error
    assert "sk-" not in str(error)


async def test_nothing_listening(unused_port):
    error = await failure(f"127.0.0.1:{unused_port}")
    assert f"Nothing is listening at 127.0.0.1:{unused_port}" in str(error)


async def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(probing, "SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert (await failure(f"127.0.0.1:{silent.getsockname()[1]}")).cause == "timeout"


async def test_tls_faults_and_a_private_authority(serve, tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", tmp_path / "key", "-out", pem], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, tmp_path / "key")
    secure, plain = serve(llama_cpp(), tls=tls), serve(llama_cpp())

    assert "TLS fault: the certificate" in str(await failure(secure.url))
    assert "expects TLS" in str(await failure(f"http://127.0.0.1:{secure.port}"))
    assert (await failure(f"https://127.0.0.1:{plain.port}")).cause == "tls"
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert (await probe(secure.url)).apis == ALL


async def test_a_redirect_does_not_take_the_key_along(serve):
    elsewhere = serve(llama_cpp())
    server = serve(Behaviour({}, (307, ""), headers={"location": f"{elsewhere.url}/v1/models"}))
    assert f"redirects to '{elsewhere.url}" in str(await failure(server.url, KEY))
    assert elsewhere.seen == []


async def test_the_environments_proxy_is_not_used_for_loopback(serve, monkeypatch):
    proxy = serve(Behaviour({}))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert (await probe(serve(llama_cpp()).url)).apis == ALL
    assert proxy.seen == []


async def test_other_bases_and_pasted_pages(serve):
    versioned = serve(speaking(listing("m"), REQUIRED, None, None, base="/api/v4"))
    assert (await probe(f"{versioned.url}/api/v4/chat/completions")).url == f"{versioned.url}/api/v4"
    usual = serve(llama_cpp())
    assert (await probe(f"{usual.url}/index.html#/chat/7")).url == f"{usual.url}/v1"


async def test_a_server_without_a_list_takes_named_models(serve):
    server = serve(speaking(fault(404, "no"), None, None, REQUIRED))
    assert "keeps no list" in str(await failure(server.url))
    assert [model.id for model in (await probe(server.url, None, ["m"])).models] == ["m"]


async def test_a_servers_words_cannot_steer_the_terminal(serve):
    error = await failure(serve(Behaviour({}, fault(503, "\x1b[2Jbusy\n" + "x" * 999))).url)
    assert str(error).isprintable() and len(str(error)) < 300


def test_presets_have_the_usual_ports():
    names = ["LM Studio", "ollama", "unsloth-studio", "llama.cpp", "vLLM"]
    assert [preset_url(name) for name in names] == [f"http://127.0.0.1:{p}/v1" for p in (1234, 11434, 8888, 8080, 8000)]
    assert [preset.url for preset in PRESETS] == [preset_url(name) for name in names]


async def test_discovery_shows_model_servers_only(serve, unused_port):
    behaviours = {"ready": ollama("m"), "locked": vllm(KEY), "empty": ollama(), "website": Behaviour({}, PAGE)}
    presets = [Preset(name, name, serve(behaviour).url) for name, behaviour in behaviours.items()]
    seen = [it.summary() for it in await discover([*presets, Preset("off", "off", f"127.0.0.1:{unused_port}")])]
    assert {it["name"]: it.get("cause") for it in seen} == {
        "ready": None,
        "locked": "key-missing",
        "empty": "no-models",
    }


async def test_a_list_in_pages_is_read_to_its_end(serve):
    names = [f"model-{number}" for number in range(45)]
    behaviour = speaking(None, None, None, REQUIRED)
    for start in (0, 20, 40):
        query = f"?after_id={names[start - 1]}&limit=1000" if start else ""
        page = names[start : start + 20]
        more = {"has_more": start < 40, "last_id": page[-1]}
        behaviour.routes[f"/v1/models{query}"] = 200, listing(*page)[1] | more
    server = serve(behaviour)
    assert [model.id for model in (await probe(server.url)).models] == names

    behaviour.routes["/v1/models?after_id=model-39&limit=1000"] = fault(500, "Oops")
    assert "broke off its list" in str(await failure(server.url))


async def test_ollama_is_known_whoever_owns_its_models(serve):
    behaviour = ollama("me/coder:7b", owner="me")
    behaviour.routes["/api/ps"] = 200, {"models": [{"model": "me/coder:7b", "context_length": 4096}]}
    assert (await probe(serve(behaviour).url)).models[0].context == 4096


@pytest.mark.parametrize(
    ("args", "context"),
    [
        ("--ctx-size 16384", 16384),
        ("-c 16384 --parallel 2", 8192),
        ("--ctx-size=16384 -np 2 --kv-unified", 16384),
        ("--ctx-size 0", None),
    ],
)
async def test_a_router_states_the_context_of_an_unloaded_model_in_its_arguments(serve, args, context):
    status = {"value": "unloaded", "args": ["llama-server", *args.split(), "--model", "m.gguf"]}
    assert (await probe(serve(llama_cpp([{"id": "m", "status": status}])).url)).models[0].context == context
