"""Codex's tool calls in the neutral form, in each shape that its transcripts have had."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import Json, raw_of, text_of
from plugloom.adapters.common.tools import ToolNames, edit_of, patching, tool_status
from plugloom.model.events import ToolCall, ToolFinished

TOOLS = ToolNames(
    {"exec_command": "Bash", "spawn_agent": "Agent", "view_image": "Read", "request_user_input": "AskUserQuestion"},
    {"exec_command": {"cmd": "command"}, "spawn_agent": {"message": "prompt"}, "view_image": {"path": "file_path"}},
)
_OUTPUT_HEAD = re.compile(r"(?:(?:Chunk ID|Wall time|Process|Exit code|Original token|Total output)\b.*\n)+Output:\n")
_SCRIPT_CALL = re.compile(r"\btools\s*[.\[]")
_SCRIPT_COMMAND = re.compile(
    r"""\btools\.(?:exec_command|shell_command)\(\s*\{[^{}]*?\b(?:cmd|command)["']?\s*:\s*"""
    r"""(?:("(?:[^"\\\n]|\\["\\/bfnrtu])*")|'([^'\\]*)'|`([^`\\$]*)`)\s*[,}]"""
)


def model_call(payload: Json, cwd: Path) -> ToolCall:
    """A call as the model made it."""
    id = str(payload["call_id"])
    if payload["type"] == "local_shell_call":
        return _shell(payload["action"]["command"], id)
    name = str(payload["name"])
    args = dict(json.loads(payload["arguments"])) if "arguments" in payload else {"input": payload["input"]}
    if name in ("shell", "shell_command"):
        return _shell(args["command"], id)
    call = TOOLS.call(name, args, id, cwd)
    if name == "apply_patch":
        return patching(call, args.get("input", ""), cwd)
    if name == "write_stdin" and (typed := args.get("chars", "").strip("\x03\x04 \r\n")):
        return replace(call, tool="Bash", args={"command": typed})
    return call


def is_typed(call: ToolCall) -> bool:
    """Whether this is text typed into a program that is already running, which may well be a shell."""
    return call.tool == "Bash" and raw_of(call)["tool"] == "write_stdin"


def result(call: ToolCall, output: str) -> ToolFinished:
    """From what the model was shown."""
    if output.startswith('{"output":'):
        wrapped = json.loads(output)
        failed = section(wrapped, "metadata").get("exit_code")
        return ToolFinished(call, tool_status(failed=failed), text_of(wrapped["output"]))
    if not (found := _OUTPUT_HEAD.match(output)):
        return ToolFinished(call, text=output)
    head = found[0]
    status = tool_status(failed=re.search(r"code:? -?[1-9]", head), pending="Process running" in head)
    return ToolFinished(call, status, output.removeprefix(head))


def completed(item: Json) -> ToolFinished | None:
    """A call as Codex ran it, even from inside a script. None for an item of another kind."""
    id = str(item["id"])
    status = tool_status(failed=item.get("exit_code") or item.get("status") in ("failed", "declined"))
    match item["type"]:
        case "CommandExecution":
            return ToolFinished(_shell(item["command"], id), status, text_of(item.get("aggregated_output")))
        case "FileChange":
            parts = tuple(_change(path, change) for path, change in item["changes"].items())
            return ToolFinished(replace(parts[0], id=id, parts=parts), status, text_of(item.get("stdout")))
        case "McpToolCall":
            call = ToolCall(f"mcp__{item['server']}__{item['tool']}", dict(item.get("arguments") or {}), id)
            return ToolFinished(call, status, text_of(section(item, "result").get("content")))
    return None


def script_commands(script: ToolCall) -> tuple[list[ToolCall], bool]:
    """The commands that a script for the JavaScript `exec` tool spells out, and whether it makes no other calls."""
    source = str(script.args.get("input", ""))
    calls = [
        _shell(json.loads(double) if double else single or template, f"{script.id}/{number}")
        for number, (double, single, template) in enumerate(_SCRIPT_COMMAND.findall(source))
    ]
    return calls, len(calls) == len(_SCRIPT_CALL.findall(source))


def _shell(command: Any, id: str) -> ToolCall:
    if isinstance(command, str):
        text = command
    elif len(command) == 3 and command[1] in ("-c", "-lc"):
        text = str(command[2])
    else:
        text = shlex.join(command)
    return ToolCall("Bash", {"command": text}, id)


def _change(path: str, change: Json) -> ToolCall:
    if (diff := change.get("unified_diff")) is None:
        return ToolCall("Write", {"file_path": path, "content": text_of(change.get("content"))})
    return ToolCall("Edit", {"file_path": path, **edit_of(diff)})
