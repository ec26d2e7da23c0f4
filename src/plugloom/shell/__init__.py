"""What a shell command line would run, from a real parse. Part of the public plugin API."""

from plugloom.shell.matching import Invocation, runs
from plugloom.shell.parser import parse
from plugloom.shell.readonly import read_only
from plugloom.shell.syntax import Command, Redirect, Script, Word

__all__ = ["Command", "Invocation", "Redirect", "Script", "Word", "parse", "read_only", "runs"]
