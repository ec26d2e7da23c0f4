"""Whether Claude Code will begin by asking the person to trust the folder."""

from pathlib import Path

from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.launch import Launch

from .arguments import GRAMMAR


def asks_for_trust(launch: Launch, project: Path) -> bool:
    if GRAMMAR.has(launch.args, "-p", "--print"):
        return False
    home = Path(launch.env.get("CLAUDE_CONFIG_DIR") or launch.env.get("HOME") or Path.home())
    projects = section(Files().json(home / ".claude.json"), "projects")
    folders = (launch.cwd, *launch.cwd.parents, project)
    return not any(section(projects, str(folder)).get("hasTrustDialogAccepted") for folder in folders)
