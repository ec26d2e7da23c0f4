"""What a tool call is doing, in a few words."""

import re

from plugloom import ToolCall, mask_secrets, one_line

_WIDTH = 110  # room for 50 characters of double width


def label(call: ToolCall) -> str:
    return one_line(_doing(call), _WIDTH)


def _doing(call: ToolCall) -> str:
    def given(name: str, length: int) -> str:
        value = call.args.get(name)
        return mask_secrets(value[:1000]).strip()[:length] if isinstance(value, str) else ""

    if call.path:
        short = "/".join([part for part in re.split(r"[/\\]", call.path) if part][-2:])
        return f"{'editing' if call.edits else 'reading'} {short}"
    match call.tool:
        case "Grep" | "Glob":
            return f"searching {given('pattern', 30)}"
        case "WebSearch":
            return f"searching {given('query', 30)}"
        case "WebFetch":
            return f"fetching {given('url', 50)}"
        case "Bash":
            return f"running {given('description', 100) or given('command', 50)}"
    server, _, tool = call.tool.removeprefix("mcp__").rpartition("__")
    if "playwright" in server.lower() or tool.startswith("browser_"):
        return f"browser: {tool.removeprefix('browser_').removeprefix('playwright_')}"
    return f"{server}: {tool}" if server else tool
