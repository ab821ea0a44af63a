"""Gives each message of a customer to a run, in the transaction that stores the message."""

from datetime import datetime, timedelta
from typing import Any

import structlog
from sqlalchemy import ColumnElement, Select, and_, select
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_agent.schema.runs import Run
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import after_commit
from balie_kit.language import detect_language
from balie_kit.work.ports import Wake

log = structlog.get_logger()

QUEUE = "runs"
PREFETCH_QUEUE = "prefetch"
WORTH_A_PREFETCH_SECONDS = 0.2


class Intake:
    """The caller has locked the conversation, and has loaded the customer in the same session."""

    def __init__(self, config: Config, channels: Channels, wake: Wake) -> None:
        self._config = config
        self._channels = channels
        self._wake = wake

    async def add_to_burst(
        self,
        session: AsyncSession,
        conversation: Conversation,
        customer: Customer,
        message: Message,
        is_at_rest: bool = False,
    ) -> Run | None:
        """Chat messages that follow each other closely share a run. None if the bot stays out."""
        if conversation.state == "human" or customer.opted_out_at:
            follow_language(conversation, message.text)
            return None
        timing = self._channels.traits(conversation)
        quiet_at = clock.after(timing.quiet_seconds)
        run = None
        if not is_at_rest:
            run = await session.scalar(waiting_burst(conversation.id).with_for_update())
        if run is None:
            run = self.start_run(
                session, conversation, customer, message, principal="customer", owner=customer.id
            )
        else:
            follow_language(conversation, message.text)
            message.run_id = run.id
            # A claim skips the run while it is locked here, and must learn when it is due.
            after_commit(session, lambda: self._wake(QUEUE, conversation.id))
        latest = run.created_at + timedelta(seconds=timing.max_wait_seconds)
        run.not_before = max(run.not_before, min(quiet_at, latest))
        if run.not_before > clock.after(WORTH_A_PREFETCH_SECONDS):
            run.wants_prefetch = True
            after_commit(session, lambda: self._wake(PREFETCH_QUEUE, conversation.id))
        return run

    def start_run(
        self,
        session: AsyncSession,
        conversation: Conversation,
        customer: Customer,
        message: Message,
        **columns: Any,
    ) -> Run:
        follow_language(conversation, message.text)
        run = Run(
            id=new_id("run"),
            account=conversation.account,
            agent=conversation.agent,
            conversation_id=conversation.id,
            not_before=self.next_turn(customer),
            created_at=clock.now(),
            **columns,
        )
        session.add(run)
        message.run_id = run.id
        ids = {"run_id": run.id, "conversation_id": conversation.id}
        after_commit(session, lambda: log.info("run_created", **ids))
        after_commit(session, lambda: self._wake(QUEUE, run.id))
        return run

    def next_turn(self, customer: Customer) -> datetime:
        """A flood is spread out, not dropped."""
        limits, now = self._config.concurrency, clock.now()
        gap = timedelta(seconds=limits.seconds_between_runs)
        customer.paced_until = max(customer.paced_until or now, now) + gap
        return max(now, customer.paced_until - gap * limits.burst)


def waiting_burst(conversation_id: str) -> Select[Run]:
    return select(Run).where(Run.conversation_id == conversation_id, is_waiting_burst())


def is_waiting_burst(run: type[Run] = Run) -> ColumnElement[bool]:
    """A chat's run that has not begun, which its customer's next message joins."""
    return and_(run.status == "pending", run.principal == "customer", run.stop_reason.is_(None))


def follow_language(conversation: Conversation, text: str) -> None:
    conversation.language = detect_language(text) or conversation.language
