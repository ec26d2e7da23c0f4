import json
import os
import termios

import pytest
from typer.testing import CliRunner

from plugloom.commands.providers import app
from plugloom.providers import presets
from plugloom.testing.model import ScriptedModel
from tests.providers.servers import ALL, llama_cpp, ollama, vllm
from tests.rig import ROOT, until
from tests.rig.puppets import control

KEY = "sk-typed-by-hand"


def test_add_list_test_and_remove(sandbox, serve, unused_port):
    server = serve(llama_cpp())
    failed = sandbox.run(["plugloom", "providers", "add", "off", f"127.0.0.1:{unused_port}"])
    assert (failed.returncode != 0, "Nothing is listening" in failed.stderr) == (True, True)

    assert "smol (4,096 tokens)" in sandbox.plugloom("providers", "add", "lab", f"{server.url}/v1/chat/completions")
    [listed] = json.loads(sandbox.plugloom("providers", "ls", "--json"))
    assert (listed["name"], listed["apis"], listed["models"]) == ("lab", ALL, ["smol"])
    assert "lab works" in sandbox.plugloom("providers", "test", "lab")
    sandbox.plugloom("providers", "rm", "lab")
    assert sandbox.plugloom("providers", "ls", "--json") == "[]\n"


def test_a_key_is_typed_unseen_and_a_model_is_chosen_at_launch(sandbox, terminal, tmp_path):
    sandbox.write(
        sandbox.bin / "vibe", '#!/bin/sh\necho "$VIBE_ACTIVE_MODEL, key ${#PLUGLOOM_PROVIDER_KEY}"', executable=True
    )
    with ScriptedModel(key=KEY, models=["small", "large"]) as lab:
        add = ["plugloom", "providers", "add", "lab", lab.url]
        assert "--key-env VAR" in sandbox.run(add).stderr
        assert "--key-env VAR" in " ".join(terminal(add).wait("no keyring").split())

        sandbox.env |= {"PYTHON_KEYRING_BACKEND": "tests.providers.keyrings.SharedKeyring", "PYTHONPATH": str(ROOT)}
        sandbox.env["KEYRING_TEST_FILE"] = str(stored := tmp_path / "keyring")
        prompt = terminal(add, size=(80, 24))
        prompt.wait("Key (hidden")
        tty = os.open(prompt._tmux("display-message", "-p", "#{pane_tty}").strip(), os.O_RDONLY | os.O_NOCTTY)
        until(lambda: not termios.tcgetattr(tty)[3] & termios.ECHO)  # what is typed before that is thrown away
        os.close(tty)
        prompt.type(f"{KEY}\n")
        assert KEY not in prompt.wait("in the keyring")
        assert stored.read_text() == KEY

        run = ["plugloom", "run", "--provider", "lab", "vibe"]
        assert "--model: small, large" in sandbox.run(run).stderr
        launch = terminal(run)
        launch.wait("2  large")
        launch.submit("2")
        launch.wait(f"large on lab, key {len(KEY)}")


def test_discovery_looks_only_when_asked(serve, monkeypatch):
    servers = {"ollama": serve(ollama("smol")), "vllm": serve(vllm(KEY))}
    monkeypatch.setattr(presets, "PRESETS", [presets.Preset(name, name, it.url) for name, it in servers.items()])
    CliRunner().invoke(app, ["ls"], catch_exceptions=False)
    assert not any(server.seen for server in servers.values())

    shown = CliRunner().invoke(app, ["discover"], catch_exceptions=False).output
    assert all(words in shown for words in ("smol", "needs a key", "plugloom providers add ollama"))
    assert "Saved ollama" in CliRunner().invoke(app, ["add", "ollama"], catch_exceptions=False).output


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_mismatch_is_refused_before_the_cli_starts(sandbox, cli):
    sandbox.write(sandbox.bin / cli, "#!/bin/sh\necho STARTED", executable=True)
    with ScriptedModel(apis=["chat"]) as lab:
        sandbox.plugloom("providers", "add", "lab", lab.url)
        refused = sandbox.run(["plugloom", "run", "--provider", "lab", cli])
    assert (refused.returncode != 0, refused.stdout) == (True, "")
    assert {"claude": "Messages", "codex": "Responses"}[cli] in refused.stderr
    assert len(refused.stderr.rpartition(":")[2].split(",")) == 13


def test_replacing_says_what_goes_and_removing_names_who_uses_it(sandbox, serve):
    sandbox.env["LAB_KEY"] = KEY
    add = ["plugloom", "providers", "add", "lab"]
    sandbox.run([*add, serve(llama_cpp()).url, "--key-env", "LAB_KEY", "--model", "mine"], check=True)
    other = serve(llama_cpp()).url
    assert "--replace" in sandbox.run([*add, other]).stderr
    assert "no longer has the model mine or its key from $LAB_KEY" in sandbox.run([*add, other, "--replace"]).stderr

    sandbox.write(sandbox.bin / "vibe", "#!/bin/sh\ntouch started; sleep 60", executable=True)
    sandbox.start(["plugloom", "run", "--name", "worker", "--provider", "lab", "--model", "smol", "vibe"])
    until((sandbox.project / "started").exists)
    sandbox.plugloom("on", "observer", "--default", "provider=lab")
    warning = sandbox.run(["plugloom", "providers", "rm", "lab"], check=True).stderr
    assert "the agent worker" in warning and "the default observer arrow" in warning


def test_the_canvas_finds_a_keys_variable_in_a_new_terminal(sandbox, serve):
    sandbox.env["LAB_KEY"] = KEY
    provider = {"name": "lab", "url": serve(vllm(KEY)).url, "key_env": "LAB_KEY"}
    assert control(sandbox).post("/v1/providers", json=provider).json()["key"] == "env"
