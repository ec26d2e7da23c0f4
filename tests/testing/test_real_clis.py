"""Each real CLI, with no plugloom in between, takes its turn from the scripted model."""

import pytest

from plugloom.testing.clis import CLIS
from plugloom.testing.model import Held, edit, error, read, shell, subagent, write

EVERY_CLI = [pytest.param(name, marks=[] if name == "claude" else [pytest.mark.bulk]) for name in CLIS]


@pytest.mark.parametrize("name", EVERY_CLI)
def test_headless_turn_runs_commands(name, model, sandbox):
    model.key = "a-key-that-the-server-requires"
    cli = sandbox.prepare(name)
    model.on("SUMS", shell("expr 40 + 2"), [shell("expr 50 + 3"), shell("rtk --version")], "All added up.")

    done = sandbox.run(cli.headless("do the SUMS", *cli.unasked), check=True)

    assert "All added up." in done.stdout
    assert len(model.turns) == 3
    first, *both = model.turns[-1].results
    assert "42" in first
    assert "53" in "".join(both)
    assert "rtk 1." in "".join(both)
    assert model.turns[0].system


@pytest.mark.parametrize("name", EVERY_CLI)
def test_terminal_reaches_the_prompt_with_no_dialog(name, model, sandbox, terminal):
    cli = sandbox.prepare(name)
    model.on("FIRST", held := Held("The first answer."))
    model.on("SECOND", "The second answer.")

    screen = terminal([name])
    screen.wait(cli.ready)
    screen.submit("say FIRST")
    held.wait()
    assert "The first answer." not in screen.screen()
    held.release()
    screen.wait("The first answer.")
    screen.submit("say SECOND")
    screen.wait("The second answer.")
    assert len(model.turns) == 2


@pytest.mark.parametrize("name", [param for param in EVERY_CLI if param.values[0] != "codex"])
def test_file_tools_fit_each_cli(name, model, sandbox):
    cli = sandbox.prepare(name)
    readme, new = sandbox.project / "README.md", sandbox.project / "new.txt"
    model.on("FILES", read(readme), edit(readme, "hello", "goodbye"), write(new, "fresh\n"))

    sandbox.run(cli.headless("change the FILES", *cli.unasked), check=True)

    assert "hello" in model.turns[-1].results[0]
    assert (readme.read_text(), new.read_text()) == ("goodbye\n", "fresh\n")


@pytest.mark.parametrize("name", [param for param in EVERY_CLI if param.values[0] != "pi"])
def test_a_subagent_plays_its_own_script(name, model, sandbox):
    cli = sandbox.prepare(name)

    def after_the_subagent(request):
        model.wait_for(lambda request: "1234" in "".join(request.results))
        return "Delegated."

    extra = {"subagent_type": "worker", "await": True} if name == "droid" else {}
    model.on("DELEGATE", subagent("do the SUBTASK", **extra), after_the_subagent)
    model.on("SUBTASK", shell("expr 1200 + 34"), "Subtask done.")

    sandbox.run(cli.headless("please DELEGATE", *cli.unasked), check=True)

    inner = model.wait_for(lambda request: "1234" in "".join(request.results), timeout=0)
    assert "please DELEGATE" not in inner.text
    assert (model.turns[0].kind, inner.kind) == ("main", "subagent")
    assert all(turn.kind == "main" for turn in model.turns if "please DELEGATE" in turn.text)


FORKING_MOD = """
export function register(on) {
  on("turn.complete", async ($, event, next) => {
    const answer = await $.model.fork({ prompt: "a side QUESTION" });
    await $.model.fork({ prompt: `you said ${answer.text}` });
    return next(event);
  });
}
"""


def test_a_fork_is_no_turn(model, sandbox):
    cli = sandbox.prepare("claude")
    sandbox.write("mod/.claude-plugin/plugin.json", {"name": "forker"})
    sandbox.write("mod/hooks/hooks.json", {"modules": ["./register.js"]})
    sandbox.write("mod/hooks/register.js", FORKING_MOD)
    model.on_side("QUESTION", "the side answer")

    sandbox.run(cli.headless("hello", "--plugin-dir", "mod"), check=True)

    assert [request.kind for request in model.requests] == ["main", "fork", "fork"]
    assert "you said the side answer" in model.requests[-1].new_text
    assert len(model.turns) == 1


@pytest.mark.parametrize("name", EVERY_CLI)
def test_a_scripted_error_reaches_the_person(name, model, sandbox):
    cli = sandbox.prepare(name)
    model.on("FAIL", error("the scripted outage"))

    done = sandbox.run(cli.headless("please FAIL"))

    assert ("Exec failed" if name == "droid" else "the scripted outage") in done.stdout + done.stderr
