"""The bounded past of a conversation: its last messages, and what tools did in its last runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby, takewhile
from typing import Any

from sqlalchemy import or_, select

from balie_agent.agent.calls import ToolCall, as_json
from balie_agent.agent.transcript import Earlier
from balie_agent.runs.case import Case
from balie_agent.schema.conversations import Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Run
from balie_agent.tools.spec import effect_output
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.llm import port

_MESSAGE_CHARACTERS = 800
_RESULT_CHARACTERS = 1500
# What a tool or a page said longer ago than this may have changed, so a reply cannot rest on it.
_FRESH = timedelta(minutes=30)
_RUNS, _CALLS, _EFFECTS = 5, 6, 10


@dataclass(frozen=True)
class History:
    turns: list[port.Message] = field(default_factory=list)
    context: dict[str, Any] = field(default_factory=dict)
    earlier: Earlier = field(default_factory=Earlier)


def remember(calls: Sequence[ToolCall]) -> list[dict[str, Any]]:
    """What later runs are told of these calls. Effects are read from the ledger instead."""
    kept = [
        call for call in calls if call.result == "ok" and call.is_evidence and not call.effect_id
    ]
    remembered = []
    for call in kept[-_CALLS:]:
        text = as_json(call.data)
        result = call.data if len(text) <= _RESULT_CHARACTERS else text[:_RESULT_CHARACTERS] + "…"
        remembered.append({"tool": call.name, "input": call.input, "result": result})
    return remembered


async def load_history(database: Database, case: Case) -> History:
    if not case.has_past:
        return History()
    run, conversation = case.run, case.conversation
    newest = max(message.id for message in case.messages)
    visible = (
        select(Message)
        .filter_by(conversation_id=conversation.id)
        .where(
            Message.status.not_in(["note", "draft", "cancelled", "failed"]),
            Message.run_id.is_distinct_from(run.id),
            # Later messages belong to later runs.
            or_(Message.author != "customer", Message.id < newest),
            Message.kind != "revoked",
            Message.text != "",
        )
        .order_by(Message.sent_at.desc(), Message.id.desc())
        .limit(case.agent.limits.history_messages)
    )
    ended = select(Run.outcome, Run.tool_calls, Run.ended_at).filter_by(
        conversation_id=conversation.id
    )
    ended = ended.where(Run.ended_at.is_not(None)).order_by(Run.created_at.desc()).limit(_RUNS)
    ledger = select(Effect).filter_by(conversation_id=conversation.id).order_by(Effect.id.desc())
    async with database.read() as session:
        messages = (await session.scalars(visible)).all()[::-1]
        if not messages:
            return History()
        runs = (await session.execute(ended)).all()
        effects = (await session.scalars(ledger.limit(_EFFECTS))).all()
    fresh_since = clock.now() - _FRESH
    fresh = [each for each in runs if each.ended_at and each.ended_at > fresh_since]
    calls = [
        call if each in fresh else call | {"note": "Out of date. Call it again before you use it."}
        for each in reversed(runs)
        for call in each.tool_calls
    ][-_CALLS:]
    actions = [{"tool": each.operation, **effect_output(each, True).data} for each in effects]
    context: dict[str, Any] = {"earlier_tool_calls": calls, "earlier_actions": actions}
    if conversation.returned_at and messages[0].sent_at < conversation.returned_at:
        local = conversation.returned_at.astimezone(case.account.business.timezone)
        context["dealt_with_by_a_colleague"] = f"Everything before {local:%Y-%m-%d %H:%M}."
    earlier = Earlier(
        customer_texts=[_text(each) for each in messages if each.author == "customer"],
        # Of the bot's own prose only what cited a page, or one guess would vouch for the next.
        confirmed_texts=[
            _text(each)
            for each in messages
            if each.author in ("staff", "system")
            or (each.details.get("sources") and each.sent_at > fresh_since)
        ],
        tool_results=[call["result"] for call in calls if "note" not in call] + actions,
        questions_asked=len(list(takewhile(lambda each: each.outcome == "asked", fresh))),
    )
    return History(_turns(messages), {k: v for k, v in context.items() if v}, earlier)


def _text(message: Message) -> str:
    return message.text[:_MESSAGE_CHARACTERS]


def _turns(messages: Sequence[Message]) -> list[port.Message]:
    turns: list[port.Message] = []
    for is_customer, group in groupby(messages, lambda message: message.author == "customer"):
        lines = (("(A colleague wrote) " if m.author == "staff" else "") + _text(m) for m in group)
        if not turns and not is_customer:  # the first turn must be the user's
            turns.append({"role": "user", "content": "(Earlier messages are left out.)"})
        text = "\n".join(lines).strip() or "…"
        turns.append({"role": "user" if is_customer else "assistant", "content": text})
    return turns
