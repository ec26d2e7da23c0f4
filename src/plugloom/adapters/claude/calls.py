"""Claude Code's tool calls and token counts in the neutral form, which for most of them is its own."""

from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import Json
from plugloom.model.events import ToolCall, Usage

MONITOR_STREAMS = "Monitor reports each line as it comes, which a rewritten command may not do"


def tool_call(tool: str, args: Json, id: str = "") -> ToolCall:
    """Monitor runs a shell command in the background, so rules on commands must meet it."""
    if tool == "Monitor" and isinstance(args.get("command"), str):
        return ToolCall("Bash", {**args, "run_in_background": True}, id, raw={"tool": tool, "args": args})
    return ToolCall(tool, args, id)


def is_monitor(call: ToolCall) -> bool:
    return section(call.raw).get("tool") == "Monitor"


def goes_on(call: ToolCall, result: object) -> bool:
    """Whether a tool has only started its work."""
    facts = section(result)
    launched = facts.get("isAsync") or facts.get("status") == "async_launched"
    return bool(launched or facts.get("backgroundTaskId") or is_monitor(call))


def usage_of(usage: Json | None) -> Usage | None:
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return Usage(*(int(usage.get(name) or 0) for name in names)) if usage else None
