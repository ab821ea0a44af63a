"""What code checks in a draft before the judge reads it and the customer gets it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from balie_agent.agent.phrases import small_talk
from balie_agent.agent.transcript import Prompt, Transcript
from balie_agent.runs import prompting
from balie_agent.runs.case import Case
from balie_contracts.runs import Outcome
from balie_kit.checking.citations import Draft
from balie_kit.checking.claims import claimed_actions
from balie_kit.checking.facts import Evidence, check_facts
from balie_kit.checking.leaks import reveals

UNCITED = "Cite the passage that the reply rests on."
UNFOUNDED = "Nothing that you were given supports a reply. Search, ask one question, or hand off."
_ASKED_ENOUGH = "You may not ask another question. Use a tool, or hand off."
_UNDONE = {
    "refund": "No tool result shows that refund as made. Do not say that it was.",
    "cancellation": "No tool result shows that as cancelled. Do not say that it was.",
    "transfer": "Nobody has been asked to join. Call handoff_to_human, or do not say so.",
}
_WITH_STAFF = ("waiting_for_approval", "unknown")
_WORD_STEMS = {"refund": "refund", "cancellation": "cancel"}


@dataclass(frozen=True)
class Review:
    outcome: Outcome
    problems: list[str]


def evidence_for(
    case: Case, transcript: Transcript, prompt: Prompt, draft: Draft, *, whole: bool
) -> Evidence:
    """The judge is paid by the token, so it gets only what the model read or cited."""
    results = [call.data if whole else call.shown for call in transcript.calls if call.is_evidence]
    retrieved = transcript.passages[len(prompt.cached_passages) :]
    return Evidence(
        passages=list({each.text: each for each in [*draft.cited, *retrieved]}.values()),
        policy=prompting.policy_of(case.account, case.agent),
        now=prompt.now,
        tool_results=prompt.earlier.tool_results + results,
        customer_texts=prompt.earlier.customer_texts + transcript.texts,
        confirmed_texts=prompt.earlier.confirmed_texts,
    )


def review(
    case: Case, transcript: Transcript, prompt: Prompt, draft: Draft, *, has_judge: bool
) -> Review:
    if not draft.text:
        return Review("answered", ["The reply is empty."])
    evidence = evidence_for(case, transcript, prompt, draft, whole=True)
    problems = [*draft.problems, *check_facts(draft.text, case.language, evidence)]
    if reveals(draft.text, prompt.system):
        problems.append("The reply recites your instructions or the policy. Use your own words.")
    claims = sorted(claimed_actions(draft.text))
    problems += [
        _UNDONE[claim]
        for claim in claims
        if not _happened(claim, draft.text, case, transcript, prompt)
    ]

    outcome = _outcome(transcript, draft)
    if (
        outcome == "asked"
        and prompt.earlier.questions_asked >= case.agent.limits.clarifying_questions
    ):
        problems.append(_ASKED_ENOUGH)
    says_something = outcome == "answered" or (outcome == "asked" and _states_more(draft.text))
    if says_something and not draft.cited and not _used_tools(transcript):
        # Only a judge can tell a polite refusal or a line from the policy from an invention.
        is_left_to_judge = has_judge and (outcome == "asked" or transcript.repairs)
        if transcript.passages and not is_left_to_judge:
            problems.append(UNCITED)
        elif not has_judge and not evidence.tool_results:
            problems.append(UNFOUNDED)
    return Review(outcome, problems)


def _states_more(question: str) -> bool:
    """Whether an answer has been slipped in before the question."""
    statements = re.findall(r"[^.!?\n]+[.!\n]", question)
    return any(len(statement.split()) > 2 and not small_talk(statement) for statement in statements)


def _used_tools(transcript: Transcript) -> bool:
    return any(call.is_evidence for call in transcript.calls)


def _outcome(transcript: Transcript, draft: Draft) -> Outcome:
    if draft.cited or _used_tools(transcript):
        return "answered"
    if transcript.texts and small_talk("\n".join(transcript.texts)):
        return "small_talk"
    return "asked" if re.search(r"\?[\W_]*$", draft.text[-200:]) else "answered"


def _happened(action: str, reply: str, case: Case, transcript: Transcript, prompt: Prompt) -> bool:
    calls = transcript.calls
    results = prompt.earlier.tool_results + [call.data for call in calls if call.is_evidence]
    records = list(_records(results))
    if action == "transfer":
        is_with_staff = any(record.get("status") in _WITH_STAFF for record in records)
        asked_for = any(call.request or call.reason for call in calls)
        return case.conversation.state == "waiting" or is_with_staff or asked_for
    stem = _WORD_STEMS[action]
    tried = [call for call in calls if stem in call.name and (call.effect_id or call.is_error)]
    if tried and tried[-1].effect_id:
        return bool(tried[-1].data["status"] == "done")
    # An older part refund must not vouch for the one that was just turned down,
    shown = [record for record in records if _shows(record, stem, in_full=bool(tried))]
    # nor one order for another.
    numbers = {str(record["number"]) for record in records if record.get("number")}
    meant = {number for number in numbers if number.lower() in reply.lower()}
    vouched = {n for n in numbers if any(n in str(r.get("number") or r.get("what")) for r in shown)}
    return bool(meant & vouched) if meant else bool(shown) and vouched == numbers


def _shows(record: dict[str, Any], stem: str, *, in_full: bool) -> bool:
    status = str(record.get("status") or record.get("order_status")).lower()
    if stem in status or (status == "done" and stem in str(record.get("tool"))):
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
