"""Moves a locked conversation from the bot to `waiting`, to a person, and back."""

from prometheus_client import Counter
from sqlalchemy import update
from sqlalchemy.ext.asyncio import AsyncSession, async_object_session

from balie_agent.config.accounts import Config
from balie_agent.handoffs import notices, reasons
from balie_agent.outbox.service import Outbox
from balie_agent.schema.conversations import Conversation, State
from balie_agent.schema.reports import StateChange
from balie_agent.schema.runs import Run
from balie_contracts.conversations import HandoffCause
from balie_kit import clock
from balie_kit.database import after_commit

HANDOFFS = Counter("balie_handoffs", "Conversations left for a person")


class Handoffs:
    def __init__(self, config: Config, outbox: Outbox) -> None:
        self._config = config
        self._outbox = outbox

    def request(
        self,
        session: AsyncSession,
        conversation: Conversation,
        reason: str,
        *,
        cause: HandoffCause = "other",
        is_urgent: bool = False,
        headline: str | None = None,
    ) -> None:
        """Asks for a person, and sends the customer nothing. Staff hear again only if urgent.

        A reason can repeat the customer's words, so a notification shows only the `headline`.
        """
        if reason in reasons.PAUSES and conversation.state != "human":
            conversation.paused_at = clock.now()
        replaces = is_urgent or conversation.handoff_reason in reasons.PASSING
        is_news = replaces and reason != conversation.handoff_reason
        if conversation.state == "human" or (conversation.state == "waiting" and not is_news):
            return
        _move(conversation, "waiting", cause)
        conversation.handoff_reason = reason
        conversation.waiting_since = conversation.waiting_since or clock.now()
        notice = "A customer is waiting for a person" + (f": {headline}" if headline else ".")
        data = {"reason": reason}
        self._outbox.publish(
            session, conversation.account, conversation.id, "handoff", data, notice
        )
        self._outbox.inform(session, conversation, "handoff", reason=reason)
        after_commit(session, HANDOFFS.inc)

    def take_notice(self, conversation: Conversation) -> str | None:
        return notices.take_notice(self._config.account(conversation.account), conversation)

    async def take_over(self, session: AsyncSession, conversation: Conversation, by: str) -> None:
        """From this commit on, the bot sends and does nothing more here."""
        _move(conversation, "human", "taken_over")
        conversation.assignee = by
        conversation.taken_over_at, conversation.paused_at = clock.now(), None
        await session.execute(
            update(Run)
            .where(Run.conversation_id == conversation.id, Run.status.in_(["pending", "running"]))
            .values(stop_reason="taken_over", not_before=clock.now())
        )
        await self._outbox.cancel_bot_replies(session, conversation)

    def hand_back(self, conversation: Conversation) -> None:
        """Only for `staff.queues`, which sees to whatever the customer is still owed."""
        _move(conversation, "bot")
        conversation.returned_at = clock.now()
        conversation.assignee = conversation.handoff_reason = conversation.paused_at = None
        conversation.waiting_since = conversation.noticed_at = conversation.alerted_at = None


def _move(conversation: Conversation, state: State, cause: HandoffCause | None = None) -> None:
    """Every change of state goes through here, since the overview is made from the record."""
    now, session = clock.now(), async_object_session(conversation)
    assert session, "it is locked"
    if state != conversation.state:
        session.add(StateChange(conversation_id=conversation.id, state=state, cause=cause, at=now))
    conversation.state, conversation.active_at = state, now
