"""A model server that plays a script, so that real CLIs can be tested with no account and no network.

with ScriptedModel() as model:
    model.on("LIST-FILES", shell("ls"), "Those are the files.")
    ...  # point a CLI at model.url and prompt it with LIST-FILES
    assert "README.md" in model.turns[-1].results[0]
"""

from .intents import Intent, edit, read, shell, subagent, write
from .replies import Call, Held, Reply, Usage, call, error
from .request import Part, Request, Tool
from .server import ScriptedModel

__all__ = [
    "Call",
    "Held",
    "Intent",
    "Part",
    "Reply",
    "Request",
    "ScriptedModel",
    "Tool",
    "Usage",
    "call",
    "edit",
    "error",
    "read",
    "shell",
    "subagent",
    "write",
]
