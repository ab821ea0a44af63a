"""Ends a run in one commit: its reply, what code confirms, any handoff, and its event."""

from datetime import datetime
from typing import Any

from sqlalchemy import or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.agent import endings
from balie_agent.agent.endings import Ending
from balie_agent.agent.host import Unread
from balie_agent.agent.memory import remember
from balie_agent.agent.steps import End
from balie_agent.agent.transcript import Entry, Transcript
from balie_agent.conversations.repository import add_message
from balie_agent.effects import wording
from balie_agent.handoffs.reasons import DRAFT_WAITING
from balie_agent.handoffs.service import Handoffs
from balie_agent.outbox.service import Outbox
from balie_agent.runs.case import Case
from balie_agent.runs.composing import account_for, choices, compose, numbered
from balie_agent.runs.holding import Held, lock_with_conversations
from balie_agent.runs.journal import Journal
from balie_agent.runs.metrics import record_end
from balie_agent.runs.outage_log import OutageLog
from balie_agent.runs.spend import Spend
from balie_agent.schema.conversations import Author, Conversation
from balie_agent.schema.effects import Effect
from balie_contracts import runs as wire
from balie_kit import clock
from balie_kit.database import Database, after_commit
from balie_kit.work.leases import LeaseLost
from balie_kit.work.sharing import SharedWrites

_OUTAGES = {
    "model_unavailable": (
        "A call to the language model failed, so Balie is quoting. Run `balie doctor`."
    ),
    "search_unavailable": "The help pages could not be searched. Run `balie doctor`.",
}


class Closing:
    def __init__(
        self,
        database: Database,
        outbox: Outbox,
        handoffs: Handoffs,
        spend: Spend,
        outages: OutageLog,
    ) -> None:
        self._writes = SharedWrites(database, lock_with_conversations)
        self._outbox = outbox
        self._handoffs = handoffs
        self._spend = spend
        self._outages = outages
        self._alerted_at: dict[tuple[str, str], datetime] = {}

    async def close(
        self, case: Case, journal: Journal, ending: Ending, *, unless_unread: bool
    ) -> None:
        run, transcript = case.run, journal.transcript
        offered = [option.passage for option in ending.options]
        kept = {"passages": [each.model_dump(mode="json") for each in offered or ending.cited]}
        [kept] = await journal.pack(kept)
        # Where a caller waits for each run, each gets a reply of its own.
        reads_on = unless_unread and not case.traits.caller_waits

        async def end(held: Held) -> tuple[wire.Run, Ending] | Unread:
            if held.stop_reason:
                stopped = endings.stopped(case.situation(set()), held.stop_reason)
                return await self._end(held, case, journal, stopped, []), stopped
            if reads_on and held.has_unread:
                return Unread()  # raised here, it would roll back the runs that end with this one
            return await self._end(held, case, journal, ending, kept["passages"]), ending

        closed = await self._writes.write(journal.lease, end) or LeaseLost()
        if isinstance(closed, Exception):
            raise closed
        record_end(run.account, *closed)
        if transcript.is_search_down:
            await self._outages.failed(run.account, "search")
        if transcript.spend_day and transcript.held_usd:  # a free model holds nothing
            await self._spend.settle(
                run.account,
                run.agent,
                transcript.spend_day,
                transcript.held_usd,
                transcript.cost_usd,
            )

    async def _end(
        self, held: Held, case: Case, journal: Journal, ending: Ending, passages: list[Any]
    ) -> wire.Run:
        session, conversation, run = held.session, held.conversation, held.run
        transcript = journal.transcript
        transcript.write_off_attempt("The run ended during the call.")
        transcript.skip_unanswered("The run ended first.")
        reply, run.handoff = await self._reply(session, case, conversation, transcript, ending)
        why = ending.failure_reason or ending.stop_reason or ending.fallback_reason
        end = End(outcome=ending.outcome, reason=why or ending.handoff_reason)
        journal.save(held, [Entry(transcript.length, end)])
        run.status, run.outcome, run.final_answer = ending.status, ending.outcome, reply
        run.failure_reason, run.stop_reason = ending.failure_reason, ending.stop_reason
        if reply:
            run.sources = [source.model_dump() for source in ending.sources]
            run.options = [
                {"label": each.label, "document_id": each.passage.document_id}
                for each in ending.options
            ]
        run.passages = passages if reply or not ending.options else []
        run.unanswered, run.tool_calls = ending.unanswered, remember(transcript.calls)
        run.prefetched, run.ended_at = None, clock.now()
        ended = wire.Run.model_validate(run)
        data = ended.model_dump(mode="json")
        self._outbox.publish(session, run.account, conversation.id, "run.ended", data)
        if ending.fallback_reason in ("model_unavailable", "judge_unavailable"):
            self._report_outage(session, run.account, "model_unavailable")
        if transcript.is_search_down:
            self._report_outage(session, run.account, "search_unavailable")
        return ended

    def _report_outage(self, session: AsyncSession, account: str, kind: str) -> None:
        """Customers still get replies, which would hide it from staff. They hear once an hour."""
        last = self._alerted_at.get((account, kind))
        if (last is None or last < clock.after(-3600)) and (account, kind) not in session.info:
            session.info[account, kind] = True  # for the other runs that end in this commit
            after_commit(session, lambda: self._alerted_at.update({(account, kind): clock.now()}))
            self._outbox.alert(session, account, kind, _OUTAGES[kind])

    async def _reply(
        self,
        session: AsyncSession,
        case: Case,
        conversation: Conversation,
        transcript: Transcript,
        ending: Ending,
    ) -> tuple[str | None, bool]:
        """Returns what the customer was sent, and whether a person has to take it from here."""
        facts = await _confirmations(session, case, transcript, ending)
        more, ending = account_for(case, transcript.calls, ending)
        facts += more
        for call in transcript.calls:
            if call.draft:
                await self._outbox.draft(
                    session, conversation, "bot", call.draft, run_id=case.run.id
                )
            if call.request:
                add_message(session, conversation, "bot", "note", call.request, run_id=case.run.id)
        if conversation.state == "human":
            for fact in facts:
                add_message(session, conversation, "system", "note", fact, run_id=case.run.id)
            return None, True

        reason = ending.handoff_reason
        if case.agent.draft_only and not ending.stop_reason:
            reason = reason or DRAFT_WAITING
        if reason:
            is_urgent = ending.always_say or any(call.request for call in transcript.calls)
            is_the_models = any(call.reason and call.reason in reason for call in transcript.calls)
            headline = None if is_the_models else reason
            self._handoffs.request(
                session,
                conversation,
                reason,
                cause="draft" if reason == DRAFT_WAITING else ending.handoff_cause,
                is_urgent=is_urgent,
                headline=headline,
            )
        # Each in its last place, since "booked, cancelled, booked" must end in the booking.
        facts = list(dict.fromkeys(reversed(facts)))[::-1]
        text = compose(case, conversation, ending, facts)
        if text:
            details: dict[str, Any] = {"sources": [each.model_dump() for each in ending.sources]}
            if facts:
                details["confirmations"] = facts
            if labels := choices(case, ending):
                body, button = text.replace(numbered(labels), ""), case.text("choices_button")
                details["choices"] = {"body": body, "button": button, "labels": labels}
            if not facts and _may_ask_if_it_helped(case, conversation, ending):
                keys = ("question", "yes", "no")
                details["helped"] = {key: case.text(f"helped_{key}") for key in keys}
            # What code says is evidence for later runs, and a takeover does not cancel it.
            is_fixed = ending.outcome in ("handed_off", "stopped") and not ending.is_the_models
            author: Author = "system" if is_fixed else "bot"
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


def _may_ask_if_it_helped(case: Case, conversation: Conversation, ending: Ending) -> bool:
    is_wanted = case.agent.ask_if_helped and case.traits.most_choices >= 2
    return is_wanted and ending.outcome in ("answered", "quoted") and conversation.state == "bot"


async def _confirmations(
    session: AsyncSession, case: Case, transcript: Transcript, ending: Ending
) -> list[str]:
    # A call that was cut short by a crash has no result of its own, and was skipped since.
    may_have_acted = any(call.effect_id or call.result != "ok" for call in transcript.calls)
    if not (may_have_acted or ending.failure_reason):
        return []
    touched = [call.effect_id for call in transcript.calls if call.effect_id]
    mine = (Effect.conversation_id == case.conversation.id) & (Effect.run_id == case.run.id)
    query = select(Effect).where(or_(mine, Effect.id.in_(touched))).order_by(Effect.id)
    effects = await session.scalars(query.with_for_update())
    conversation_id = case.conversation.id
    return [
        wording.announce(each, case.account, case.language, conversation_id) for each in effects
    ]
