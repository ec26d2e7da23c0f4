"""A model server that plays a script, so that real CLIs can be tested with no account and no network.

with ScriptedModel() as model:
    model.on("LIST-FILES", shell("ls"), "Those are the files.")
    ...  # point a CLI at model.url and prompt it with LIST-FILES
    assert "README.md" in model.turns[-1].results[0]
"""

from .replies import Call, Held, Reply, Shell, Usage, call, error, shell
from .request import Part, Request, Tool
from .server import ScriptedModel

__all__ = [
    "Call",
    "Held",
    "Part",
    "Reply",
    "Request",
    "ScriptedModel",
    "Shell",
    "Tool",
    "Usage",
    "call",
    "error",
    "shell",
]
