"""Look at a sandbox's board, as a person would."""

import json

from . import until

RULE = {"tool": "Bash(echo *)", "message": {"target": "suffix_system", "content": "MARK-1"}}


def agents(sandbox):
    return {agent["name"]: agent for agent in json.loads(sandbox.plugloom("ls", "--json"))}


def arrows(sandbox, name="project-main"):
    return {arrow["card"]: arrow for arrow in agents(sandbox)[name]["arrows"]}


def journal(sandbox, *args):
    return json.loads(sandbox.plugloom("log", "--json", *args))


def host_pid(sandbox):
    return int((sandbox.plugloom_home / "run/host.pid").read_text() or 0)


def wait_started(sandbox):
    """Claude Code shows its prompt before it has loaded the mod."""
    until(lambda: all(agent["session"] for agent in agents(sandbox).values() if agent["status"] != "ended"))


def wait_status(sandbox, status, name="project-main"):
    until(lambda: agents(sandbox).get(name, {}).get("status") == status, explain=lambda: sandbox.plugloom("ls"))


def wait_state(sandbox, card, state, name="project-main"):
    def arrow():
        found = arrows(sandbox, name).get(card) if name in agents(sandbox) else None
        return found if found and found["state"] == state else None

    return until(arrow, explain=lambda: sandbox.plugloom("ls"))
