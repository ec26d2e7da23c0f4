"""How each adapter reads its CLI's arguments."""

import shlex

import pytest

from plugloom import adapters
from plugloom.adapters.claude.arguments import GRAMMAR


@pytest.mark.parametrize(
    ("cli", "args", "session", "resumed"),
    [
        ("codex", "-m gpt 'fix it'", "S", "resume S -m gpt"),
        ("codex", "resume --last -c a=1 'go on' -i a.png", "S", "resume S -c a=1"),
        ("codex", "fork OLD --worktree", "S", "resume S"),
        ("codex", "resume OLD 'go on'", "", "resume OLD"),
        ("codex", "resume --last 'go on'", "", "resume --last"),
        ("codex", "exec 'fix it'", "S", None),
        ("qwen", "-i 'fix it' -m q --continue", "S", "--resume=S -m q"),
        ("qwen", "--session-id OLD --yolo", "S", "--resume=S --yolo"),
        ("gemini", "'fix it' -r latest -e one", "S", "--resume=S -e one"),
        ("copilot", "-i 'fix it' --resume --deny-tool a b", "S", "--resume=S --deny-tool a b"),
        ("cursor", "--model m 'fix it'", "S", "--resume=S --model m"),
        ("auggie", "-c 'fix it'", "S", "--resume=S"),
        ("amp", "", "S", None),
        ("opencode", "--prompt go -m a/b sub", "ID", "--session ID -m a/b sub"),
        ("opencode", "-c --fork --agent plan", "ID", "--session ID --agent plan"),
        ("opencode", "-s OLD --prompt=go", "", "-s OLD"),
        ("opencode", "run fix it --format json", "ID", "--session ID"),
        ("kilo", "--session=OLD --cloud-fork --worktree w", "ID", "--session ID --worktree w"),
        ("pi", "-c --thinking high @notes.md go", "ID", "--session ID --thinking high"),
        ("pi", "--verbose go -e own.ts", "ID", "--session ID --verbose -e own.ts"),
        ("pi", "--fork OLD go", "", "--fork OLD"),
        ("pi", "--no-session", "ID", None),
    ],
)
def test_resume_drops_the_first_prompt_and_keeps_the_flags(cli, args, session, resumed):
    assert adapters.find(cli).resume(shlex.split(args), session) == (resumed and shlex.split(resumed))


@pytest.mark.parametrize(
    ("line", "is_session"),
    [
        ("codex -c a=1 login", False),
        ("codex exec --help", False),
        ("codex -p login", True),
        ("codex exec login", True),
        ("qwen mcp list", False),
        ("qwen -p mcp", True),
        ("gemini --list-sessions", False),
        ("copilot -p help", True),
        ("opencode run models", True),
        ("opencode --agent debug", True),
        ("opencode --print-logs auth login", False),
        ("opencode run --attach http://localhost:4096 go", False),
        ("opencode run --help", False),
        ("kilo daemon status", False),
        ("pi -p list", True),
        ("pi --list-models", False),
        ("pi install npm:x", False),
    ],
)
def test_other_commands_make_no_agent(line, is_session):
    cli, *args = line.split()
    assert adapters.find(cli).is_session(args) == is_session


@pytest.mark.parametrize(
    ("args", "left"),
    [
        ("--allowedTools Read --model x go", "go --allowedTools Read"),
        ("-p --add-dir a --debug --model x go", "-p go --add-dir a --debug"),
        ("--tools=Read --model x go", "--tools=Read go"),
        ("--tools Read --model x -- go", "--tools Read -- go"),
    ],
)
def test_dropping_a_flag_leaves_the_prompt_a_prompt(args, left):
    assert GRAMMAR.without(args.split(), "--model") == left.split()
