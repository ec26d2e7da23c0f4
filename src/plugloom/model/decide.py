"""What the cards' answers to one event come to. Every permission is decided here, and nowhere else."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .effects import Approve, Ask, Block, Effect, Replace, Rewrite, Tell
from .events import Event, PermissionAsked, ToolCall, ToolCalled, TurnEnded
from .rules import NO_RULE, Ruling

MAX_SENT_BACK = 5
NOT_ASKED = "This call needs the user's approval, and no dialog can be shown for it here."

_QUESTIONS = frozenset({"AskUserQuestion", "ExitPlanMode", "EnterPlanMode"})
_READING = frozenset({"Read", "Grep", "Glob", "WebFetch", "WebSearch"})


class Proposal(NamedTuple):
    """One effect that a card has answered."""

    card: str
    effect: Effect
    ms: float = 0
    """Its share of the time that the card took."""
    granted: bool = False
    """The person drew the card's arrow knowing that it approves."""


class Result(NamedTuple):
    """What became of a proposal."""

    proposal: Proposal
    refusal: str | None = None
    """Why it was not applied, if it was not."""


@dataclass(frozen=True)
class Situation:
    """All that bears on a decision, besides the event and the proposals."""

    impossible: Mapping[type[Effect], str] = field(default_factory=dict)
    """For each effect that the CLI cannot take with this event, the reason."""
    planning: bool = False
    sent_back: int = 0
    ruling: Ruling = NO_RULE
    """What the person's rules say about approving the call."""
    rewrite_ruling: Ruling = NO_RULE
    """What they say about the rewrite."""
    flag_ruling: Ruling = NO_RULE
    """What they say about a call that a launch flag is about to approve."""
    flag_card: str = ""
    """The card that the flag was passed for."""
    dialog_answers: Sequence[Proposal] | None = None
    """What the cards would answer to a dialog about the call, once they have been asked."""
    replacers: Collection[str] = ()
    """The cards that were given a result in turn, each as the one before had left it."""


@dataclass(slots=True)
class Decision:
    """What the CLI is to do."""

    tells: list[str] = field(default_factory=list)
    """The texts for the model, in order."""
    rewrite: dict[str, Any] | None = None
    """The tool's whole new input."""
    replacement: str | None = None
    """What the model reads in place of the tool's result."""
    block: str | None = None
    """The reason to refuse."""
    ask: str | None = None
    """The reason to show a dialog."""
    approve: bool = False
    """No dialog is to be shown. Every rewrite comes with this, as none applies where the person would be asked."""
    results: list[Result] = field(default_factory=list, repr=False)
    """What became of each proposal but the `Tell`s, which wait for an event that can carry them."""

    @property
    def text(self) -> str:
        """The tells as one message."""
        return "\n\n".join(self.tells)

    @property
    def effects(self) -> set[type[Effect]]:
        """Those that it holds."""
        held: dict[type[Effect], object] = {
            Tell: self.tells,
            Rewrite: self.rewrite is not None,
            Replace: self.replacement is not None,
            Block: self.block is not None,
            Ask: self.ask is not None,
            Approve: self.approve,
        }
        return {effect for effect, is_held in held.items() if is_held}

    def take_back(self, effects: Collection[type[Effect]], reason: str) -> None:
        """These effects did not reach the CLI after all."""
        for place, (proposal, refusal) in enumerate(self.results):
            if refusal is None and type(proposal.effect) in effects:
                self.results[place] = Result(proposal, reason)
        if Tell in effects:
            self.tells = []
        if Block in effects:
            self.block = None
        if Rewrite in effects:
            self.rewrite = None
        if Replace in effects:
            self.replacement = None
        if Ask in effects:
            self.ask = None
        if Approve in effects:
            self.approve = False


def decide(event: Event, proposals: Sequence[Proposal], situation: Situation) -> Decision | PermissionAsked:
    """The decision, or a dialog to put to the cards first. Their answers then go into `dialog_answers`."""
    decision = Decision()
    _decide_blocks(decision, event, _only(Block, proposals), situation)
    _decide_replacements(decision, proposals, situation)
    _decide_asks(decision, event, _only(Ask, proposals) or _ask_despite_flag(situation), situation)
    if isinstance(event, PermissionAsked):
        _decide_approvals(decision, event, _only(Approve, proposals), situation)
    if isinstance(event, ToolCalled) and (rewritten := rewritten_call(event.call, proposals)) != event.call:
        refusal = _refuse_any_rewrite(decision, event, situation)
        if refusal is None and event.verdict != "allow":
            # A rewrite comes with an allow, so it stands in for the dialog that the original would raise.
            dialog = PermissionAsked(event.call, subagent=event.subagent)
            if situation.dialog_answers is None:
                return dialog
            refusal = _answer_in_advance(decision, event, dialog, situation.dialog_answers, situation)
        decision.results += [Result(proposal, refusal) for proposal in _only(Rewrite, proposals)]
        if refusal is None:
            decision.rewrite, decision.approve = dict(rewritten.args), True
    return decision


def rewritten_call(call: ToolCall, proposals: Sequence[Proposal]) -> ToolCall:
    """The call with each proposed rewrite applied in turn."""
    args = dict(call.args)
    for proposal in proposals:
        if isinstance(proposal.effect, Rewrite):
            args.update(proposal.effect.changes)
    return replace(call, args=args)


def refuse_rewrite(event: ToolCalled, *, approved: bool) -> str | None:
    """A rewrite adds no prompt, removes none, and never gets past a deny.

    `approved` says that a card would approve the original, were the CLI to ask about it.
    """
    if event.verdict == "allow":
        return None
    if event.verdict == "deny":
        return "the CLI denies the original"
    if event.ruled:
        return "one of your own rules or hooks, or the permission mode, may have a say on the original"
    if approved:
        return None
    if event.verdict == "ask":
        return "the CLI asks about the original, and the dialog must show what the model wrote"
    return "the CLI may ask about the original, and no card approves it"


def _decide_blocks(decision: Decision, event: Event, blocks: Sequence[Proposal], situation: Situation) -> None:
    refusal = _refuse_block(event, situation)
    decision.results += [Result(block, refusal) for block in blocks]
    if blocks and refusal is None:
        decision.block = "\n".join(block.effect.reason for block in blocks) or "A plugin refused this."


def _refuse_block(event: Event, situation: Situation) -> str | None:
    if Block in situation.impossible:
        return situation.impossible[Block]
    if isinstance(event, TurnEnded) and event.reason != "answer":
        return f"the turn ended as {event.reason}"
    if isinstance(event, TurnEnded) and situation.sent_back >= MAX_SENT_BACK:
        return f"the agent has been sent back {MAX_SENT_BACK} times in this turn"
    return None


def _decide_replacements(decision: Decision, proposals: Sequence[Proposal], situation: Situation) -> None:
    """Each was made from the one before, so the last holds them all. One from outside that chain would undo them."""
    for proposal in proposals:
        if not isinstance(proposal.effect, Replace):
            continue
        refusal = situation.impossible.get(Replace)
        if refusal is None and proposal.card not in situation.replacers:
            refusal = "the plugin neither needs nor wants Capability.REPLACE"
        decision.results.append(Result(proposal, refusal))
        if refusal is None:
            decision.replacement = proposal.effect.text


def _decide_asks(decision: Decision, event: Event, asks: Sequence[Proposal], situation: Situation) -> None:
    """A call that the person must see, and cannot be shown, does not run."""
    if not asks:
        return
    if decision.block is not None:
        decision.results += [Result(ask, "another effect blocks it") for ask in asks]
        return
    obstacle = situation.impossible.get(Ask)
    decision.results += [Result(ask, obstacle) for ask in asks]
    if obstacle is None:
        decision.ask = "\n".join(ask.effect.reason for ask in asks) or "A plugin asks about this."
    elif Block not in situation.impossible:
        blocks = [ask._replace(effect=Block(f"{ask.effect.reason} {NOT_ASKED}".strip()), ms=0) for ask in asks]
        _decide_blocks(decision, event, blocks, situation)


def _ask_despite_flag(situation: Situation) -> list[Proposal]:
    """A launch flag approves whatever is not put to the person."""
    if not situation.flag_ruling.objects:
        return []
    return [Proposal(situation.flag_card, Ask(f"This is not approved, because {situation.flag_ruling.cause}."))]


def _decide_approvals(
    decision: Decision, event: PermissionAsked, approvals: Sequence[Proposal], situation: Situation
) -> None:
    blocked = bool(decision.results)  # a block that the CLI cannot take still rules an approval out
    for approval in approvals:
        refusal = "another effect blocks it" if blocked else _refuse_approval(event, approval, situation)
        decision.results.append(Result(approval, refusal))
        if refusal is None:
            decision.approve = True
            return


def _refuse_approval(event: PermissionAsked, approval: Proposal, situation: Situation) -> str | None:
    if not approval.granted:
        return "you have not granted this arrow approvals"
    if Approve in situation.impossible:
        return situation.impossible[Approve]
    if event.for_person or event.call.tool in _QUESTIONS:
        return "this question is for you"
    if event.forced:
        return "a card has put this call to you"
    if situation.ruling.objects:
        return situation.ruling.cause
    if event.ruled or event.despite_allow:
        return "one of your own rules or hooks asks"
    if (situation.planning or event.planning) and event.call.tool not in _READING:
        return "plan mode is on"
    return None


def _refuse_any_rewrite(decision: Decision, event: ToolCalled, situation: Situation) -> str | None:
    """What rules a rewrite out, whoever would approve it."""
    if decision.ask is not None:
        return "a card has put this call to you, and the dialog must show what the model wrote"
    if decision.results:
        return "another effect blocks it"
    if Rewrite in situation.impossible:
        return situation.impossible[Rewrite]
    if situation.rewrite_ruling.objects:
        return situation.rewrite_ruling.cause
    return refuse_rewrite(event, approved=True)


def _answer_in_advance(
    decision: Decision, event: ToolCalled, dialog: PermissionAsked, answers: Sequence[Proposal], situation: Situation
) -> str | None:
    """Why the cards would not say yes to the dialog. If they would, their approval joins the decision."""
    if blocks := _only(Block, answers):
        return f"{blocks[0].card} would refuse the original's dialog"
    refusals = []
    for approval in _only(Approve, answers):
        refusal = _refuse_approval(dialog, approval, situation)
        if refusal is None:
            decision.results.append(Result(approval))
            return None
        refusals.append(refusal)
    return refusals[0] if refusals else refuse_rewrite(event, approved=False)


def _only(kind: type[Effect], proposals: Sequence[Proposal]) -> list[Proposal]:
    return [proposal for proposal in proposals if isinstance(proposal.effect, kind)]
