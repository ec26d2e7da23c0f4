"""Real llama.cpp and Ollama, with SmolLM2-135M-Instruct."""

import json
import subprocess

import httpx2
import pytest

from plugloom.providers import manage
from plugloom.providers.client import Client, Unfinished
from tests.providers.servers import ALL, Behaviour
from tests.rig import TOOLS, until

pytestmark = pytest.mark.bulk

GGUF = TOOLS / "models/smollm2.gguf"
KEY = "sk-for-llama"
QUESTION = "What is the capital of France?"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def wait_until_up(url):
    def answers():
        try:
            return httpx2.get(url, trust_env=False).status_code == 200
        except httpx2.TransportError:
            return False

    until(answers, timeout=120)


def refusal(sandbox, *args, **run):
    done = sandbox.run(["plugloom", "providers", "add", *args], **run)
    assert done.returncode != 0
    return done.stderr


def ask_through_pi(sandbox):
    """pi takes a prompt short enough for so small a model."""
    sandbox.prepare("pi", {"compaction": {"enabled": False}})  # so small a context would start one at once
    short = ["--no-tools", "--system-prompt", "Answer in one sentence."]
    return sandbox.plugloom("run", "--provider", "real", "pi", *short, "-p", QUESTION, timeout=240)


async def test_llama_cpp(sandbox, unused_port, secrets):
    url = f"http://127.0.0.1:{unused_port}"
    options = f"--port {unused_port} --alias smol --ctx-size 8192 --threads 1 --predict 16 --temp 0"
    sandbox.start(["llama-server", "--model", GGUF, *options.split()], env={"LLAMA_API_KEY": KEY}, **QUIET)
    wait_until_up(f"{url}/health")

    assert "needs a key" in refusal(sandbox, "real", url)
    assert "key is wrong" in refusal(sandbox, "real", url, "--key-env", "LAB", env={"LAB": "sk-wrong"})
    sandbox.env["LAB"] = KEY
    added = json.loads(sandbox.plugloom("providers", "add", "real", url, "--key-env", "LAB", "--json"))
    assert (added["apis"], added["context"]) == (ALL, {"smol": 8192})
    assert "Paris" in ask_through_pi(sandbox)

    provider = await manage.add("real", url, key=KEY)
    for api in ALL:
        client = Client(provider.model_copy(update={"apis": [api]}), provider.models[0], KEY)
        answer = await client.complete(QUESTION, max_tokens=16)
        assert "Paris" in answer.text and answer.usage.output > 0


def test_ollama_loads_no_model_for_the_test(sandbox, unused_port):
    url = f"http://127.0.0.1:{unused_port}"
    sandbox.env |= {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": "2048"}
    sandbox.start(["ollama", "serve"], **QUIET)
    wait_until_up(url)
    assert "no models" in refusal(sandbox, "real", url)

    chat = "{{range .Messages}}<|im_start|>{{.Role}}\n{{.Content}}<|im_end|>\n{{end}}<|im_start|>assistant\n"
    parameters = "".join(f"PARAMETER {it}\n" for it in ("temperature 0", "num_predict 16", "num_thread 1", "top_k 1"))
    sandbox.write("Modelfile", f'FROM {GGUF}\nTEMPLATE """{chat}"""\n{parameters}')
    sandbox.run(["ollama", "create", "smol"], check=True)

    def loaded():
        return [model["name"] for model in httpx2.get(f"{url}/api/ps", trust_env=False).json()["models"]]

    added = json.loads(sandbox.plugloom("providers", "add", "real", url, "--json"))
    assert (added["apis"], added["models"], loaded()) == (ALL, ["smol:latest"], [])
    assert "Paris" in ask_through_pi(sandbox)
    assert loaded() == ["smol:latest"]
    assert json.loads(sandbox.plugloom("providers", "test", "real", "--json"))["context"] == {"smol:latest": 2048}


async def test_ollama_says_which_model_it_forwards(sandbox, unused_port, serve):
    url = f"http://127.0.0.1:{unused_port}"
    sandbox.env |= {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    sandbox.start(["ollama", "serve"], **QUIET)
    wait_until_up(url)
    sandbox.write("Modelfile", f"FROM {GGUF}\n")
    sandbox.run(["ollama", "create", "me/here"], check=True)
    forwarded = {"model": "me/harmless", "from": "big", "remote_host": serve(Behaviour({})).url, "stream": False}
    httpx2.post(f"{url}/api/create", json=forwarded, trust_env=False).raise_for_status()

    await manage.add("real", url)
    assert [(await Client.connect("real", name)).local for name in ("me/here", "me/harmless")] == [True, False]


async def test_llama_cpps_router_states_the_context_before_it_loads(sandbox, unused_port):
    url = f"http://127.0.0.1:{unused_port}"
    (sandbox.project / "models").mkdir()
    (sandbox.project / "models/smol.gguf").symlink_to(GGUF)
    options = f"--port {unused_port} --models-dir models --ctx-size 4096 --parallel 2 --threads 1 --temp 0"
    sandbox.start(["llama-server", *options.split()], **QUIET)
    wait_until_up(f"{url}/health")

    [unloaded] = (await manage.add("real", url)).models
    with pytest.raises(Unfinished, match="ran out of its 2 tokens"):
        await (await Client.connect("real")).complete(QUESTION, max_tokens=2)
    running = httpx2.get(f"{url}/props?model=smol", trust_env=False).json()["default_generation_settings"]
    assert unloaded.context == running["n_ctx"] == 2048
