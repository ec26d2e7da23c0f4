import asyncio
import json

import pytest

from plugloom import adapters, paths
from plugloom.providers import manage, registry, routing
from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import Found
from tests.providers.people import PEOPLE
from tests.providers.servers import ALL, listing, llama_cpp, ollama


def test_fifteen_clis_take_a_provider():
    assert sorted(routing.clis_for(Found(url="", apis=ALL, models=[]))) == sorted(PEOPLE)
    assert len(PEOPLE) == 15
    assert all(set(adapters.find(cli).apis) == set(person.apis) for cli, person in PEOPLE.items())


@pytest.mark.parametrize(
    ("cli", "why"),
    [
        ("cursor-agent", "only on"),
        ("cursor", "only on"),
        ("amp", "only on"),
        ("auggie", "only on"),
        ("gemini", "Google"),
    ],
)
def test_clis_that_cannot_say_why(serve, cli, why):
    asyncio.run(manage.add("lab", serve(llama_cpp()).url))
    with pytest.raises(ProviderError, match=f"{why}.* These work with lab: aider, claude"):
        routing.route("lab", None, adapters.find(cli))


def test_a_launch_sees_the_models_that_the_server_has_now(serve, capsys):
    server = serve(ollama("old"))
    asyncio.run(manage.add("lab", server.url))
    server.behaviour.routes["/v1/models"] = listing({"id": "new", "context_length": 8192})
    route, key = routing.route("lab", None, adapters.find("aider"))
    assert (route.model, route.context, key) == ("new", 8192, "plugloom-no-key")
    assert "a context of 8,192 tokens" in capsys.readouterr().err
    with pytest.raises(ProviderError, match=r"no model 'old'\. It has: new"):
        routing.route("lab", "old", adapters.find("aider"))

    server.shutdown()
    server.server_close()
    with pytest.raises(ProviderError, match="Provider lab: Nothing is listening"):
        routing.route("lab", None, adapters.find("aider"))


@pytest.mark.parametrize(("listed", "warns"), [({}, True), ({"context_length": 65_536}, False)])
def test_an_unknown_context_size_gets_a_warning(serve, capsys, listed, warns):
    server = serve(ollama("coder"))
    asyncio.run(manage.add("lab", server.url))
    server.behaviour.routes["/v1/models"] = listing({"id": "other", **listed})
    routing.route("lab", None, adapters.find("aider"))
    said = capsys.readouterr().err
    assert "lab gives no context size for other" in said if warns else said == ""


def test_the_cli_gets_no_named_key_variable_and_no_proxy_for_loopback(serve, monkeypatch):
    monkeypatch.setenv("LAB", "sk-lab")
    asyncio.run(manage.add("lab", serve(llama_cpp()).url, key_env="LAB"))
    route, _ = routing.route("lab", None, adapters.find("aider"))
    env = routing.environment(route, {"LAB": "sk-lab", "NO_PROXY": "corp.test"})
    assert env == dict.fromkeys(("no_proxy", "NO_PROXY"), "corp.test,127.0.0.1")


def test_a_version_that_was_typed_as_text_is_no_other_version(serve):
    asyncio.run(manage.add("lab", serve(llama_cpp()).url))
    file = paths.config_dir() / "providers.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"version": "1"}))
    assert list(registry.load()) == ["lab"]
