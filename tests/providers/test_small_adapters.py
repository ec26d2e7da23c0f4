"""What the real-CLI tests of the small adapters do not reach."""

import json
import os
import subprocess

import pytest

from plugloom import adapters
from plugloom.adapters.common.base import Launch, ModelRoute
from plugloom.model.errors import Refused
from tests.rig import TOOLS

ROUTE = ModelRoute("lab", "http://127.0.0.1:1/v1", "chat", "m")


@pytest.fixture
def launch(tmp_path):
    def make(cli, *args, route=None):
        env, cwd = {"HOME": str(tmp_path)}, tmp_path / "prøject"
        return Launch(cli, cli, list(args), cwd, env, tmp_path / "launch", tmp_path, "", "", route=route)

    return make


def test_the_conversation_is_this_folders_newest_since_the_launch(launch, tmp_path):
    adapter, started = adapters.find("cn"), launch("continue")
    adapter.prepare(started)
    sessions = tmp_path / ".continue/sessions"
    sessions.mkdir(parents=True)

    def save(name, folder, seconds_in):
        (file := sessions / f"{name}.json").write_text(json.dumps({"workspaceDirectory": str(folder)}))
        os.utime(file, (when := started.notes.started + seconds_in, when))

    save("before-1", started.cwd, -5)
    save("other-2", f"{started.cwd}-too", 9)
    save("sessions", started.cwd, 9)  # its index
    assert adapter.conversation(started) == ""
    save("older-3", started.cwd, 1)
    save("ours-4", started.cwd, 2)
    assert adapter.conversation(started) == "ours-4"


def test_a_resume_drops_the_first_prompt_and_keeps_the_rest():
    vibe = adapters.find("vibe")
    assert vibe.resume(["--agent", "ask", "-c", "fix it"], "7") == ["--resume", "7", "--agent", "ask"]
    assert vibe.resume(["--resume", "7"], "") == ["--resume", "7"]


def test_a_restart_that_would_lose_the_conversation_is_refused(launch):
    assert "--worktree" in adapters.find("vibe").refuse_restart(launch("vibe", "--worktree"), None)


def test_a_broken_config_is_named_but_not_quoted(launch, tmp_path):
    (tmp_path / ".continue").mkdir()
    (tmp_path / ".continue/config.yaml").write_text("models:\n  - apiKey: sk-theirs: [\n")
    with pytest.raises(Refused, match=r"config\.yaml cannot be read.*line 2") as refusal:
        adapters.find("continue").prepare(launch("continue", route=ROUTE))
    assert "sk-theirs" not in str(refusal.value)


@pytest.mark.parametrize("shell", ["bash", pytest.param("zsh", marks=pytest.mark.bulk)])
def test_a_shell_loses_the_key_and_keeps_the_persons_start_up_file(launch, tmp_path, shell):
    """The CLI is a script here, as a version manager's is, and has to get the key."""
    started = launch("kimi", route=ROUTE)
    (own := tmp_path / ".zshenv").write_text("OWN=read")
    started.env |= {"BASH_ENV": str(own), "PATH": f"{TOOLS / 'bin'}:{os.defpath}"}
    command = adapters.find("kimi").prepare(started)
    show = 'echo "[$KIMI_MODEL_API_KEY] $OWN"'
    (cli := tmp_path / "cli").write_text(f"echo $KIMI_MODEL_API_KEY; {shell} -c '{show}'")
    env = {name: value for name, value in (started.env | command.env).items() if value} | {command.key_vars[0]: "KEY"}

    shown = subprocess.run(["bash", cli], env=env, capture_output=True, text=True, check=True).stdout
    assert shown == "KEY\n[] read\n"


def test_kimi_is_refused_a_provider_that_its_subagents_would_not_use(launch, tmp_path):
    (tmp_path / ".kimi-code").mkdir()
    (tmp_path / ".kimi-code/config.toml").write_text('[secondary_model]\ndefault_model = "own"')
    with pytest.raises(Refused, match=r"config\.toml has \[secondary_model\]"):
        adapters.find("kimi").prepare(launch("kimi", route=ROUTE))
