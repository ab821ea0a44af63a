"""Reads a conversation's past from the database."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import bindparam, literal, or_, select

from balie_agent.agent.memory import SAME_SITTING, Past, PastEffect, PastMessage, PastRun
from balie_agent.agent.situation import FILE_KINDS
from balie_agent.runs.case import Case
from balie_agent.runs.shared_texts import Json, unpack
from balie_agent.schema.conversations import Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Run
from balie_agent.tools.spec import effect_output
from balie_contracts.rag import Passage
from balie_kit import clock
from balie_kit.answering.quoting import Option
from balie_kit.checking import Action
from balie_kit.columns import SafeText, UtcDateTime
from balie_kit.database import Database

_LATEST_RUNS, _LATEST_EFFECTS = 20, 10
_CONVERSATION = bindparam("conversation", type_=SafeText)
_BEFORE, _NEVER = bindparam("before", type_=UtcDateTime), datetime(9000, 1, 1, tzinfo=UTC)
_MESSAGES = (
    select(Message.author, Message.text, Message.sent_at, Message.kind, Message.details)
    .filter_by(conversation_id=_CONVERSATION)
    .where(
        Message.status.not_in([*map(literal, ["note", "draft", "cancelled", "failed"])]),
        Message.run_id.is_distinct_from(bindparam("run")),
        # Later messages belong to later runs.
        or_(Message.author != "customer", Message.id < bindparam("newest")),
        Message.kind != "revoked",
        Message.kind != "feedback",
        Message.sent_at < _BEFORE,
        or_(Message.text != "", Message.kind.in_([*map(literal, FILE_KINDS)])),
    )
    .order_by(Message.sent_at.desc(), Message.id.desc())
    .limit(bindparam("most"))
)
_RUNS = (
    select(Run.outcome, Run.final_answer, Run.ended_at, Run.tool_calls, Run.options, Run.passages)
    .filter_by(conversation_id=_CONVERSATION)
    .where(Run.ended_at < _BEFORE)
    .order_by(Run.created_at.desc())
    .limit(bindparam("most"))
)
_EFFECTS = (
    select(Effect)
    .filter_by(conversation_id=_CONVERSATION)
    .where(Effect.created_at < _BEFORE)
    .order_by(Effect.id.desc())
    .limit(_LATEST_EFFECTS)
)


async def load_past(
    database: Database, case: Case, before: datetime | None = None, at_hand: Json | None = None
) -> Past:
    """`before` leaves out what came later, for a question that is asked again in a trial."""
    if not case.has_past:
        return Past()
    before, returned_at = before or _NEVER, case.conversation.returned_at
    here, limits = {"conversation": case.conversation.id, "before": before}, case.agent.limits
    own = {"run": case.run.id, "newest": max(message.id for message in case.messages)}
    most_runs = max(_LATEST_RUNS, limits.clarifying_questions)
    since = min(before, clock.now()) - SAME_SITTING
    async with database.read() as session:
        found = await session.execute(_MESSAGES, here | own | {"most": limits.history_messages})
        runs = (await session.execute(_RUNS, here | {"most": most_runs})).all()
        effects = (await session.scalars(_EFFECTS, here)).all() if case.has_effects else []
        usable = [{"passages": run.passages if run.ended_at > since else []} for run in runs]
        kept = await unpack(session, usable, at_hand)
    return Past(
        [_message(each) for each in reversed(found.all())],
        [_run(run, each["passages"]) for run, each in zip(runs, kept, strict=True)][::-1],
        [past_effect(each) for each in reversed(effects)],
        returned_at if returned_at and returned_at < before else None,
    )


def _message(message: Any) -> PastMessage:
    has_sources, context = bool(message.details.get("sources")), message.details.get("context")
    return PastMessage(
        message.author, message.text, message.sent_at, message.kind, has_sources, context
    )


def _run(run: Any, kept: list[Any]) -> PastRun:
    passages = [Passage.model_validate(each) for each in kept]
    options = [Option(o["label"], p) for o, p in zip(run.options, passages, strict=False)]
    cited = [] if options else passages
    return PastRun(run.outcome, run.final_answer, run.ended_at, run.tool_calls, cited, options)


def past_effect(effect: Effect) -> PastEffect:
    action = Action(
        effect.operation, effect.status, effect.label, effect.amount, arguments=effect.arguments
    )
    return PastEffect(action, {"tool": effect.operation, **effect_output(effect, True).data})
