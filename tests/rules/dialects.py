"""How a person writes generated rules for each CLI.

With `lenient`, all else is allowed, so that only a rule stops a call. Without it, the CLI asks about all else.
"""

import json
import sys
from pathlib import Path

from tests.claude.ways import ON_HOOKS
from tests.conformance.driver import Driver
from tests.conformance.drivers.qwen import LINGERING_BASH
from tests.rules.generating import COMMANDS, TOOLS

BOTH = ("ask", "deny")
SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("server.py")), *TOOLS]}


class Dialect(Driver):
    """With no `dialog`, it runs headless, where what would ask is refused."""

    answers = (("command", BOTH), ("write", BOTH), ("read", BOTH), ("tool", ("ask",)))  # a denied tool is not offered
    file_tools = True

    def __init__(self, rules, lenient):
        self.rules, self.lenient = rules, lenient
        self.extra = {}
        """More arguments for the shell tool."""

    def listed(self, says, **forms):
        """The rules that say this, each in the form for its kind."""
        return [
            forms[kind].format(COMMANDS.get(topic, topic), variable=topic.upper())
            for (kind, topic), answer in self.rules.items()
            if answer == says
        ]


class Claude(Dialect):
    cli = "claude"

    def settings(self, box, hook):
        self.args = [f"--mcp-config={json.dumps({'mcpServers': {'db': SERVER}})}"]
        forms = {"command": "Bash({}:*)", "write": "Edit(./{}/**)", "read": "Read(./{}/**)", "tool": "mcp__db__{}"}
        allowed = ["Bash", "Edit", "Read", "mcp__db"] * self.lenient
        return {"permissions": {"allow": allowed, **{says: self.listed(says, **forms) for says in BOTH}}}


class ClaudeOnHooks(Claude):
    def settings(self, box, hook):
        ON_HOOKS.install(box)
        return super().settings(box, hook)


class Codex(Dialect):
    cli = "codex"
    answers = (("command", BOTH), ("tool", ("ask",)))
    file_tools = False
    dialog = "esc to cancel"

    def settings(self, box, hook):
        self.extra = {} if self.lenient else {"sandbox_permissions": "require_escalated", "justification": "It must."}
        lines = [
            f"prefix_rule(pattern={command.split()}, decision={decision!r})\n"
            for says, decision in (("ask", "prompt"), ("deny", "forbidden"))
            for command in self.listed(says, command="{}", tool="")
            if command
        ]
        box.write(box.home / ".codex/rules/own.rules", "".join(lines))
        tools = {topic: {"approval_mode": "prompt"} for kind, topic in self.rules if kind == "tool"}
        modes = {"tools": tools, "default_tools_approval_mode": "approve" if self.lenient else "auto"}
        return {"sandbox_mode": "workspace-write", "mcp_servers": {"db": SERVER | modes | {"required": True}}}


class Qwen(Dialect):
    cli = "qwen"
    dialog = "Waiting for user confirmation"

    def settings(self, box, hook):
        box.write(box.bin / "bash", LINGERING_BASH, executable=True)
        forms = {"command": "Bash({} *)", "write": "Edit(./{}/**)", "read": "Read(/${variable}/**)"}
        rules = {says: self.listed(says, tool="mcp__db__{}", **forms) for says in BOTH}
        return {
            "permissions": {"allow": ["Bash", "Edit", "Read", "mcp__db"] * self.lenient, **rules},
            "mcpServers": {"db": SERVER | {"alwaysLoadTools": True}},
            "model": {"skipLoopDetection": True},
        }


class Copilot(Dialect):
    cli = "copilot"
    answers = (("command", ("deny",)), ("write", ("deny",)), ("tool", ("deny",)))

    def settings(self, box, hook):
        denied = self.listed("deny", command="shell({}:*)", write="write({}/**)", tool="db({})")
        box.write(box.home / ".copilot/mcp-config.json", {"mcpServers": {"db": SERVER | {"tools": ["*"]}}})
        self.args = [f"--deny-tool={rule}" for rule in denied] + ["--allow-all-tools"] * self.lenient
        return {}


class OpenCode(Dialect):
    cli = "opencode"
    dialog = "Permission required"

    def settings(self, box, hook):
        usual = "allow" if self.lenient else "ask"
        permission = {"*": usual, "bash": {"*": usual}, "edit": {"*": usual}, "read": {"*": usual}}
        for (kind, topic), says in self.rules.items():
            if kind == "command":
                permission["bash"][f"{COMMANDS[topic]} *"] = says
            elif kind == "tool":
                permission[f"db_{topic}"] = says
            else:
                permission["edit" if kind == "write" else "read"][f"*{topic}/*"] = says
        return {
            "permission": permission,
            "mcp": {"db": {"type": "local", "command": [SERVER["command"], *SERVER["args"]]}},
        }


class Kilo(OpenCode):
    cli = "kilo"

    def settings(self, box, hook):
        settings = super().settings(box, hook)
        del settings["permission"]["*"]  # it would follow the sandbox's own `bash` key, and so beat those rules
        return settings


class Gemini(Dialect):
    cli = "gemini"
    answers = (("command", BOTH), ("tool", ("ask",)))
    dialog = "Allow once"

    def settings(self, box, hook):
        rules = [{"toolName": "*", "decision": "allow", "priority": 1, "allowRedirection": True}] * self.lenient
        for (kind, topic), says in self.rules.items():
            about = {"mcpName": "db", "toolName": topic}
            if kind == "command":
                about = {"toolName": "run_shell_command", "commandPrefix": COMMANDS[topic]}
            rules.append(about | {"decision": "deny" if says == "deny" else "ask_user", "priority": 500})
        tables = ("".join(f"{key} = {json.dumps(value)}\n" for key, value in rule.items()) for rule in rules)
        box.write(box.home / ".gemini/policies/own.toml", "".join(f"[[rule]]\n{table}" for table in tables))
        return {"mcpServers": {"db": SERVER}, "model": {"disableLoopDetection": True}}
