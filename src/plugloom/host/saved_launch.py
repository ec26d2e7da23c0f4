"""`launch.json` in a launch folder, from which a later host takes the agent on."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from plugloom.adapters.common.base import Launch
from plugloom.launch.processes import Process
from plugloom.saving import save_file

_WORTH_SAVING = re.compile(r"(.*_)?(PATH|HOME|DIR)|LANG|LC_\w+|SHELL|TMPDIR|TMUX|USER")


class SavedLaunch(BaseModel):
    launch: Launch
    launcher: Process | None = None
    cli: Process | None = None
    defaults: dict[str, dict[str, Any]] = {}

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / "launch.json").read_bytes())
        except (OSError, ValueError):
            return None

    def save(self) -> None:
        env = {name: value for name, value in self.launch.env.items() if _WORTH_SAVING.fullmatch(name)}
        text = self.model_copy(update={"launch": replace(self.launch, env=env)}).model_dump_json()
        save_file(self.launch.folder / "launch.json", text, private=True, durable=False)

    def live_processes(self) -> list[Process]:
        return [process for process in (self.launcher, self.cli) if process and process.alive]
