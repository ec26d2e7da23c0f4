import asyncio
import json

import keyring
import pytest

from plugloom.providers import manage, registry
from plugloom.providers.errors import ProviderError
from tests.providers.keyrings import MemoryKeyring
from tests.providers.servers import listing, llama_cpp, ollama

KEY = "sk-only-for-the-lab"


async def test_a_provider_is_saved_only_when_the_test_passes(serve, secrets):
    with pytest.raises(ProviderError, match="key is wrong"):
        await manage.add("lab", serve(llama_cpp(key=KEY)).url, key="sk-wrong")
    assert (registry.load(), secrets) == ({}, {})


async def test_a_typed_key_lives_in_the_keyring_until_its_provider_is_removed(serve, secrets, home):
    await manage.add("lab", serve(llama_cpp(key=KEY)).url, key=KEY)
    assert list(secrets.values()) == [registry.get("lab").key()] == [KEY]
    assert KEY not in (home / "providers.json").read_text() + json.dumps(registry.get("lab").summary())
    assert manage.remove("lab") is None
    assert (registry.load(), secrets) == ({}, {})


class FileKeyring(MemoryKeyring):
    priority = 0.5  # as keyrings.alt's plain-text backend


class LockedKeyring(MemoryKeyring):
    def set_password(self, service, username, password):
        raise RuntimeError(password)


@pytest.mark.parametrize("backend", [None, FileKeyring, LockedKeyring])
async def test_without_a_real_keyring_a_key_is_kept_nowhere(serve, home, backend):
    if backend:
        keyring.set_keyring(backend())
    with pytest.raises(ProviderError, match="environment variable") as refusal:
        await manage.add("lab", serve(llama_cpp(key=KEY)).url, key=KEY)
    assert KEY not in str(refusal.value)
    assert list(home.iterdir()) == []


async def test_a_named_variable_is_read_at_each_use(serve, monkeypatch):
    monkeypatch.setenv("LAB_KEY", f"{KEY}\n")
    assert (await manage.add("lab", serve(llama_cpp(key=KEY)).url, key_env="LAB_KEY")).key() == KEY
    monkeypatch.delenv("LAB_KEY")
    with pytest.raises(ProviderError, match="LAB_KEY is not set"):
        await manage.retest("lab")


@pytest.mark.parametrize("pasted", [KEY, "gsk_aB3dE5gH7jK9mN1pQ3sT5vX7"])
async def test_a_key_pasted_in_place_of_a_variable_is_not_repeated(serve, pasted):
    with pytest.raises(ProviderError) as refusal:
        await manage.add("lab", serve(llama_cpp()).url, key_env=pasted)
    assert pasted not in str(refusal.value)


async def test_a_key_does_not_follow_a_name_to_another_server(serve, secrets):
    await manage.add("lab", serve(llama_cpp(key=KEY)).url, key=KEY)
    other = serve(ollama("m"))
    with pytest.raises(ProviderError, match="is already"):
        await manage.add("lab", other.url)
    await manage.add("lab", other.url, replace=True)
    await manage.retest("lab")
    assert KEY not in str(other.seen)
    assert secrets == {}


async def test_a_pass_updates_the_models_and_a_failure_changes_nothing(serve):
    server = serve(ollama("old"))
    await manage.add("lab", server.url)
    server.behaviour.routes["/v1/models"] = listing("new")
    await manage.retest("lab")
    server.behaviour.routes["/v1/models"] = listing()
    with pytest.raises(ProviderError, match="no models"):
        await manage.retest("lab")
    assert registry.get("lab").summary()["models"] == ["new"]


async def test_additions_at_once_are_all_kept(serve):
    url = serve(llama_cpp()).url
    await asyncio.gather(*(manage.add(f"lab{n}", url) for n in range(6)))
    assert len(registry.load()) == 6


@pytest.mark.parametrize(
    ("content", "words"),
    [("{oops", "line 1 column 2"), ('{"version": 9}', "another version"), ('{"version":1,"providers":[{}]}', "0.url")],
)
async def test_a_damaged_file_is_named_and_left_as_it_is(serve, home, content, words):
    (home / "providers.json").write_text(content)
    with pytest.raises(ProviderError, match=f"providers.json.*{words}"):
        await manage.add("lab", serve(llama_cpp()).url)
    assert (home / "providers.json").read_text() == content


async def test_adding_again_keeps_the_key_the_variable_and_the_models(serve, secrets, monkeypatch):
    server = serve(llama_cpp())  # it takes any key, so a lost one would not fail the test
    monkeypatch.setenv("LAB_KEY", KEY)
    await manage.add("typed", server.url, key=KEY, models=["one"])
    await manage.add("named", server.url, key_env="LAB_KEY")

    typed = await manage.add("typed", f"{server.url}/v1/", models=["two"])
    named = await manage.add("named", f"localhost:{server.port}", replace=True)
    assert (typed.key(), typed.unlisted, named.key_env) == (KEY, ["one", "two"], "LAB_KEY")


async def test_a_pasted_key_is_trimmed(serve, secrets):
    await manage.add("lab", serve(llama_cpp(key=KEY)).url, key=f"\ufeff {KEY}\r\n")
    assert list(secrets.values()) == [KEY]
