"""Whether a call ran tests, which ones, and with what result."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plugloom import shell
from plugloom.model.events import ToolFinished
from plugloom.model.suite import Result, SuiteRun
from plugloom.model.text import excerpt

from .output import summary_of

_LONGEST_COMMAND = 20_000
_MAY_BE_TESTS = re.compile(r"test|spec|e2e|tox|nox|mocha|cypress|check|verify|validate|\bci\b|\b(?:npm|cargo) t\b")
_RUNNER = re.compile(
    r"(?:python[\d.]* -m |(?:pnpm|yarn|bun) )?"
    r"(?:py\.?test|unittest|tox|nox|jest|vitest(?: run)?|mocha|rspec|phpunit|ctest|gotestsum|cypress run)(?= |$)"
    r"|(?:go|bun|deno|dotnet|mix|swift|rails|playwright|flutter|dart|zig|bazel|ng|\S+ manage\.py) test(?= |$)"
    r"|cargo (?:\+\S+ )?(?:test|t|nextest run)(?= |$)|node --test(?= |$)|npm t(?= |$)"
)
_TASK_RUNNER = r"(?:npm|pnpm|yarn|bun|deno|make|just|task|mise|turbo|nx|rake|hatch|pdm|poe|composer|mvnw?|gradlew?)"
_BEFORE_TASK = rf"{_TASK_RUNNER}(?! (?:add|install|i|remove|view|info|why|ls)\b)(?: \S+){{0,6}}? (?:\S*:)?"
_TASK = re.compile(rf"{_BEFORE_TASK}(?:tests?(?:[:_-]\S+)?|e2e(?:[:_-](?:ci|run|tests?))?)(?= |$)")
_SCRIPT = re.compile(
    r"(?:(?:ba|z)?sh |python[\d.]* |node )?(?:\S*/)?(?:run[_-]?)?tests?(?:[_-][\w-]+)?(?:\.\w+)?(?= |$)"
    r"|(?:(?:ba|z)?sh|python[\d.]*|node|bun|tsx) \S+[._-]tests?\.\w+(?= |$)"
)
_MIXED_TASK = re.compile(rf"(?!npm ci){_BEFORE_TASK}(?:check|ci|verify|validate)(?= |$)")
"""It may run tests, or only a linter."""
_RUNS_NONE = {"--help", "-h", "--version", "--collect-only", "--co", "--no-run", "--list", "-list", "--listTests"}

# Programs that show or pass on what is there. A runner's summary in their output is from some other time.
_BYSTANDERS = {
    *("cat", "head", "tail", "grep", "rg", "sed", "awk", "sort", "uniq", "wc", "tee", "cut", "tr", "jq", "less", "nl"),
    *("cd", "ls", "find", "echo", "printf", "sleep", "true", "export", "source", ".", "set", "gh", "curl", "diff"),
}
_STILL_RUNNING = "Process running with session ID"  # Codex, with the output so far
_NOT_CARRIED_OUT = re.compile(r"(?i)want to proceed|rejected|denied|blocked|interrupted|timed out|hook error")

_FILTERS = {"-k", "-m", "-t", "-g", "-run", "-E", "--grep", "--filter", "--testNamePattern", "--test-name-pattern"}
_EXCLUDES = {"--ignore", "--ignore-glob", "--deselect", "--skip", "-skip", "--exclude", "--testPathIgnorePatterns"}
_PARTS = {"--lf", "--last-failed", "--lib", "--doc", "--onlyChanged", "--changed", "-short"}
_CARGO_TARGETS = {"-p", "--package", "--test", "--bin"}
_VALUED = {
    *(
        "-c",
        "-C",
        "-n",
        "-o",
        "-p",
        "-j",
        "-W",
        "-e",
        "-s",
        "-tags",
        "-timeout",
        "-count",
        "-parallel",
        "-coverprofile",
    ),
    *("--config", "--cov", "--cov-report", "--tb", "--maxfail", "--timeout", "--reporter", "--rootdir", "--durations"),
    *("--features", "--manifest-path", "--target", "--profile", "--test-threads", "--maxWorkers", "--project"),
}
_EVERYTHING = {"", ".", "test", "tests", "spec", "src", "discover"}


def run_of(event: ToolFinished) -> SuiteRun | None:
    line = event.call.command
    if line is None:
        return None
    if len(line) > _LONGEST_COMMAND:  # a here-document, after which tests may run
        line = line[-_LONGEST_COMMAND:].rstrip().rpartition("\n")[2]
    if not _MAY_BE_TESTS.search(line) and not summary_of(event.text, of_tests=False):
        return None  # most commands, which are spared the parse
    commands = [command for command in shell.parse(line).commands if not _is_bystander(command)]
    named = [(command, run) for command in commands if (run := _as_run(command))]
    summary = summary_of(event.text, of_tests=bool(named))
    if summary and summary.result == "empty" and "[no test files]" in event.text and "|" in line:
        summary = None  # Go says so of each package without tests, and the pipe may have dropped the others
    if not named:
        if summary and commands:
            return SuiteRun(excerpt(line, 100), summary.result, summary.line, language=summary.language)
        is_mixed = any(_MIXED_TASK.match(_spelt(command)) for command in commands)
        return SuiteRun(excerpt(line, 100), "unknown") if is_mixed and event.status != "error" else None

    if "git stash" in line and all(command.span[0] < line.rfind("stash pop") for command, _ in named):
        return None  # they ran on other code
    command, run = min(named, key=lambda pair: (len(pair[1].filters), len(pair[1].targets)))
    if event.status == "pending" or "git stash" in line:  # with a stash, the result is that of other code
        return run
    if _STILL_RUNNING in event.text[:1000] and not (summary and summary.result == "failed"):
        return run
    # Behind a pipe, or beside another program, the exit status may be somebody else's.
    is_alone = all(other.span == command.span for other in commands)
    if summary is None:
        result = _by_status(event, is_alone=is_alone, is_hidden=_hides_status(command, line))
        return replace(run, result=result) if result else None
    if summary.result == "passed" and event.status == "error" and is_alone and not _hides_status(command, line):
        return replace(run, result="failed", language=summary.language)
    return replace(run, result=summary.result, evidence=summary.line, language=summary.language)


def _by_status(event: ToolFinished, *, is_alone: bool, is_hidden: bool) -> Result | None:
    """None if the tests may never have started."""
    if event.status == "success":
        return "unknown" if is_hidden else "passed"
    if not is_alone or _NOT_CARRIED_OUT.search(event.text[:300]):
        return None
    return "unknown" if is_hidden else "failed"


def _hides_status(command: shell.Command, line: str) -> bool:
    return bool(re.search(r"[|;\n]|(?<![&>])&(?![&>])", line[command.span[1] :].rstrip()))


def _is_bystander(command: shell.Command) -> bool:
    if command.program == "git":  # whose hooks may run tests
        return {"commit", "push"}.isdisjoint(command.argv)
    return command.program in _BYSTANDERS


def _spelt(command: shell.Command) -> str:
    return " ".join([command.program, *command.argv[1:]])


def _as_run(command: shell.Command) -> SuiteRun | None:
    """The run that a command's words announce."""
    if command.argv[0] == "test" or not _RUNS_NONE.isdisjoint(command.argv):
        return None
    if command.program == "go" and "-c" in command.argv:  # it only compiles them
        return None
    spelt = _spelt(command)
    found = _RUNNER.match(spelt) or _TASK.match(spelt) or _SCRIPT.match(spelt)
    if not found:
        return None
    arguments = command.argv[len(found[0].split()) :]
    targets, filters = _selection(arguments, command.program, is_runner=found.re is _RUNNER)
    return SuiteRun(excerpt(spelt, 100), "unknown", targets=targets, filters=filters)


def _selection(arguments: Sequence[str], program: str, *, is_runner: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The targets and the filters."""
    targets, filters = [], []
    words = iter(arguments)
    for word in words:
        name, _, value = word.partition("=")
        if name in _FILTERS or name in _EXCLUDES:
            filters.append(f"{name} {value or next(words, '')}")
        elif name in _PARTS:
            filters.append(name)
        elif program == "cargo" and name in _CARGO_TARGETS:
            targets.append(value or next(words, ""))
        elif word in _VALUED:
            next(words, None)
        elif word.startswith("-") or value or word.isdigit():
            continue
        elif program == "cargo" or "::" in word:
            filters.append(word)
        elif is_runner or re.search(r"[/.]", word):  # after a task, a bare word is another task
            targets.append(word.removesuffix("...").removeprefix("./").rstrip("/"))
    if not _EVERYTHING.isdisjoint(targets):
        targets = []
    return tuple(excerpt(one, 200) for one in targets[:50]), tuple(excerpt(one, 200) for one in filters[:50])
