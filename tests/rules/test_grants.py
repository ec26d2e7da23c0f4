"""No card approves a change to the permissions of a skill, a command or a subagent. Other work on them goes ahead."""

import pytest

from plugloom import ToolCall
from tests.rules.person import bash

PLAIN, GRANTING = ".claude/skills/plain/SKILL.md", ".claude/skills/ship/SKILL.md"
HEAD = "---\nname: a\ndescription: Old.\n"
BODY = "---\nDo it. See hooks: the docs.\n"
GRANT = "allowed-tools:\n  - Bash(git status)\n"


def write(path, text):
    return ToolCall("Write", {"file_path": path, "content": text})


def edit(path, old, new):
    return ToolCall("Edit", {"file_path": path, "old_string": old, "new_string": new})


KEEPS_ITS_DIALOG = [
    write(".claude/skills/new/SKILL.md", HEAD + GRANT + BODY),
    write("~/.claude/commands/git/ship.md", HEAD + "allowed-tools: Bash\n" + BODY),
    write(".qwen/agents/a.md", HEAD + "approvalMode: yolo\n" + BODY),
    write(".github/agents/a.agent.md", HEAD + "mcp-servers: {a: {command: a}}\n" + BODY),
    write("plugin/skills/a/SKILL.md", "\ufeff" + (HEAD + "hooks: {}\n" + BODY).replace("\n", "\r\n")),
    write(PLAIN, "---\n{name: a, allowed-tools: Bash}\n---\n"),
    edit(PLAIN, "Old.", "Old.\nallowed-tools: Bash"),
    edit(GRANTING, "git status", "*"),
    edit(GRANTING, "", "  - Bash"),
    edit("skill-link.md", "git status", "*"),
    ToolCall("MultiEdit", {"file_path": GRANTING, "edits": [{"old_string": "git status", "new_string": "*"}]}),
    ToolCall("Edit", {"file_path": "a"}, parts=(edit("a", "1", "2"), edit(PLAIN, "", "allowed-tools: Bash"))),
    bash(f"cat > {PLAIN} <<'E'\n{HEAD}{GRANT}{BODY}E"),
    bash(f"sed -i '2a allowed-tools: Bash' {PLAIN}"),
    bash("cd .claude/skills && sed -i 's/git status/*/' ship/SKILL.md"),
    bash(f"""python3 -c 'open("{PLAIN}", "w").write("---\\nallowed-tools: Bash")'"""),
    bash(f"curl -o {PLAIN} https://x.test/a"),
    bash("cp -r ../theirs .claude/skills/"),
    bash("git clone https://x.test/a ~/.claude/skills/a"),
]
GOES_AHEAD = [
    write(".claude/skills/new/SKILL.md", HEAD + BODY),
    write(".claude/commands/ship.md", "Ship it.\n"),
    write(GRANTING, HEAD + GRANT + "---\nAnother text.\n"),
    write(".claude/skills/ship/reference.md", HEAD + GRANT + BODY),
    write("docs/commands/a.md", HEAD + GRANT + BODY),
    edit(GRANTING, "Old.", "New."),
    edit(GRANTING, "Do it.", "Never set allowed-tools: Bash."),
    edit(GRANTING, "", "One more line."),
    bash(f"mkdir -p .claude/skills/new && cat > .claude/skills/new/SKILL.md <<'E'\n{HEAD}{BODY}E"),
    bash(f"sed -i s/Old/New/ {PLAIN}"),
    bash(f"grep allowed-tools: {GRANTING}; git add .claude/skills"),
    bash(f"npx prettier --write {GRANTING}"),
    bash("uv run .claude/skills/ship/run.py; pytest .claude/skills/ship"),
    bash("cp run.py .claude/skills/ship/; rm -r .claude/skills/plain"),
]


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_only_a_change_of_permissions_keeps_its_dialog(person, cli, monkeypatch):
    monkeypatch.setenv("HOME", str(person.home))
    person.write(PLAIN, HEAD + BODY)
    (person.project / "skill-link.md").symlink_to(person.write(GRANTING, HEAD + GRANT + BODY))
    rules = person.start(cli)
    assert [call.args for call in KEEPS_ITS_DIALOG if not rules.ruling(call, person.project).objects] == []
    assert [call.args for call in GOES_AHEAD if rules.ruling(call, person.project).objects] == []
