"""The tripwires, and what each tells the person."""

from dataclasses import dataclass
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
        "No test run backs up the report",
        "The tests that it speaks of have not passed on the code as it now is. Run them before you rely on this work.",
    ),
}


@dataclass(frozen=True)
class Finding:
    wire: Wire
    text: str
    """With its evidence: the file and line, or the command and its result."""
    place: str = ""
    """The file or the command. One wire trips on it once a prompt at most."""
    topic: str = ""
    """What "Know this already" silences."""
    tests: str = ""
    """The names of the tests that it is about."""

    def note(self) -> Note:
        title, detail = _LESSONS[self.wire]
        text, topic = one_line(mask_secrets(self.text), 300), one_line(mask_secrets(self.topic), 120)
        return Note(text, "Heads up", title, detail, topic, self.wire)
