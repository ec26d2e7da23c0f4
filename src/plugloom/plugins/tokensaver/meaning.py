"""The forms whose answer or exit code RTK changes. Each function gives the reason to leave one alone, or None."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from plugloom import git
from plugloom.shell import Command, Invocation, read_only

_FORMS = {
    "RTK drops the interpreter and its import path": ["python* -m"],
    "RTK drops what this option prints": [
        *(f"pytest {option}" for option in ("-s", "--capture", "--co", "--collect-only", "--fixtures", "--markers")),
        *(f"pytest {option}" for option in ("--cov", "--durations", "--setup-show", "--pdb")),
        *("git --decorate", "git --date", "git --format", "git --pretty"),
        *("git add -n", "git add -v", "* --dry-run", "* --help", "* --version"),
    ],
    "this format is for programs, and RTK changes it": ["* --porcelain", "* --json", "* --output-format", "git -z"],
    "RTK holds the output back until the command ends": [
        *("* --watch", "kubectl get -w", "tsc -w"),
        *(f"{logs} {option}" for logs in ("* logs", "docker compose logs") for option in ("-f", "--follow")),
    ],
    "RTK drops parts of the answer without saying so": [
        *("git branch", "git fetch", "git stash list", "git stash show", "git stash drop"),
        *("gh pr diff", "glab mr diff"),
    ],
}
_FILE_READERS = ("ls", "cat", "head", "tail", "wc", "grep", "rg", "find")
_RENAMED = {"cat": "read", "head": "read", "tail": "read", "eslint": "lint", "./gradlew": "gradlew"}
_GIT_PROBES = {
    "diff": ("--raw", "--numstat"),
    "show": ("--raw", "--numstat", "--format=parents<%p>%nbody<%b>"),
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
        case "diff" | "grep" | "rg", *_ if last and (command.piped or call.program == "diff"):
            return _NOT_A_FAILURE
        case "ls", *_ if len(call.operands) > 1 or call.options - {"-l", "-a", "-A", "-h", "-1"}:
            return "RTK ignores the order and the details that ls was asked for, and runs folders together"
    return None


def of_files(command: Command, cwd: Path | None, env: Mapping[str, str], *, last: bool) -> str | None:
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
        case "grep" | "rg" if not all(os.path.isdir(path) or _is_text(path) for path in paths):
            return f"{_DOUBTFUL_FILE}, and RTK may drop its matches"
        case "grep" if not command.piped and any(os.path.lexists(p / n) for p in paths for n in (".git", ".gitignore")):
            return "the CLI's own grep may skip .git and ignored files here, and RTK's does not"
        case "grep" | "rg" if last and _output([command.program, "-q", *command.argv[1:]], cwd, env) is None:
            return f"it may match nothing, and {_NOT_A_FAILURE}"
        case "find" if command.argv[1:2] != (".",) or len(paths) > 1:
            return "RTK drops the starting folder from each path, and hides that it is missing"
        case "find" if "-type" not in command.argv and not re.search(r" -i?name \S*\.\w", " ".join(command.argv)):
            return "RTK drops folders without saying so"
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
    return loss and f"{loss}, which RTK drops without saying so"


def _output(argv: list[str], cwd: Path, env: Mapping[str, str]) -> bytes | None:
    """What a read-only command prints, or None if it fails or is slow."""
    try:
        quiet = subprocess.DEVNULL
        return subprocess.check_output(argv, cwd=cwd, env=env, stdin=quiet, stderr=quiet, timeout=0.5).strip()
    except (OSError, subprocess.SubprocessError):
        return None
