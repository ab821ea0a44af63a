"""Compares what a reply says was done with what was done."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from balie_kit.checking.citations import Draft
from balie_kit.checking.claims import claimed_actions
from balie_kit.checking.evidence import Evidence

_UNDONE = {
    "refund": "No tool result shows that refund as made. Do not say that it was.",
    "cancellation": "No tool result shows that as cancelled. Do not say that it was.",
    "transfer": "Nobody has been asked to join. Call handoff_to_human, or do not say so.",
}
_WORD_STEMS = {"refund": "refund", "cancellation": "cancel"}


def check_actions(draft: Draft, evidence: Evidence) -> list[str]:
    claims = claimed_actions(draft.text)
    if claims and not evidence.effect_tools:
        # A help page may use the same words, as in "once your order has been cancelled".
        claims -= claimed_actions("\n".join(passage.text for passage in draft.cited))
    return [_UNDONE[c] for c in sorted(claims) if not _happened(c, draft.text, evidence)]


def _happened(action: str, reply: str, evidence: Evidence) -> bool:
    if action == "transfer":
        pending = any(each.status in ("waiting", "unknown") for each in evidence.actions)
        return evidence.with_staff or pending
    stem = _WORD_STEMS[action]
    tried = [each for each in evidence.actions if stem in each.tool]
    if tried and tried[-1].status == "done":
        return True
    records = list(_records(list(evidence.tool_results)))
    shown = [record for record in records if _shows(record, stem, in_full=bool(tried))]
    numbers = {str(record["number"]) for record in records if record.get("number")}
    meant = {number for number in numbers if number.lower() in reply.lower()}
    vouched = {n for n in numbers if any(n in str(r.get("number")) for r in shown)}
    return bool(meant & vouched) if meant else bool(shown) and vouched == numbers


def _shows(record: dict[str, Any], stem: str, *, in_full: bool) -> bool:
    if stem in str(record.get("status") or record.get("order_status")).lower():
        return True
    try:
        refunded, total = (Decimal(str(record.get(key, 0))) for key in ("refunded", "total"))
    except InvalidOperation:
        return False
    return stem == "refund" and refunded > 0 and (refunded >= total or not in_full)


def _records(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _records(item)
