import pytest

from plugloom.providers import manage
from plugloom.providers.client import Client, Completion, Tokens
from plugloom.providers.errors import ProviderError
from plugloom.testing.model import Reply, ScriptedModel, Usage, error
from tests.providers.servers import fault, lm_studio, ollama, vllm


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
