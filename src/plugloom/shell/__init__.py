"""What a shell command line would run, from a real parse. Part of the public plugin API."""

from plugloom.shell.files import Change, changes, paths
from plugloom.shell.matching import Invocation, may_run, runs, unquoted
from plugloom.shell.parser import parse
from plugloom.shell.readonly import read_only
from plugloom.shell.syntax import Command, Doubt, Redirect, Script, Word

__all__ = [
    "Change",
    "Command",
    "Doubt",
    "Invocation",
    "Redirect",
    "Script",
    "Word",
    "changes",
    "may_run",
    "parse",
    "paths",
    "read_only",
    "runs",
    "unquoted",
]
