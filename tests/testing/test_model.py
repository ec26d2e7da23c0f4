"""The scripted model, over HTTP."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from plugloom.testing.model import Held, Reply, ScriptedModel, Usage, error, read, shell

BASH = {"name": "Bash", "input_schema": {"properties": {"command": {}}}}


def ask(model, *conversation, tools=(BASH,), **post):
    """Send texts by turns, the user's first."""
    messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(conversation)]
    return httpx2.post(f"{model.url}/v1/messages", json={"messages": messages, "tools": tools}, timeout=60, **post)


def said(model, *conversation, **options):
    return ask(model, *conversation, **options).json()["content"][0]["text"]


def test_the_conversation_alone_picks_the_step(model):
    model.on("GO", "one", "two")
    model.on("GO ON", "longer trigger")

    assert said(model, "GO", "one", "and?") == "two"
    assert said(model, "GO") == "one"
    assert said(model, "GO", "one", "GO again") == "one"
    assert said(model, "GO", "one", "and?", "two", "and?") == "done"
    assert said(model, "GO ON") == "longer trigger"
    assert said(model, "GOING") == "done"
    assert said(model, "<system-reminder>GO</system-reminder>") == "done"


def test_a_request_without_tools_has_its_own_scripts(model):
    model.on("GO", "main")
    model.on_side("GO", "side")

    assert said(model, "GO", tools=[]) == "side"
    assert model.turns == []


def test_a_held_reply_holds_up_no_other(model):
    model.on("SLOW", held := Held("at last"))
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(said, model, "SLOW")
        assert held.wait().new_text == "SLOW"
        assert said(model, "quick") == "done"
        assert not slow.done()
        held.release()
        assert slow.result() == "at last"


def test_calls_usage_and_errors(model):
    model.on("RUN", Reply(calls=[shell("ls", timeout=5)], usage=Usage(input=7, cache_read=900)))
    model.on("FAIL", error("slow down", 429))

    answer, refusal = ask(model, "RUN").json(), ask(model, "FAIL")

    assert answer["content"][0]["input"] == {"command": "ls", "timeout": 5}
    assert (answer["usage"]["input_tokens"], answer["usage"]["cache_read_input_tokens"]) == (7, 900)
    assert (refusal.status_code, refusal.json()["error"]["message"]) == (429, "slow down")


def test_a_fault_in_the_script_fails_the_test():
    with pytest.raises(LookupError, match=r"only \['Bash'\]"), ScriptedModel() as model:
        model.on("READ", read("README.md"))
        assert ask(model, "READ").status_code == 400


def test_refusals():
    with ScriptedModel(key="right", apis=["messages"]) as model:
        key = {"x-api-key": "right"}
        assert ask(model, "hi", headers={"x-api-key": "wrong"}).status_code == 401
        assert httpx2.post(f"{model.url}/v1/responses", json={"input": "hi"}, headers=key).status_code == 404
        assert httpx2.post(f"{model.url}/v1/messages", content=b"[", headers=key).status_code == 400
        assert ask(model, "hi", headers=key).status_code == 200
        assert (len(model.hits), len(model.requests)) == (4, 1)
