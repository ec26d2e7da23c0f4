"""The calls that plainly write nothing. They need no snapshot, so a CLI is not kept waiting for them.

The pattern is JavaScript too, as a bridge applies it before it asks the host.
"""

import re

from .events import ToolCall

READING_TOOLS = (
    *("Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch", "ToolSearch", "Skill", "TaskOutput", "BashOutput"),
    *("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"),
    *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode"),
    *("Agent", "Task"),  # a subagent's own calls are reported one by one
)

_PROGRAM = (
    r"(?:ls|cat|head|tail|wc|grep|rg|nl|pwd|cd|echo|true|sleep|which|stat|du|diff|cut|tr|expr"
    r"|git (?:status|log|diff|show|blame|ls-files|rev-parse)|sed -n '?[0-9,]+p'?)"
)
_WORD = r"""(?:[\w./*?=:,@%+~^-]|'[^']*'|"[^"$`\\]*")+"""
_COMMAND = rf"{_PROGRAM}(?: +(?:2>&1|2>/dev/null|{_WORD}))*"
_NO_WRITING_OPTION = r"(?![\s\S]*(?:--output|--pre|\bsed [^|;&]* -[^n]))"
READING_COMMAND = rf"^{_NO_WRITING_OPTION} *{_COMMAND}(?: *(?:&&|\|\|?|;) *{_COMMAND})* *$"
LONGEST_COMMAND = 1000

_READING_COMMAND = re.compile(READING_COMMAND)


def writes_nothing(call: ToolCall) -> bool:
    if call.command is None:
        return call.tool in READING_TOOLS
    return len(call.command) <= LONGEST_COMMAND and bool(_READING_COMMAND.search(call.command))
