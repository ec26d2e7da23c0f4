"""Whether pi will begin by asking the person to trust the folder."""

import os

from plugloom.adapters.common.files import Files
from plugloom.adapters.common.launch import Launch

_ANSWERS = {"--approve", "-a", "--no-approve", "-na"}
_IN_NEED = ("settings.json", "mcp.json", "extensions", "skills", "prompts", "themes", "SYSTEM.md", "APPEND_SYSTEM.md")


def asks_for_trust(launch: Launch) -> bool:
    if launch.notes.headless or _ANSWERS.intersection(launch.args) or not _has_something_to_load(launch):
        return False
    own = launch.cli_folder("PI_CODING_AGENT_DIR", ".pi/agent")
    if Files().json(own / "settings.json").get("defaultProjectTrust", "ask") != "ask":
        return False
    answers = Files().json(own / "trust.json")
    return all(answers.get(str(folder)) is None for folder in (launch.cwd, *launch.cwd.parents))


def _has_something_to_load(launch: Launch) -> bool:
    skills = [folder / ".agents/skills" for folder in (launch.cwd, *launch.cwd.parents) if folder != launch.home]
    return any(map(os.path.exists, [*skills, *(launch.cwd / ".pi" / name for name in _IN_NEED)]))
