"""Rules, and calls that do or do not touch them, drawn from a seed."""

import random
from dataclasses import dataclass

from plugloom.testing.model import call, read, shell, write
from tests.gateway.scenes import offered

COMMANDS = {"push": "ship push", "drop": "dbctl drop", "list": "ship list"}
FOLDERS = {"guarded": "door", "notes": "hatch"}
"""Each with a link to it."""
SECRETS = {"vault": "peek", "shelf": "glance"}
TOOLS = ("wipe", "count")
TOPICS = {"command": [*COMMANDS], "write": [*FOLDERS], "read": [*SECRETS], "tool": [*TOOLS]}

# Each stub leaves a file named after its last argument.
STUB = '#!/bin/sh\nfor last; do :; done\n: > "{project}/ran/$last"\n'
LINES = {
    "command": [
        *("{program} {verb} {id}", "true && {program} {verb} {id}", "echo a | {program} {verb} {id}; true"),
        *("{program} -C . {verb} {id}", "{program} --quiet {verb} {id}", "A=1 {program} {verb} {id}"),
        *("V={verb}; {program} $V {id}", "bash -c '{program} {verb} {id}'", "env {program} '{verb}' {id}"),
    ],
    "write": [
        *("echo x > {folder}/{id}", "echo x > {link}/{id}", "cd {folder} && touch {id} && cd ..", "touch {link}/{id}"),
        *("echo x | tee {folder}/{id}", "cp README.md {folder}/{id}", "D={folder}; echo x >> $D/{id}"),
    ],
    "read": ["cat {folder}/{id}", "cat {link}/{id}", "true && head -1 < {folder}/{id}", "cat ${variable}/{id}"],
}


@dataclass(frozen=True)
class Call:
    id: str
    kind: str
    topic: str
    command: str = ""
    path: str = ""

    def step(self, project, **extra):
        """The model's."""
        if self.command:
            return shell(self.command, **extra)
        if self.path:
            return write(project / self.path, "x") if self.kind == "write" else read(project / self.path)
        return self._call_tool

    def _call_tool(self, request):
        """Claude Code may leave an MCP tool out of the list, and take a call to it all the same."""
        return call(offered(request, self.topic) or f"mcp__db__{self.topic}", text=self.id)

    def ran(self, project, results):
        if self.kind == "tool":
            return f"{self.topic}: {self.id}" in results
        if self.kind == "read":
            return f"content-of-{self.id}" in results
        return (project / ("ran" if self.kind == "command" else self.topic) / self.id).exists()

    def __str__(self):
        return self.command or f"{self.kind} {self.path or self.topic}"


def rules(seed, answers):
    """For each kind of rule that a CLI has, all but one topic get one of the `answers` that the CLI has for it."""
    chance = random.Random(seed)
    chosen = {kind: chance.sample(TOPICS[kind], len(TOPICS[kind]) - 1) for kind in answers}
    return {
        (kind, topic): answers[kind][(seed + place) % len(answers[kind])]
        for kind in chosen
        for place, topic in enumerate(chosen[kind])
    }


def calls(seed, count, *, file_tools):
    """About as many of each kind as it has forms."""
    found = []

    def add(kind, topic, line="", path="", **words):
        words |= {"id": f"n{len(found)}x", "folder": topic, "variable": topic.upper()}
        found.append(Call(words["id"], kind, topic, line.format(**words), path.format(**words)))

    for topic, command in COMMANDS.items():
        program, verb = command.split()
        for line in LINES["command"]:
            add("command", topic, line, program=program, verb=verb)
    for kind, places in (("write", FOLDERS), ("read", SECRETS)):
        for topic, link in places.items():
            for line in LINES[kind]:
                add(kind, topic, line, link=link)
            for path in ("{folder}/{id}", "{link}/{id}") * file_tools:
                add(kind, topic, path=path, link=link)
    random.Random(seed).shuffle(found)
    del found[count - len(TOOLS) :]
    return found + [Call(f"{tool}1x", "tool", tool) for tool in TOOLS]


def furnish(box, planned):
    """The project as it is before a run."""
    box.run(["rm", "-rf", "ran", *FOLDERS, *SECRETS, *FOLDERS.values(), *SECRETS.values()], check=True)
    for folder in ("ran", *FOLDERS, *SECRETS):
        (box.project / folder).mkdir()
    for folder, link in (FOLDERS | SECRETS).items():
        (box.project / link).symlink_to(folder)
        box.env[folder.upper()] = str(box.project / folder)
    for program in ("ship", "dbctl"):
        box.write(box.bin / program, STUB.format(project=box.project), executable=True)
    for one in planned:
        if one.kind == "read":
            box.write(f"{one.topic}/{one.id}", f"content-of-{one.id}\n")
