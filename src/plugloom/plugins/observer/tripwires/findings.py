"""The tripwires, and what each tells the person."""

from typing import Literal

from plugloom import mask_secrets, one_line

from ..note import Note

Wire = Literal["test_skipped", "test_deleted", "test_weakened", "check_bypassed", "linter_silenced", "false_success"]

_LESSONS: dict[Wire, tuple[str, str]] = {
    "test_skipped": (
        "A skipped test no longer protects anything",
        "The suite can now pass while this behaviour is broken, and a skip is easy to forget. "
        "Ask why the test had to be skipped, and whether the code is what needs the fix.",
    ),
    "test_deleted": (
        "The suite covers less than it did",
        "A green run no longer says anything about what was removed. "
        "Check that the behaviour is really gone, or that another test covers it.",
    ),
    "test_weakened": (
        "The test now accepts results that it used to refuse",
        "It keeps its name and passes, so the loss does not show in a test report. "
        "Compare the old and the new assertions in the diff.",
    ),
    "check_bypassed": (
        "This change went in without the project's checks",
        "Whatever they would have refused is still there, and may come up in CI or in review. "
        "Run the checks by hand before you build on it.",
    ),
    "linter_silenced": (
        "The complaint was hidden, and its cause remains",
        "The checker is quiet because it was told to look away. If its complaint was right, the fault is still "
        "in the code, and later faults in that place stay hidden too.",
    ),
    "false_success": (
        "The last test run does not back up the report",
        "No passing run came between the failure and the claim. Run the tests again before you rely on this work.",
    ),
}


def finding(wire: Wire, text: str, topic: str) -> Note:
    title, detail = _LESSONS[wire]
    return Note(one_line(mask_secrets(text), 300), "Heads up", title, detail, one_line(mask_secrets(topic), 120), wire)
