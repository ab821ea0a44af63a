"""The ways that a run can end."""

import re
from dataclasses import dataclass, field

from balie_agent.agent.calls import Search
from balie_agent.agent.phrases import small_talk
from balie_agent.agent.transcript import Transcript
from balie_agent.runs.case import Case
from balie_agent.schema.runs import StopReason
from balie_contracts.rag import Passage, Source
from balie_contracts.runs import Outcome, RunStatus


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    text: str = ""
    cited: list[Passage] = field(default_factory=list)
    handoff_reason: str | None = None
    always_say: bool = False  # even to a customer who already waits for a person
    asks_for_contact: bool = False
    reads_on: bool = False  # not an end yet: the run takes the messages that came late
    failure_reason: str | None = None
    stop_reason: StopReason | None = None
    fallback_reason: str | None = None  # why quote mode stood in for the model
    unanswered: str | None = None

    @property
    def status(self) -> RunStatus:
        return "cancelled" if self.stop_reason else "failed" if self.failure_reason else "completed"

    @property
    def sources(self) -> list[Source]:
        places = {(each.document_id, each.section, each.page): each for each in self.cited}
        return [Source.model_validate(passage.model_dump()) for passage in places.values()]


_STOPPED = {
    "paused": "The agent is paused.",
    "not_listed": "The agent only answers listed numbers.",
    "cancelled": "The run was cancelled before it replied.",
}


def stopped(case: Case, reason: StopReason) -> Ending:
    # A service that cancels its run knows that there is no reply; a chat customer does not.
    is_expected = reason == "cancelled" and case.conversation.channel == "rest"
    handoff_reason = None if is_expected else _STOPPED.get(reason)
    return Ending("stopped", stop_reason=reason, handoff_reason=handoff_reason)


def failed(case: Case, reason: str) -> Ending:
    return Ending(
        "handed_off",
        case.text("failure"),
        handoff_reason=f"The run failed: {reason}.",
        always_say=True,
        failure_reason=reason,
    )


def no_answer(case: Case, transcript: Transcript, reason: str, *, is_gap: bool = True) -> Ending:
    """Small talk needs no answer, and so no person."""
    kind = small_talk("\n".join(transcript.texts)) if transcript.texts else None
    # "Ok" to a model may accept its offer, of a person or of anything else.
    may_be_consent = kind == "acknowledgement" and transcript.prompt and case.has_past
    if kind and not may_be_consent and not any(call.effect_id for call in transcript.calls):
        is_nudge = kind == "greeting" and case.conversation.state == "waiting"
        return Ending("small_talk", case.text("still_waiting" if is_nudge else kind))
    unanswered = question_in(transcript.texts) if is_gap else None
    return Ending(
        "handed_off", case.text("dont_know"), handoff_reason=reason, unanswered=unanswered
    )


def quoted(case: Case, transcript: Transcript, search: Search | None = None) -> Ending:
    """Quote mode: the best passage that cleared the gate, word for word, or else a person."""
    if any(call.is_evidence for call in transcript.calls):
        # It was about their own order or the like, to which a help page is no answer.
        return Ending("handed_off", handoff_reason="The agent could not finish after using a tool.")
    if not (search := search or transcript.inputs[-1].search):
        return no_answer(case, transcript, "The help pages could not be searched.", is_gap=False)
    if not (search.answerable and search.passages):
        return no_answer(case, transcript, "The help pages do not answer the question.")
    best = search.passages[0]
    quote = re.sub(r"(?m)^", "> ", (best.excerpt or best.text).strip())
    return Ending("quoted", f"{case.text('quote')}\n\n{quote}", [best])


def question_in(texts: list[str]) -> str:
    """A burst of messages without its greetings."""
    return "\n".join(text for text in texts if text.strip() and not small_talk(text))
