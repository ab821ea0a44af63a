"""Decides from the ledger whether a request is a repeat, and whether it needs a person."""

from collections.abc import Sequence
from decimal import Decimal

from balie_agent.effects.ports import Proposal
from balie_agent.schema.effects import OPEN, Effect
from balie_kit.keys import digest


def first_outcome(proposal: Proposal, earlier: Sequence[Effect], run_id: str) -> Effect | None:
    """The effect on the same subject that already answers this request, if any."""
    for effect in earlier:
        if effect.status in OPEN:
            return effect
    same = [effect for effect in earlier if effect.variant == digest(proposal.variant)]
    # A refusal frees the key for a later run, but a resumed run does not try again.
    answers = [each for each in same if each.status == "done" or each.run_id == run_id]
    return max(answers, key=lambda each: (each.sequence, each.created_at), default=None)


def approval_reason(
    proposal: Proposal, earlier: Sequence[Effect], last_day: Sequence[Effect], customer_id: str
) -> str | None:
    """`last_day` holds the automatic effects of this operation that count towards its limits."""
    if any(effect.status == "done" for effect in earlier):
        return "It was done once before for this order or subject."
    if any(effect.approval for effect in earlier):
        return "An earlier request on this order or subject needed approval."
    if proposal.doubts_refusals and any(effect.attempts for effect in earlier):
        return (
            "The shop refused an earlier refund of this order. Check that the gateway did not pay."
        )
    if proposal.approval_reason or proposal.amount is None:
        return proposal.approval_reason
    beneficiary = digest(proposal.beneficiary) if proposal.beneficiary else None
    theirs = [
        effect
        for effect in last_day
        if effect.customer_id == customer_id or (beneficiary and effect.beneficiary == beneficiary)
    ]
    for effects, limit, whose in (
        (theirs, proposal.limit_per_customer, "one customer"),
        (last_day, proposal.limit_in_all, "all customers"),
    ):
        total = sum((Decimal(effect.amount or 0) for effect in effects), proposal.amount)
        if limit is not None and total > limit:
            return f"It would pass the automatic limit of {limit:.2f} a day for {whose}."
    return None
