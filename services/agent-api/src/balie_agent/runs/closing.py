"""Ends a run in one commit: its reply, what code confirms, any handoff, and its event."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import delete, or_, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.agent.transcript import End, Transcript
from balie_agent.conversations.repository import add_message, lock_conversation
from balie_agent.effects import wording
from balie_agent.handoffs.service import DRAFT_WAITING, Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.runs import endings
from balie_agent.runs.case import Case
from balie_agent.runs.endings import Ending
from balie_agent.runs.history import remember
from balie_agent.runs.intake import waiting_burst
from balie_agent.runs.journal import Journal
from balie_agent.runs.metrics import record_end
from balie_agent.runs.spend import Spend
from balie_agent.schema.conversations import Author, Conversation, Message
from balie_agent.schema.effects import Effect
from balie_agent.schema.runs import Run
from balie_contracts import runs as wire
from balie_kit import clock
from balie_kit.database import Database


class Closing:
    def __init__(
        self, database: Database, outbox: Outbox, handoffs: Handoffs, spend: Spend
    ) -> None:
        self._database = database
        self._outbox = outbox
        self._handoffs = handoffs
        self._spend = spend
        self._alerted_at: dict[str, datetime] = {}

    async def close(self, case: Case, journal: Journal, ending: Ending) -> bool:
        """False if the customer wrote again: the run then has those messages, and goes on."""
        run, transcript = case.run, journal.transcript
        async with self._database.write() as session:
            conversation = await lock_conversation(session, run.account, run.conversation_id)
            if reason := await journal.hold(session, conversation):
                ending = endings.stopped(case, reason)
            elif await _take_late_messages(session, case, transcript, ending) or ending.reads_on:
                await journal.save(session)
                return False
            journal.write_off_attempt("The run ended during the call.")
            journal.skip_unanswered("The run ended first.")
            why = ending.failure_reason or ending.stop_reason or ending.fallback_reason
            journal.add(End(outcome=ending.outcome, reason=why or ending.handoff_reason))
            reply, handoff = await self._reply(session, case, conversation, transcript, ending)
            result = {
                "status": ending.status,
                "outcome": ending.outcome,
                "failure_reason": ending.failure_reason,
                "stop_reason": ending.stop_reason,
                "final_answer": reply,
                "sources": [source.model_dump() for source in ending.sources] if reply else [],
                "handoff": handoff,
                "unanswered": ending.unanswered,
                "tool_calls": remember(transcript.calls),
                "prefetched": None,
                "ended_at": clock.now(),
            }
            await journal.save(session, **result)
            ended = wire.Run.model_validate(vars(run) | vars(transcript) | result)
            data = ended.model_dump(mode="json")
            self._outbox.publish(session, run.account, conversation.id, "run.ended", data)
            self._report_outage(session, run.account, ending)
        record_end(run.account, ended, ending)
        if transcript.spend_day and transcript.held_usd:  # a free model holds nothing
            await self._spend.settle(
                run.account, run.agent, transcript.spend_day, transcript.held_usd, ended.cost_usd
            )
        return True

    def _report_outage(self, session: AsyncSession, account: str, ending: Ending) -> None:
        """Quoting hides a dead model key from everyone, so staff are told, once an hour."""
        if ending.fallback_reason in ("model_unavailable", "judge_unavailable"):
            last = self._alerted_at.get(account)
            if last is None or last < clock.after(-3600):
                self._alerted_at[account] = clock.now()
                text = (
                    "A call to the language model failed, so Balie is quoting. Run `balie doctor`."
                )
                self._outbox.alert(session, account, "model_unavailable", text)

    async def _reply(
        self,
        session: AsyncSession,
        case: Case,
        conversation: Conversation,
        transcript: Transcript,
        ending: Ending,
    ) -> tuple[str | None, bool]:
        """Returns what the customer was sent, and whether a person has to take it from here."""
        facts = await _confirmations(session, case, transcript)
        for index, call in enumerate(transcript.calls):
            later = transcript.calls[index + 1 :]
            if call.refused and not any(c.name == call.name and c.effect_id for c in later):
                facts.append(case.text("effect_refused", what=call.refused))
            if call.draft:
                add_message(session, conversation, "bot", "draft", call.draft, run_id=case.run.id)
            if call.request:
                add_message(session, conversation, "bot", "note", call.request, run_id=case.run.id)
                facts.append(case.text("request_filed"))
                ending = replace(ending, handoff_reason=ending.handoff_reason or call.reason)
        if conversation.state == "human":
            for fact in facts:
                add_message(session, conversation, "system", "note", fact, run_id=case.run.id)
            return None, True

        reason = ending.handoff_reason
        if case.agent.draft_only and not ending.stop_reason:
            reason = reason or DRAFT_WAITING
        if reason:
            is_urgent = ending.always_say or any(call.request for call in transcript.calls)
            self._handoffs.request(session, conversation, reason, is_urgent=is_urgent)
        text = self._compose(case, conversation, ending, list(dict.fromkeys(facts)))
        if text:
            details = {"sources": [source.model_dump() for source in ending.sources]}
            # What code says is exempt when a takeover cancels the bot's queued replies.
            author: Author = "system" if ending.outcome in ("handed_off", "stopped") else "bot"
            await self._outbox.say(
                session,
                conversation,
                author,
                text,
                run_id=case.run.id,
                details=details,
                kind="request_contact" if ending.asks_for_contact else "text",
            )
        # An effect of unknown outcome asks for a person too, without passing through here.
        handoff = bool(reason) or (conversation.state, case.conversation.state) == (
            "waiting",
            "bot",
        )
        return text if text and not case.agent.draft_only else None, handoff

    def _compose(
        self, case: Case, conversation: Conversation, ending: Ending, facts: list[str]
    ) -> str:
        is_chat = conversation.channel == "whatsapp"
        text, notice = ending.text, None
        if conversation.state == "waiting" and not is_chat:
            # A calling service always needs something to show.
            is_new = ending.handoff_reason or case.conversation.state == "bot"
            notice = self._handoffs.notice(conversation) if is_new else None
        elif conversation.state == "waiting" and not ending.stop_reason:
            is_untold = conversation.noticed_at is None and not case.agent.draft_only
            if ending.handoff_reason or is_untold:
                notice = self._handoffs.take_notice(conversation)
        if ending.outcome == "handed_off":
            text = text if notice or ending.always_say else ""
            paragraphs = [*facts, " ".join(filter(None, [text, notice]))]
        else:
            paragraphs = [text, *facts, notice or ""]
        if any(paragraphs) and is_chat and not (conversation.introduced or case.agent.draft_only):
            conversation.introduced = True
            paragraphs.insert(0, case.text("introduction"))
        return "\n\n".join(filter(None, paragraphs))


async def _take_late_messages(
    session: AsyncSession, case: Case, transcript: Transcript, ending: Ending
) -> bool:
    is_final = ending.handoff_reason or ending.stop_reason or ending.asks_for_contact
    is_spent = not transcript.may_read_on or transcript.turns_used >= case.agent.limits.turns
    # A run that code answered alone has no prompt to go on from; the next run answers instead.
    by_code = not transcript.prompt and ending.outcome != "quoted"
    has_bursts = case.run.principal == "customer" or ending.reads_on
    if not has_bursts or is_final or is_spent or by_code:
        return False
    waiting = await session.scalar(waiting_burst(case.conversation.id).with_for_update())
    if waiting is None:
        return False
    await session.execute(update(Message).filter_by(run_id=waiting.id).values(run_id=case.run.id))
    await session.execute(delete(Run).filter_by(id=waiting.id))
    return True


async def _confirmations(session: AsyncSession, case: Case, transcript: Transcript) -> list[str]:
    # A call that was cut short by a crash has no result of its own, and was skipped since.
    if not any(call.effect_id or call.result != "ok" for call in transcript.calls):
        return []
    touched = [call.effect_id for call in transcript.calls if call.effect_id]
    mine = (Effect.conversation_id == case.conversation.id) & (Effect.run_id == case.run.id)
    query = select(Effect).where(or_(mine, Effect.id.in_(touched))).order_by(Effect.id)
    effects = await session.scalars(query.with_for_update())
    conversation_id = case.conversation.id
    return [
        wording.announce(each, case.account, case.language, conversation_id) for each in effects
    ]
