"""Programs that start other programs, and where in their arguments the other program is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from plugloom.shell.grammar import joined
from plugloom.shell.syntax import Command, Word

STANDARD_INPUT = "-"
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash"}
_XARGS_INPUT = 2000
_SUBTREE_VALUED = ("-P", "--prefix", "-b", "--branch", "-m", "--message", "--annotate", "--onto")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass(frozen=True)
class _Wrapper:
    valued: str = ""
    """Its options that take the next word."""
    operands: int = 0
    """How many words of its own follow the options."""
    inert: str = ""
    """Options with which it starts nothing."""
    text: str = ""
    """Options whose value is a command line."""
    folder: str = ""
    """Options whose value is the folder to run in."""
    joins: bool = False
    """It joins its words, and hands them to a shell."""


_CONTAINER = _Wrapper(
    "-e -u -w -v -p -l -h -m --env --env-file --user --workdir --volume --mount --publish --name --network --net "
    "--entrypoint --platform --label --hostname --memory --cpus --gpus --add-host --pull --index",
    operands=1,
)
_ENGINES = ("docker", "podman", "docker compose", "docker-compose", "docker container")
_POD = _Wrapper("-c -n --container --namespace --context --kubeconfig", operands=1)
# The options of a program that come before its subcommand and take the next word.
SUBCOMMANDS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "docker": "-H -c -l -f -p --host --context --config --log-level --file --project-name --profile --env-file",
    "docker-compose": "-f -p --file --project-name --profile --env-file",
    "kubectl": "-n -s --namespace --context --kubeconfig --cluster --server --user",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "npm": "-w -C --prefix --workspace --registry",
    "pnpm": "-C -F --dir --filter",
    "yarn": "--cwd",
    "cargo": "-C -Z --config --color",
    "uv": "--directory --project --cache-dir",
    "pip": "--python --proxy --log --cache-dir",
    "gh": "-R --repo",
    "go": "-C",
    "terraform": "",
    "brew": "",
}

_WRAPPERS = {
    "sudo": _Wrapper("-u -g -h -p -C -R -T -U --user --group", inert="-l -e -v", folder="-D --chdir"),
    "doas": _Wrapper("-u -C"),
    "env": _Wrapper("-u -P --unset", text="-S --split-string", folder="-C --chdir"),
    "su": _Wrapper("-s -g", operands=1, text="-c --command"),
    "script": _Wrapper(operands=1, text="-c --command"),
    "ssh": _Wrapper("-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", operands=1, joins=True),
    "sshpass": _Wrapper("-p -f -d"),
    "kubectl exec": _POD,
    "oc exec": _POD,
    **{f"{engine} {verb}": _CONTAINER for engine in _ENGINES for verb in ("exec", "run")},
    "git submodule foreach": _Wrapper(joins=True),
    "git bisect run": _Wrapper(),
    "git rebase": _Wrapper(operands=3, text="-x --exec"),
    "direnv exec": _Wrapper(operands=1),
    "repeat": _Wrapper(operands=1),  # this and the next are zsh's
    "nocorrect": _Wrapper(),
    "taskset": _Wrapper(operands=1),
    "strace": _Wrapper("-e -o -p -s"),
    "eval": _Wrapper(joins=True),
    "timeout": _Wrapper("-s -k --signal --kill-after", operands=1),
    "gtimeout": _Wrapper("-s -k --signal --kill-after", operands=1),
    "xargs": _Wrapper("-a -d -E -I -J -L -n -P -s --max-args --max-procs --delimiter --arg-file"),
    "nice": _Wrapper("-n --adjustment"),
    "ionice": _Wrapper("-c -n"),
    "stdbuf": _Wrapper("-i -o -e"),
    "time": _Wrapper("-f -o"),
    "watch": _Wrapper("-n --interval", joins=True),
    "flock": _Wrapper("-w -E", operands=1, text="-c --command"),
    "command": _Wrapper(inert="-v -V"),
    "exec": _Wrapper("-a"),
    "npx": _Wrapper("-p --package", text="-c --call"),
    "uvx": _Wrapper("-p --from --with --python"),
    "uv run": _Wrapper("-p --with --python --project --directory --group --extra --package --env-file"),
    **dict.fromkeys(["builtin", "nohup", "setsid", "caffeinate", "noglob", "busybox", "bunx"], _Wrapper()),
    **dict.fromkeys(["rtk proxy", "rtk"], _Wrapper()),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec", "npm exec"], _Wrapper()),
    **dict.fromkeys(["python -m", "python3 -m", "pnpm dlx", "yarn dlx", "yarn exec"], _Wrapper()),
}


def started_by(command: Command) -> Iterator[Command | str]:
    """What the command starts in turn: other commands, or shell text to be parsed."""
    program, argv = command.program, command.argv
    if program in _SHELLS:
        options, operand = _shell_arguments(argv)
        if "c" in options and operand:
            yield operand
    elif program == "trap":
        yield from [word for word in argv[1:-1] if not word.startswith("-")][:1]
    elif program == "alias":
        yield from (word.partition("=")[2] for word in argv[1:] if "=" in word)
    elif program == "find":
        yield from (_inner(command, words) for words in _find_actions(command.words) if words)
    elif program == "git" and (words := _as_push(command)):
        yield _inner(command, words)
    elif found := _wrapper_of(command):
        yield from _wrapped(command, *found)


def script_file(command: Command) -> str | None:
    """The file whose text it may run as a script, or `STANDARD_INPUT`."""
    if command.program in _SHELLS:
        options, operand = _shell_arguments(command.argv)
        if "c" in options or "n" in options:
            return None
        return STANDARD_INPUT if "s" in options or operand in (None, "/dev/stdin") else operand
    if command.program in ("source", ".") and len(command.words) > 1:
        return STANDARD_INPUT if command.argv[1] == "/dev/stdin" else command.argv[1]
    if command.program in ("ssh", "su") and not any(started_by(command)):
        return STANDARD_INPUT
    return command.argv[0] if "/" in command.argv[0] else None


def _wrapper_of(command: Command) -> tuple[_Wrapper, int] | None:
    """The wrapper with the longest name, such as `docker compose exec`, and where its arguments start."""
    argv, name, at = command.argv, command.program, 1
    valued = SUBCOMMANDS.get(name, "").split()
    found = (_WRAPPERS[name], at) if name in _WRAPPERS else None
    for _ in range(2):
        if valued:
            at = _past_options(argv, at, valued)
        name, at = " ".join([name, *argv[at : at + 1]]), at + 1
        if name in _WRAPPERS and at <= len(argv):
            found = _WRAPPERS[name], at
    return found


def _as_push(git: Command) -> tuple[Word, ...]:
    """The `git push` that `git subtree push` runs, or that git's plumbing amounts to. Empty for any other command."""
    at = _past_options(git.argv, 1, SUBCOMMANDS["git"].split())
    head, subcommand, rest = git.words[:at], "".join(git.argv[at : at + 1]), git.words[at + 1 :]
    if subcommand in ("send-pack", "http-push"):
        return (*head, Word("push"), *rest)
    if subcommand != "subtree":
        return ()
    operands = []
    while (at := _past_options(git.argv, at + 1, _SUBTREE_VALUED)) < len(git.words):
        operands.append(git.words[at])
    return (*head, *operands) if operands[:1] == [Word("push")] else ()


def _past_options(argv: tuple[str, ...], at: int, valued: Sequence[str]) -> int:
    while at < len(argv) and argv[at].startswith("-"):
        at += 2 if argv[at] in valued else 1
    return at


def _inner(outer: Command, words: tuple[Word, ...], env: tuple[str, ...] = ()) -> Command:
    return replace(outer, words=words, env=outer.env + env, via=(*outer.via, outer.program))


def _wrapped(command: Command, wrapper: _Wrapper, at: int) -> Iterator[Command | str]:
    argv, operands = command.argv, wrapper.operands
    valued = f"{wrapper.valued} {wrapper.text} {wrapper.folder}".split()
    while at < len(argv) and (operands or argv[at].startswith("-")):
        if argv[at] in wrapper.inert.split():
            return
        if not argv[at].startswith("-"):
            operands, at = operands - 1, at + 1
            continue
        option, value, at = _option(argv, at, valued)
        if option in wrapper.text.split():
            yield " ".join([value, *argv[at:]]) if command.program == "env" else value
            return
        if option in wrapper.folder.split():
            command = replace(command, folder=joined(command.folder, value))
    if wrapper.joins:
        yield from filter(None, [" ".join(argv[at:])])
        return
    assignments = at
    while at < len(argv) and _ASSIGNMENT.match(argv[at]):
        at += 1
    words = command.words[at:]
    if words and command.program == "xargs":
        words, command = _with_input(command, words), replace(command, input=None)
    if words:
        yield _inner(command, words, argv[assignments:at])


def _option(argv: tuple[str, ...], at: int, valued: list[str]) -> tuple[str, str, int]:
    """The option at `at` that takes a value, that value, and where the next word is. `-Eu me` is -u with "me"."""
    word, following = argv[at], "".join(argv[at + 1 : at + 2])
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        if name in valued and not equals:
            return name, following, at + 2
        return name, value, at + 1
    for end, letter in enumerate(word[1:], 2):
        if f"-{letter}" not in valued:
            continue
        if attached := word[end:]:
            return f"-{letter}", attached, at + 1
        return f"-{letter}", following, at + 2
    return word, "", at + 1


def _with_input(xargs: Command, words: tuple[Word, ...]) -> tuple[Word, ...]:
    """The words of what `xargs` starts, with those that it reads where the line holds them."""
    text = (xargs.input or "")[:_XARGS_INPUT].strip()
    read = [Word(each) for each in text.split()]
    if read and any("{}" in word.text for word in words):
        return tuple(replace(word, text=word.text.replace("{}", text, 1)) for word in words)
    return (*words, *read)


def _shell_arguments(argv: tuple[str, ...]) -> tuple[str, str | None]:
    """The letters of a shell's options, and its first operand."""
    letters = ""
    arguments = iter(argv[1:])
    for argument in arguments:
        if not argument.startswith(("-", "+")):
            return letters, argument
        if argument in ("--rcfile", "--init-file"):
            next(arguments, None)
        elif not argument.startswith("--"):
            letters += argument
            if argument.endswith(("o", "O")):  # as in -euo pipefail
                next(arguments, None)
    return letters, None


def _find_actions(words: tuple[Word, ...]) -> Iterator[tuple[Word, ...]]:
    start = None
    for at, word in enumerate(words):
        if start is None and word.text in ("-exec", "-execdir", "-ok", "-okdir"):
            start = at + 1
        elif start is not None and word.text in (";", "+"):
            yield words[start:at]
            start = None
