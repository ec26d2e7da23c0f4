"""What the person's rules say about a call. Each CLI fills in `read`."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from plugloom.adapters.common.files import Files, items
from plugloom.adapters.common.gateway_names import SERVER, listed_name
from plugloom.adapters.common.launch import Launch
from plugloom.model.events import ToolCall, ToolFinished
from plugloom.model.rules import NO_RULE, Ruling
from plugloom.runtime.link import OwnHook
from plugloom.shell import parse

from .calls import command_of, subjects_of
from .grants import regranted
from .protected import Protected
from .rule import Rule
from .subjects import File, Subject, Tool, covers

_THROUGH_GATEWAY = (f"mcp__{SERVER}__", f"mcp_{SERVER}_")


@dataclass
class RuleSet:
    """What a CLI's settings hold just now."""

    rules: Sequence[Rule] = ()
    hooks: Sequence[OwnHook] = ()
    files: Sequence[Path] = field(default_factory=list)
    """Where its rules can stand, whether or not there is such a file."""
    overruled: Sequence[OwnHook] = ()
    """Hooks that answer dialogs, in a CLI where a card's approval would beat their refusal."""


class RulesReader:
    """As it stands, this serves a CLI that has no rules."""

    holds_rules = True
    """The CLI may go on applying a rule that has left its file."""

    def __init__(self, launch: Launch, project: Path) -> None:
        """`project` is the repository's main checkout. The first reading is at once, before the CLI makes its own."""
        self.launch, self.project = launch, project
        self.home = launch.home
        self._held = dict.fromkeys(self._held_earlier())
        """Each rule since the CLI started."""
        self._unread: dict[str, str] = {}
        self._files, self._current = Files(), RuleSet()
        self._read_again()
        self._at_launch = self._current if self.holds_rules else RuleSet()
        self._news = False

    def read(self, files: Files) -> RuleSet:
        """It is called again when a file that it has read changes."""
        return RuleSet()

    def ruling(self, call: ToolCall, cwd: Path) -> Ruling:
        """Whether a card may approve the call."""
        ruling = self.judge(call, cwd, rewriting=False)
        if not ruling.objects and (sources := self._overruled()):
            return Ruling("unsure", f"your hook on dialogs in {sources[0]} may refuse it")
        return ruling

    def rewrite_ruling(self, original: ToolCall, rewritten: ToolCall, cwd: Path) -> Ruling:
        """Whether a call may run in place of another: it must neither get past a rule nor run into one."""
        if (ruling := self.judge(original, cwd, rewriting=True)).objects:
            return ruling
        return self.judge(rewritten, cwd, rewriting=True)

    def missed_through_gateway(self, card: str, tool: str, args: Mapping[str, Any]) -> Ruling:
        """What a rule on a server's own name says about a card's tool, which the CLI knows by another name."""
        own = [Tool(name, args) for name in (f"mcp__{card}__{tool}", f"mcp_{card}_{tool}")]
        listed = [Tool(f"{prefix}{listed_name(card, tool)}", args) for prefix in _THROUGH_GATEWAY]
        for rule in self.rules():
            if any(covers(rule, one) for one in own) and not any(covers(rule, one) for one in listed):
                return self._ruling_of(rule, own[0])
        return NO_RULE

    def unread(self) -> Sequence[str]:
        self.refresh()
        said = [
            f"{one} cannot be read, so no call is approved or rewritten: {why}." for one, why in self._unread.items()
        ]
        return said + [f"No call is approved, as that would overrule your hook in {one}." for one in self._overruled()]

    def rules(self) -> list[Rule]:
        """All that count, denials first."""
        self.refresh()
        return sorted(self._held, key=lambda rule: rule.says != "deny")

    def own_hooks(self) -> Sequence[OwnHook]:
        self.refresh()
        return self._current.hooks

    @property
    def watches_shell(self) -> bool:
        """A hook of the person's can refuse shell commands."""
        hooks = (*self.own_hooks(), *self._at_launch.hooks)
        return any(hook.sees_shell and hook.event is not ToolFinished for hook in hooks)

    def changed(self) -> bool:
        """True once after each change to the settings."""
        self.refresh()
        news, self._news = self._news, False
        return news

    def refresh(self) -> None:
        if self._files.changed():
            self._read_again()

    def covering(self, call: ToolCall, subjects: Sequence[Subject], *, rewriting: bool) -> tuple[Rule, Subject] | None:
        """The first rule that has a say, and what it covers."""
        rules = [rule for rule in self.rules() if rewriting or not rule.only_rewrites]
        return next(((rule, one) for rule in rules for one in subjects if covers(rule, one)), None)

    def judge(self, call: ToolCall, cwd: Path, *, rewriting: bool) -> Ruling:
        """What the rules say about one call, whatever the person's hooks would."""
        self.refresh()
        subjects = list(subjects_of(call, cwd, self.launch.env))
        if found := self.covering(call, subjects, rewriting=rewriting):
            return self._ruling_of(*found)
        if file := self._protected_among(call, subjects, cwd):
            return Ruling("ask", f"it may change {os.path.normpath(file.path)}, which says what agents may do")
        for source, why in self._unread.items():
            return Ruling("unsure", f"{source} cannot be read: {why}")
        if (line := command_of(call)) is not None and not parse(line).complete:
            return Ruling("unsure", f"the command cannot be read in full: {parse(line).doubts[0].cause}")
        return NO_RULE

    def _overruled(self) -> list[str]:
        return sorted({hook.source for hook in (*self._current.overruled, *self._at_launch.overruled)})

    def _ruling_of(self, rule: Rule, subject: Subject) -> Ruling:
        place = f"in {rule.source}"
        if rule in self._held and rule not in self._current.rules:
            place = f"that was in {rule.source}, and counts until the CLI restarts,"
        if subject.sure and rule.says != "unsure":
            return Ruling(rule.says, f"the {rule.says} rule {rule.text} {place} covers it")
        return Ruling("unsure", f"the rule {rule.text} {place} may cover it")

    def _protected_among(self, call: ToolCall, subjects: Iterable[Subject], cwd: Path) -> File | None:
        written = [one for one in subjects if isinstance(one, File) and one.about == "write"]
        if not written:
            return None
        protected = Protected((self.home, self.project, self.launch.cwd, cwd), self._current.files)
        return next(filter(protected.covers, written), None) or regranted(call, command_of(call), written)

    def _read_again(self) -> None:
        self._files, self._news = Files(), True
        self._current = self.read(self._files)
        if not self.holds_rules:
            self._held, self._unread = dict.fromkeys(self._current.rules), self._files.unread
            return
        # What the CLI made of a broken file stays unknown if the file goes away unmended.
        gone = {source: "it is gone, so restart the CLI" for source in self._unread if not os.path.exists(source)}
        self._unread = gone | self._files.unread
        if not self._held.keys() >= set(self._current.rules):
            self._held |= dict.fromkeys(self._current.rules)
            with suppress(OSError):
                self._held_file.write_text(json.dumps({"rules": list(map(asdict, self._held))}))

    @property
    def _held_file(self) -> Path:
        """It outlasts this host, and not this start of the CLI."""
        return self.launch.folder / f"rules-{self.launch.notes.nonce}.json"

    def _held_earlier(self) -> list[Rule]:
        return [Rule(**saved) for saved in items(Files().json(self._held_file).get("rules"))]
