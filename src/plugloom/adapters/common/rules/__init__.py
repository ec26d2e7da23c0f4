"""The person's permission rules, in one form for every CLI.

A CLI's reader turns its settings into `Rule`s. A call is taken apart into `Subject`s: the commands that it runs, the
files that it reads and writes, the hosts that it reaches, and its tool. A rule that covers one has a say on the call.
All of it leans one way: in doubt, the call is left to the CLI and the person.
"""

from .own_hooks import hooks_in, hooks_in_layers
from .reader import RuleSet, RulesReader
from .rule import Rule, split_rule

__all__ = ["Rule", "RuleSet", "RulesReader", "hooks_in", "hooks_in_layers", "split_rule"]
