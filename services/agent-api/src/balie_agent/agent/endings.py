"""The ways that a run can end."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from balie_agent.agent.calls import ToolCall
from balie_agent.agent.situation import FILE_KINDS, Situation
from balie_agent.agent.transcript import Transcript
from balie_agent.config.agents import in_language
from balie_agent.handoffs.reasons import PAUSED
from balie_contracts.conversations import HandoffCause
from balie_contracts.rag import Passage, Source
from balie_contracts.runs import Outcome, RunStatus, StopReason
from balie_kit.answering.pipeline import Approved
from balie_kit.answering.quoting import Option
from balie_kit.small_talk import small_talk


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    text: str = ""
    cited: list[Passage] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)  # to pick from, after `text`
    handoff_reason: str | None = None
    handoff_cause: HandoffCause = "agent_decided"  # the reason, as the overview counts it
    always_say: bool = False  # even to a customer who already waits for a person
    is_the_models: bool = False  # `text` is its last word after a handoff, not a fixed text
    asks_for_contact: bool = False
    failure_reason: str | None = None
    stop_reason: StopReason | None = None
    fallback_reason: str | None = None  # why quote mode stood in for the model
    unanswered: str | None = None  # the question, for Gaps

    @property
    def status(self) -> RunStatus:
        return "cancelled" if self.stop_reason else "failed" if self.failure_reason else "completed"

    @property
    def sources(self) -> list[Source]:
        places = {(each.place, each.page): each for each in self.cited}
        return [Source.model_validate(passage.model_dump()) for passage in places.values()]


_STOPPED = {
    "paused": PAUSED,
    "not_listed": "The agent only answers listed numbers.",
    "cancelled": "The run was cancelled before it replied.",
}


def to_a_person(cause: HandoffCause, reason: str) -> Ending:
    """With no words but the notice of the handoff."""
    return Ending("handed_off", handoff_reason=reason, handoff_cause=cause)


def stopped(situation: Situation, reason: StopReason) -> Ending:
    # A service that cancels its run knows that there is no reply; a chat customer does not.
    is_expected = reason == "cancelled" and situation.caller_waits
    text = situation.text("superseded") if reason == "superseded" else ""
    handoff_reason = None if is_expected else _STOPPED.get(reason)
    cause: HandoffCause = "other" if reason == "cancelled" else "paused"
    return Ending(
        "stopped", text, stop_reason=reason, handoff_reason=handoff_reason, handoff_cause=cause
    )


def failed(situation: Situation, reason: str) -> Ending:
    return Ending(
        "handed_off",
        situation.text("failure"),
        handoff_reason=f"The run failed: {reason}.",
        handoff_cause="failed",
        always_say=True,
        failure_reason=reason,
    )


def escalated(situation: Situation, name: str) -> Ending:
    topic = situation.agent.always_escalate.get(name)
    text = situation.text("escalation")
    if topic and topic.text:
        text = in_language(topic.text, situation.language)
    return Ending(
        "handed_off",
        text,
        handoff_reason=f"Always escalated: {name}.",
        handoff_cause="escalated",
        always_say=True,
    )


def file_for_staff(situation: Situation) -> Ending:
    reason = "The customer sent a file with no words."
    return Ending(
        "handed_off",
        situation.text("file_received"),
        handoff_reason=reason,
        handoff_cause="unreadable",
    )


def by_tool(situation: Situation, transcript: Transcript) -> Ending | None:
    """After these calls code has the last word."""
    for call in transcript.calls:
        if call.topic:
            return escalated(situation, call.topic)
        if call.ending == "needs_identity" and situation.can_ask_for_contact:
            return Ending("asked", situation.text("share_contact"), asks_for_contact=True)
    return None


def for_a_person(situation: Situation, transcript: Transcript) -> Ending | None:
    """What stands when the model cannot finish: its own handoff, or a topic that was likely."""
    if transcript.handoff:
        return handed_off(situation, transcript, transcript.handoff)
    return escalated(situation, transcript.likely_topics[0]) if transcript.likely_topics else None


def handed_off(situation: Situation, transcript: Transcript, call: ToolCall) -> Ending:
    reason = f"The agent handed off: {call.reason}"
    if call.ending == "no_answer" and not transcript.has_looked_things_up:
        return no_answer(situation, transcript, reason)
    return to_a_person("no_answer" if call.ending == "no_answer" else "agent_decided", reason)


def replied(situation: Situation, transcript: Transcript, reply: Approved) -> Ending:
    if not transcript.handoff:
        return Ending(outcome_of(transcript, reply.text, reply.sources), reply.text, reply.sources)
    ending = handed_off(situation, transcript, transcript.handoff)
    if reply.sources or transcript.has_looked_things_up:  # a part of it is answered
        return replace(ending, outcome="answered", text=reply.text, cited=reply.sources)
    return replace(ending, text=reply.text, is_the_models=True) if ending.handoff_reason else ending


def rejected(situation: Situation, transcript: Transcript) -> Ending:
    reason = "The agent's reply failed its checks twice."
    if ending := for_a_person(situation, transcript):
        return ending
    if transcript.has_acted:
        return to_a_person("failed_checks", reason)
    return replace(no_answer(situation, transcript, reason), handoff_cause="failed_checks")


def unsearched(situation: Situation, transcript: Transcript) -> Ending:
    ending = no_answer(situation, transcript, "The help pages could not be searched.")
    return replace(ending, unanswered=None, handoff_cause="outage")


def no_answer(situation: Situation, transcript: Transcript, reason: str) -> Ending:
    """Small talk needs no answer, and so no person."""
    if not transcript.texts and any(said.kind in FILE_KINDS for said in situation.messages):
        return replace(file_for_staff(situation), handoff_reason=reason)
    kind = small_talk("\n".join(transcript.texts)) if transcript.texts else None
    # "Ok" to a model may accept its offer, of a person or of anything else.
    may_be_consent = kind == "acknowledgement" and transcript.prompt and situation.has_past
    if kind and not may_be_consent and not any(call.effect_id for call in transcript.calls):
        is_nudge = kind == "greeting" and situation.is_waiting
        return Ending("small_talk", situation.text("still_waiting" if is_nudge else kind))
    # An outage says nothing of what the pages lack.
    is_gap = not transcript.is_search_down
    return Ending(
        "handed_off",
        situation.text("dont_know"),
        handoff_reason=reason,
        handoff_cause="no_answer" if is_gap else "outage",
        unanswered=question_in(transcript.texts) if is_gap else None,
    )


def outcome_of(transcript: Transcript, reply: str, sources: Sequence[Passage]) -> Outcome:
    if sources or transcript.has_looked_things_up:
        return "answered"
    if transcript.texts and small_talk("\n".join(transcript.texts)):
        return "small_talk"
    return "asked" if re.search(r"\?[\W_]*$", reply[-200:]) else "answered"


def question_in(texts: Sequence[str]) -> str:
    """A burst of messages without its greetings."""
    return "\n".join(text for text in texts if text.strip() and not small_talk(text))
