"""The one place where permissions are decided. Each function gives the reason to refuse, or None."""

from .events import PermissionAsked, ToolCalled

_FOR_THE_PERSON = frozenset({"AskUserQuestion", "ExitPlanMode", "EnterPlanMode"})
_READING = frozenset({"Read", "Grep", "Glob", "WebFetch", "WebSearch"})


def refuse_approval(event: PermissionAsked, *, granted: bool, planning: bool) -> str | None:
    if not granted:
        return "the person has not granted this arrow approvals"
    if event.for_person or event.call.tool in _FOR_THE_PERSON:
        return "this question is for the person"
    if event.ruled:
        return "one of the person's own rules or hooks asks"
    if planning and event.call.tool not in _READING:
        return "plan mode is on"
    return None


def refuse_rewrite(event: ToolCalled, *, approved: bool) -> str | None:
    """A rewrite adds no prompt, removes none, and never gets past a deny.

    `approved` says that an arrow would approve the original, were the CLI to ask about it.
    """
    if event.verdict == "allow":
        return None
    if event.verdict == "deny":
        return "the CLI denies the original"
    if event.ruled:
        return "one of the person's own rules or hooks has a say on the original"
    if approved:
        return None
    if event.verdict == "ask":
        return "the CLI asks about the original, and the dialog must show what the model wrote"
    return "the CLI's verdict on the original is unknown, and dangerous mode is off"
