"""Reads a conversation's past from the database."""

from datetime import datetime

from sqlalchemy import or_, select

from balie_agent.agent.memory import Past, PastEffect, PastMessage, PastRun
from balie_agent.agent.situation import FILE_KINDS
from balie_agent.runs.case import Case
from balie_agent.schema.conversations import Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Run
from balie_agent.tools.spec import effect_output
from balie_contracts.rag import Passage
from balie_kit.answering.quoting import Option
from balie_kit.checking import Action
from balie_kit.database import Database

_RUNS, _EFFECTS = 20, 10


async def load_past(database: Database, case: Case, before: datetime | None = None) -> Past:
    """`before` leaves out what came later, for a question that is asked again in a trial."""
    if not case.has_past:
        return Past()
    run, conversation, limits = case.run, case.conversation, case.agent.limits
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
            or_(Message.text != "", Message.kind.in_(FILE_KINDS)),
        )
        .order_by(Message.sent_at.desc(), Message.id.desc())
        .limit(limits.history_messages)
    )
    ended = (
        select(Run)
        .filter_by(conversation_id=conversation.id)
        .where(Run.ended_at.is_not(None))
        .order_by(Run.created_at.desc())
        .limit(max(_RUNS, limits.clarifying_questions))
    )
    ledger = select(Effect).filter_by(conversation_id=conversation.id).order_by(Effect.id.desc())
    returned_at = conversation.returned_at
    if before:
        visible, ended = visible.where(Message.sent_at < before), ended.where(Run.ended_at < before)
        ledger = ledger.where(Effect.created_at < before)
        returned_at = returned_at if returned_at and returned_at < before else None
    async with database.read() as session:
        messages = (await session.scalars(visible)).all()
        runs = (await session.scalars(ended)).all()
        effects = (await session.scalars(ledger.limit(_EFFECTS))).all()
    return Past(
        [_message(each) for each in reversed(messages)],
        [_run(each) for each in reversed(runs)],
        [past_effect(each) for each in reversed(effects)],
        returned_at,
    )


def _message(message: Message) -> PastMessage:
    has_sources, context = bool(message.details.get("sources")), message.details.get("context")
    return PastMessage(
        message.author, message.text, message.sent_at, message.kind, has_sources, context
    )


def _run(run: Run) -> PastRun:
    assert run.ended_at
    passages = [Passage.model_validate(each) for each in run.passages]
    options = [Option(o["label"], p) for o, p in zip(run.options, passages, strict=False)]
    cited = [] if options else passages
    return PastRun(run.outcome, run.final_answer, run.ended_at, run.tool_calls, cited, options)


def past_effect(effect: Effect) -> PastEffect:
    action = Action(
        effect.operation, effect.status, effect.label, effect.amount, arguments=effect.arguments
    )
    return PastEffect(action, {"tool": effect.operation, **effect_output(effect, True).data})
