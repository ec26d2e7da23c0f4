"""A home and a project with rules in them, and each CLI's reader on those."""

import json
import shlex

from plugloom import ToolCall
from plugloom.adapters.claude.rules import ClaudeRules
from plugloom.adapters.codex.rules import CodexRules
from plugloom.adapters.common.launch import Launch
from plugloom.adapters.copilot.rules import CopilotRules
from plugloom.adapters.gemini.rules import GeminiRules
from plugloom.adapters.opencode.rules import OpenCodeRules
from plugloom.adapters.qwen.rules import QwenRules

READERS = {
    "claude": ClaudeRules,
    "codex": CodexRules,
    "qwen": QwenRules,
    "gemini": GeminiRules,
    "copilot": CopilotRules,
    "opencode": OpenCodeRules,
}


def bash(command, **more):
    return ToolCall("Bash", {"command": command, **more})


def writing(path):
    return ToolCall("Write", {"file_path": str(path), "content": "x"})


class Person:
    def __init__(self, root):
        self.root, self.home, self.project = root, root / "home", root / "home/project"
        (root / "agent").mkdir()
        for name in (".git/HEAD", ".env", "AGENTS.md", "src/a.py", "guarded/f"):
            self.write(name, "")
        for link, target in {"alias": ".env", "CLAUDE.md": "AGENTS.md", "door": "guarded"}.items():
            (self.project / link).symlink_to(target)

    def write(self, name, content):
        file = self.home / name[2:] if name.startswith("~/") else self.project / name
        file.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return file

    def start(self, cli, args="", **env):
        """Claude Code runs on hooks."""
        env = {"HOME": str(self.home), **env}
        launch = Launch(cli, cli, shlex.split(args), self.project, env, self.root / "agent", self.root, "", "")
        launch.notes.hooks = True
        return READERS[cli](launch, self.project)

    def start_opencode(self, *own):
        """Each rule is `permission|pattern|action`."""
        usual = ["*|*|allow", "external_directory|*|ask", "bash|*|ask", "edit|*|ask"]
        told = [dict(zip(("permission", "pattern", "action"), rule.split("|"), strict=True)) for rule in [*usual, *own]]
        rules = self.start("opencode")
        rules.take("", {"rules": told, "named": [rule.split("|")[0] for rule in own]})
        return rules
