"""What code checks in a draft before the judge reads it and the customer gets it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from balie_agent.runs import prompting
from balie_agent.runs.case import Case
from balie_agent.runs.phrases import small_talk
from balie_agent.runs.transcript import Prompt, Transcript
from balie_contracts.runs import Outcome
from balie_kit.checking.citations import Draft
from balie_kit.checking.claims import claimed_actions
from balie_kit.checking.facts import Evidence, check_facts
from balie_kit.checking.leaks import reveals

UNCITED = "Cite the passage that the reply rests on."
UNFOUNDED = "Nothing that you were given supports a reply. Search, ask one question, or hand off."
_UNDONE = {
    "refund": "No refund has been made. Do not say that one was.",
    "cancellation": "Nothing has been cancelled. Do not say that it was.",
    "transfer": "Nobody has been asked to join. Call handoff_to_human, or do not say so.",
}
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
        _UNDONE[claim] for claim in claims if not _happened(claim, case, transcript, prompt)
    ]

    outcome = _outcome(transcript, draft)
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
    return "asked" if draft.text.rstrip(" *_)\n").endswith("?") else "answered"


def _happened(action: str, case: Case, transcript: Transcript, prompt: Prompt) -> bool:
    if action == "transfer":
        return case.conversation.state == "waiting" or any(c.request for c in transcript.calls)
    stem = _WORD_STEMS[action]
    asked = [call for call in transcript.calls if stem in call.name and call.result != "repeated"]
    if tried := [call for call in asked if call.effect_id or call.is_error]:
        # An older refund on the order must not vouch for the one that was just turned down.
        return all(call.data.get("status") == "done" for call in tried[-1:])
    results = prompt.earlier.tool_results + [c.data for c in transcript.calls if c.is_evidence]
    return any(_shows(record, stem) for record in _records(results))


def _shows(record: dict[str, Any], stem: str) -> bool:
    status = str(record.get("status") or record.get("order_status")).lower()
    if stem in status or (status == "done" and stem in str(record.get("tool"))):
        return True
    try:
        return stem == "refund" and Decimal(str(record.get("refunded", 0))) > 0
    except InvalidOperation:
        return False


def _records(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _records(item)
