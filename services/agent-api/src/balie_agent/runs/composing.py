"""Puts a run's reply together: its own words, what code confirms, and any notice. No SQL."""

from collections.abc import Sequence
from dataclasses import replace

from balie_agent.agent.calls import ToolCall
from balie_agent.agent.endings import Ending
from balie_agent.handoffs import notices
from balie_agent.runs.case import Case
from balie_agent.schema.conversations import Conversation


def account_for(case: Case, calls: Sequence[ToolCall], ending: Ending) -> tuple[list[str], Ending]:
    """What the customer must hear of refused effects and filed requests, which need a person."""
    facts = []
    for index, call in enumerate(calls):
        later = calls[index + 1 :]
        if call.refused and not any(c.name == call.name and c.effect_id for c in later):
            facts.append(case.text("effect_refused", what=call.refused))
        if call.request:
            facts.append(case.text("request_filed"))
            ending = replace(ending, handoff_reason=ending.handoff_reason or call.reason)
    return facts, ending


def compose(case: Case, conversation: Conversation, ending: Ending, facts: list[str]) -> str:
    """`conversation` is as the run leaves it, and records what the customer has now been told."""
    is_chat = not case.traits.caller_waits
    text, notice = ending.text + numbered(choices(case, ending)), None
    if conversation.state == "waiting" and not is_chat:
        # A calling service always needs something to show.
        is_new = ending.handoff_reason or case.conversation.state == "bot"
        notice = notices.notice(case.account, conversation.language) if is_new else None
    elif conversation.state == "waiting" and not ending.stop_reason:
        is_untold = conversation.noticed_at is None and not case.agent.draft_only
        if ending.handoff_reason or is_untold:
            notice = notices.take_notice(case.account, conversation)
    elif ending.stop_reason == "paused" and case.is_listed and not case.agent.draft_only:
        notice = notices.take_notice(case.account, conversation)
    if ending.outcome == "handed_off":
        text = text if notice or ending.always_say or ending.is_the_models else ""
        paragraphs = [*facts, " ".join(filter(None, [text, notice]))]
    else:
        paragraphs = [text, *facts, notice or ""]
    if any(paragraphs) and is_chat and not (conversation.introduced or case.agent.draft_only):
        conversation.introduced = True
        paragraphs.insert(0, case.text("introduction"))
    return "\n\n".join(dict.fromkeys(filter(None, paragraphs)))


def choices(case: Case, ending: Ending) -> list[str]:
    labels = [option.label for option in ending.options]
    return [*labels, case.text("talk_to_a_person")] if labels else []


def numbered(labels: list[str]) -> str:
    return "".join(f"\n{number}. {label}" for number, label in enumerate(labels, 1))
