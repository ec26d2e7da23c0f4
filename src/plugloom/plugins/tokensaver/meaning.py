"""The forms whose answer or exit code RTK changes. Each function gives the reason to leave one alone, or None."""

import os
import re
import shlex
from functools import cache
from pathlib import Path

from plugloom import git
from plugloom.shell import Command, Invocation, read_only

_FORMS = {
    "RTK drops the interpreter and its import path": ["python* -m"],
    "RTK drops what this option prints": [
        *("git --decorate", "git --date", "git --format", "git --pretty"),
        *("git add -n", "git add -v", "* --dry-run", "* --help", "* --version"),
    ],
    "this format is for programs, and RTK changes it": ["* --porcelain", "* --json", "* --output-format", "git -z"],
    "RTK holds the output back until the command ends": [
        *("* --watch", "kubectl get -w"),
        *(f"{logs} {option}" for logs in ("* logs", "docker compose logs") for option in ("-f", "--follow")),
    ],
    "RTK drops parts of the answer without saying so": [
        *("git branch", "git fetch", "git stash list", "git stash show", "git stash drop"),
        *("gh pr diff", "glab mr diff"),
    ],
}
_FILE_READERS = ("ls", "cat", "head", "tail", "wc")
_RENAMED = {"cat": "read", "head": "read", "tail": "read"}
_GIT_PROBES = {
    "diff": ("--raw", "--numstat", "--patch"),
    "show": ("--raw", "--numstat", "--patch", "--format=parents<%p>%nbody<%b>"),
    "log": ("--no-patch", "--format=trailers<%(trailers)>"),
}
"""Options that make git show what RTK may drop."""
_GIT_LOSSES = {
    r"^body<(?!>$)": "the commit message may have a body",
    r"^trailers<[^>]": "a commit message has trailers",
    r"^parents<\w+ ": "it is a merge",
    r"^:\d+ \d+ \S+ \S+ [RC]": "a file has an old name",
    r"^:(?!000000)(\d+) (?!\1|000000)": "a file has a new mode",
    r"^(-\t-|0\t0)\t": "a file is binary or empty",
}
_LONGEST_DIFF, _LONGEST_HUNK, _MOST_NAMES = 500, 100, 50
"""RTK cuts off what is longer."""
_HIDDEN_BY_LS = re.compile(r"node_modules|target|__pycache__|dist|build|v?env|coverage|Thumbs\.db")
_MAX_TEXT = 1 << 20
_DOUBTFUL_FILE = "a file is missing, over 1 MB, or not UTF-8 text"
# A CLI knows by the last program's name that its status 1 is an answer, and does not know that of rtk.
_NOT_A_FAILURE = "the CLI would take RTK's status 1 for a failure"

pattern = cache(Invocation.parse)


def of_form(command: Command, *, last: bool) -> str | None:
    """What the words alone tell."""
    if command.consumed:
        return "another program or a file takes its output"
    if any(setting.startswith("PATH=") for setting in command.env) or command.argv[:2] in (("env", "-i"), ("env", "-")):
        return "it sets its own PATH"
    call = Invocation.of(command)
    for reason, forms in _FORMS.items():
        if any(pattern(form).covers(call) for form in forms):
            return reason
    match call.program, *call.operands[:1]:
        case "git", "log" if not any(re.fullmatch(r"-\d+|-n|--max-count", option) for option in call.options):
            return "without a count, RTK drops merges and cuts the log short without saying so"
        case "git", "status" if call.options & {"-s", "--short"} and not last:
            return "RTK drops the last line break, so the next command's output would join that line"
        case "git", "diff" if call.options & {"--exit-code", "--quiet", "--no-index", "--check"}:
            return _NOT_A_FAILURE
        case "diff", *_ if last:
            return _NOT_A_FAILURE
        case "ls", *_ if len(call.operands) > 1 or call.options - {"-l", "-a", "-A", "-h", "-1"}:
            return "RTK ignores the order and the details that ls was asked for, and runs folders together"
    return None


def of_files(command: Command, cwd: Path | None) -> str | None:
    """What takes a look at the disk. `cwd` is None if an earlier command of the line may have changed things."""
    subcommand, *operands = (command.program == "git" and Invocation.of(command).operands) or ("",)
    if subcommand == "diff" and len(operands) == 2 and all(not cwd or os.path.exists(cwd / one) for one in operands):
        return f"git may compare them as plain files, and {_NOT_A_FAILURE}"
    if command.program not in _FILE_READERS and subcommand not in _GIT_PROBES:
        return None
    paths = cwd and command.literal and read_only(shlex.join(command.argv), cwd, "/")
    if not cwd or not paths:
        return "its options and files cannot be checked for what RTK would change"
    match command.program:
        case "git":
            return _lost_by_git(command, cwd)
        case "cat" if not all(map(_is_text, paths)):
            return f"{_DOUBTFUL_FILE}, and RTK may fail on it"
        case "ls" if any(_has_names_that_rtk_hides(path, Invocation.of(command)) for path in paths):
            return "RTK would hide some of the names"
    return None


def of_rewrite(original: Command, rewritten: Command) -> str | None:
    """RTK may put itself in front of a command, but not run another one: `npm run lint` is not `rtk lint`."""
    before, after = " ".join(original.argv).split(), " ".join(rewritten.argv).split()
    if [word for word in before if word != "rtk"] == [word for word in after if word != "rtk"]:
        return None
    if after[:2] == ["rtk", _RENAMED.get(before[0])]:
        return None
    return f"RTK would run another program: {' '.join(after[:4])}"


def _is_text(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size <= _MAX_TEXT and "\0" not in path.read_bytes().decode()
    except (OSError, ValueError):
        return False


def _has_names_that_rtk_hides(path: Path, ls: Invocation) -> bool:
    try:
        names = os.listdir(path)
    except OSError:
        return False
    return len(names) > _MOST_NAMES or ("-a" not in ls.options and any(map(_HIDDEN_BY_LS.fullmatch, names)))


def _lost_by_git(command: Command, cwd: Path) -> str | None:
    subcommand, *words = command.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    if subcommand == "show" and any(":" in word for word in words[:end] if not word.startswith("-")):
        return None  # a file's content
    try:
        shown = git.run(cwd, subcommand, *words[:end], *_GIT_PROBES[subcommand], *words[end:])
    except git.GitError:
        return "git did not say what RTK would drop from it"
    text = shown.decode(errors="replace")
    loss = next((loss for sign, loss in _GIT_LOSSES.items() if re.search(sign, text, re.MULTILINE)), None)
    if loss:
        return f"{loss}, which RTK drops without saying so"
    hunks = text.split("\n@@")[1:]
    is_long = text.count("\n") > _LONGEST_DIFF or any(hunk.count("\n") > _LONGEST_HUNK for hunk in hunks)
    return "RTK would cut off a diff of this length" if is_long else None
