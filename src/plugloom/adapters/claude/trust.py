"""Whether Claude Code will begin by asking the person to trust the folder."""

from pathlib import Path

from plugloom.adapters.common.files import Files, section
from plugloom.adapters.launch import Launch


def is_untrusted(launch: Launch, project: Path) -> bool:
    home = Path(launch.env.get("CLAUDE_CONFIG_DIR") or launch.env.get("HOME") or Path.home())
    projects = section(Files().json(home / ".claude.json"), "projects")
    folders = (launch.cwd, *launch.cwd.parents, project)
    return not any(section(projects, str(folder)).get("hasTrustDialogAccepted") for folder in folders)
