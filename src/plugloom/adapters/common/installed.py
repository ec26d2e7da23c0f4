"""Ask an installed CLI for its version, subcommands and flags. Any list of ours would be behind its next release."""

import hashlib
import os
import re
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from plugloom import paths
from plugloom.saving import save_file

from .arguments import Grammar

HELP_SECONDS = 6
"""A launcher waits a little longer for the host."""
VERSION_SECONDS = 20

_FLAG = r"--?[A-Za-z][\w-]*"
_OPTION = re.compile(rf"^ {{1,8}}(?P<flags>{_FLAG}(?:, {_FLAG})*)(?P<value>[ =][^ \n]+)?", re.MULTILINE)
_TYPE = re.compile(r"\[(boolean|string|number|array)\]")
"""yargs gives an option's type at the end of its description."""


class Installed:
    """Each question is put once for each install. The methods block."""

    def __init__(self, program: str, env: Mapping[str, str], cwd: Path | None = None) -> None:
        self._program = program
        self._env = env
        self._cwd = cwd

    def version(self) -> str:
        """Empty if it does not say."""
        found = re.search(r"\d+\.\d+(\.\d+)*", self._ask(["--version"], VERSION_SECONDS))
        return found[0] if found else ""

    def grammar(self) -> Grammar:
        return read_help(self._help())

    def is_subcommand(self, word: str) -> bool:
        """A CLI that takes the word for a prompt answers `WORD --help` with its general help."""
        with ThreadPoolExecutor() as threads:
            asked = threads.submit(self._help, word)
            general, answer = _entries(self._help()), _entries(asked.result())
        return bool(general and answer) and len(general & answer) < len(general) / 2

    def _help(self, *words: str) -> str:
        return self._ask([*words, "--help"], HELP_SECONDS)

    def _ask(self, words: list[str], seconds: float) -> str:
        """Empty if it fails. What it prints then is no answer, though it may name a version, such as Node.js's."""
        try:
            kept = self._cache_file(words)
            if kept.exists():
                return kept.read_text(encoding="utf-8")
            command = [self._program, *words]
            done = subprocess.run(
                command, cwd=self._cwd, env=self._env, input=b"", capture_output=True, timeout=seconds
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return ""
        if done.returncode:
            return ""
        text = (done.stdout + done.stderr).decode(errors="replace")
        with suppress(OSError):
            save_file(kept, text, private=True, durable=False)
        return text

    def _cache_file(self, words: list[str]) -> Path:
        found = os.stat(self._program)
        question = repr((self._program, found.st_ino, found.st_size, found.st_ctime_ns, words))
        return paths.private(paths.state_dir() / "versions") / hashlib.sha256(question.encode()).hexdigest()[:8]


def is_older(version: str, than: str) -> bool:
    """False if the version is not known."""
    return bool(version) and [*map(int, version.split("."))] < [*map(int, than.split("."))]


def read_help(text: str) -> Grammar:
    """The flags of a help text, as commander, clap, yargs, click and argparse print them."""
    kinds: dict[str, list[str]] = {"one": [], "optional": [], "many": [], "switches": []}
    options = list(_OPTION.finditer(text))
    ends = [option.start() for option in options[1:]]
    for option, end in zip(options, [*ends, len(text)], strict=False):
        kind = _kind(option["value"] or "", text[option.end() : end])
        kinds[kind] += option["flags"].split(", ")
    return Grammar(**kinds)


def _kind(value: str, description: str) -> str:
    if "..." in value:
        return "many"
    if value[1:].startswith("["):
        return "optional"
    if value[1:].startswith(("<", "{")) or value.isupper():
        return "one"
    if typed := _TYPE.search(description):
        return {"boolean": "switches", "array": "many"}.get(typed[1], "optional")
    return "switches"


def _entries(text: str) -> set[str]:
    """The indented lines, which leaves out a banner or a notice of an update."""
    return {line.strip() for line in text.splitlines() if line.startswith("  ") and line.strip()}
