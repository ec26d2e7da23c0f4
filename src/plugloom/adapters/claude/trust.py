"""Whether Claude Code will begin by asking the person to trust the folder."""

from collections.abc import Iterable
from pathlib import Path

from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.launch import Launch

from .arguments import GRAMMAR


def asks_for_trust(launch: Launch, project: Path) -> bool:
    if GRAMMAR.has(launch.args, "-p", "--print"):
        return False
    return not is_trusted(state_file(launch), (launch.cwd, *launch.cwd.parents, project))


def state_file(launch: Launch) -> Path:
    return Path(launch.env.get("CLAUDE_CONFIG_DIR") or launch.home, ".claude.json")


def is_trusted(state: Path, folders: Iterable[Path]) -> bool:
    projects = section(Files().json(state), "projects")
    return any(section(projects, str(folder)).get("hasTrustDialogAccepted") for folder in folders)
