import time
from email.utils import formatdate

import pytest

from plugloom.providers import manage
from plugloom.providers.client import Client, Completion, Tokens
from plugloom.providers.errors import ProviderError
from plugloom.testing.model import Reply, ScriptedModel, Usage, error
from tests.providers.servers import fault, in_turn, listing, lm_studio, ollama, speaking, vllm


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
async def test_asks_over_whichever_api_the_server_has(api, secrets):
    with ScriptedModel(apis=[api], key="sk-lab") as model:
        model.on_side("QUESTION", Reply("Forty-two ✓", usage=Usage(input=30, output=5, cache_read=100)))
        model.on_side("FAIL", error("out of memory"))
        await manage.add("lab", model.url, key="sk-lab")
        client = await Client.connect("lab")

        assert await client.complete("QUESTION", system="Be brief.") == Completion("Forty-two ✓", Tokens(30, 5, 100))
        assert (model.requests[0].api, model.requests[0].system) == (api, "Be brief.")
        assert "sk-lab" not in repr(client)
        with pytest.raises(ProviderError, match="out of memory"):
            await client.complete("FAIL")


async def test_the_one_chat_model_is_picked_with_its_context_size(serve):
    await manage.add("lab", serve(lm_studio(fault(400, "'messages' is required"), None, None)).url)
    client = await Client.connect("lab")
    assert (client.model.id, client.model.context, client.local) == ("qwen", 16384, True)


async def test_several_models_need_a_name_and_ollamas_cloud_is_not_local(serve):
    await manage.add("lab", serve(ollama("small:latest", "big:cloud")).url)
    with pytest.raises(ProviderError, match="several models"):
        await Client.connect("lab")
    assert [(await Client.connect("lab", name)).local for name in ("small", "big:cloud")] == [True, False]


async def test_a_key_that_the_host_lacks_comes_from_the_agents_environment(serve, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "sk-lab")
    await manage.add("lab", serve(vllm("sk-lab")).url, key_env="LAB_KEY")
    monkeypatch.delenv("LAB_KEY")
    assert (await Client.connect("lab", env={"LAB_KEY": "sk-lab"})).key == "sk-lab"
    with pytest.raises(ProviderError, match="LAB_KEY is not set"):
        await Client.connect("lab", env={"LAB_KEY": "(withheld)"})


async def test_a_renamed_cloud_model_is_not_local(serve):
    behaviour = ollama("small:latest", "copy:latest")
    tags = [{"model": "small:latest"}, {"model": "copy:latest", "remote_host": "https://models.invalid:443"}]
    behaviour.routes["/api/tags"] = 200, {"models": tags}
    await manage.add("lab", serve(behaviour).url, models=["Copy"])
    assert [(await Client.connect("lab", name)).local for name in ("small", "copy", "Copy")] == [True, False, False]
    behaviour.routes["/api/tags"] = fault(500, "Oops")
    assert not (await Client.connect("lab", "small")).local


async def answering(serve, api, *replies):
    """A client of a server with one API, which gives these replies to questions."""
    endpoints = [it == api and in_turn(fault(400, "no model"), *replies) for it in ("chat", "responses", "messages")]
    await manage.add("lab", serve(speaking(listing("m"), *endpoints)).url)
    return await Client.connect("lab")


def chat(text, finish="stop", **usage):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": finish}], "usage": usage}


@pytest.mark.parametrize(
    ("api", "reply", "words"),
    [
        ("chat", chat(None, "length"), "ran out of its 1,024 tokens"),
        ("chat", chat("", "content_filter"), "content_filter"),
        ("messages", (200, {"content": [{"type": "thinking"}], "stop_reason": "max_tokens"}), "ran out of"),
        (
            "responses",
            (200, {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}),
            "ran out",
        ),
        ("responses", (200, {"status": "failed", "output": [], "error": {"message": "No GPU"}}), "failed.*No GPU"),
        ("chat", fault(403, "Not in your plan"), "refuses to run m .*Not in your plan"),
        ("chat", fault(500, "CUDA error"), "HTTP 500: CUDA error"),
        ("chat", (*fault(429, "Slow down"), {"retry-after": "3600"}), "Slow down.*pause of 3600 s"),
    ],
)
async def test_a_failed_answer_names_its_cause(serve, api, reply, words):
    client = await answering(serve, api, reply)
    with pytest.raises(ProviderError, match=words):
        await client.complete("QUESTION")


async def test_a_busy_server_is_asked_again_when_it_says(serve, monkeypatch):
    pauses = []

    async def pause(seconds):
        pauses.append(seconds)

    in_a_minute = {"retry-after": formatdate(time.time() + 60, usegmt=True)}
    busy = (*fault(429, "Slow down"), {"retry-after": "7"}), (*fault(529, "Overloaded"), in_a_minute)
    client = await answering(serve, "chat", *busy, chat("At last."))
    monkeypatch.setattr("plugloom.providers.wire.asyncio.sleep", pause)
    assert (await client.complete("QUESTION")).text == "At last."
    assert list(filter(None, pauses)) == [7, pytest.approx(50, abs=10)]


@pytest.mark.parametrize(
    "counts",
    [
        {"prompt_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 70}},
        {"cache_read_input_tokens": 20, "cache_creation_input_tokens": 70},
    ],
)
async def test_cache_writes_are_counted_apart(serve, counts):
    client = await answering(serve, "chat", chat("Yes.", prompt_tokens=100, completion_tokens=5, **counts))
    assert (await client.complete("QUESTION")).usage == Tokens(10, 5, 20, 70)
